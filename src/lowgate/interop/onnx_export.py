"""A pilot as one ONNX graph, recorded from the very code that JAX compiles."""

from typing import Any

import jax
import ndonnx
import numpy as np

from lowgate.gym.policy import GymPolicy
from lowgate.interop.exported import Exported
from lowgate.interop.onnx_metadata import describe, serialize
from lowgate.physics.dynamics import STATE_SIZE


def to_onnx(exported: Exported) -> bytes:
    """The whole deterministic pilot, from `state` to `command`."""
    sizes = exported.pilot.signature
    named = exported.conventions.named
    navigator = exported.navigator
    own, filtered = sizes.memory_size, navigator.memory_size if navigator else 0
    widths = {"state": STATE_SIZE, "sensors": len(navigator.channels) if navigator else 0}
    # Without a filter, the caller measures the position from the site.
    widths["site"] = 3 if navigator and exported.nominal.lidar else 0
    widths["memory"] = own + filtered
    inputs: dict[str, Any] = {
        name: ndonnx.argument(shape=("batch", width), dtype=ndonnx.float32)
        for name, width in widths.items()
    }
    state, sensors = ([inputs[n][:, c] for c in range(widths[n])] for n in ("state", "sensors"))
    memory, finite, outputs = inputs["memory"].T, _is_finite(inputs["state"]), {}
    if navigator:
        state, kept = exported.navigate(state, sensors, memory[own:, :])
        memory, finite = memory[:own, :], finite & _is_finite(inputs["sensors"])
        outputs["estimate"] = ndonnx.stack(state)
    if widths["site"]:
        state[:3] = [state[axis] - inputs["site"][:, axis] for axis in range(3)]
        finite = finite & _is_finite(inputs["site"])
    outputs["command"], after = exported.recording(ndonnx.asarray).decide(state, memory)
    if navigator:
        after = ndonnx.concat([after, kept], axis=0)

    # A state that is not finite gets no plausible command, and leaves the memory as it was.
    outputs = {name: ndonnx.where(finite, rows.T, np.nan) for name, rows in outputs.items()}
    if widths["memory"]:
        outputs["next_memory"] = ndonnx.where(finite, after.T, inputs["memory"])
    columns = {"command": sizes.command_size, "next_memory": own + filtered, "estimate": STATE_SIZE}
    model = _build(
        {named(name): table for name, table in inputs.items() if widths[name]},
        {named(name): outputs[name] for name in columns if name in outputs},
        {named(name): [count] for name, count in columns.items()},
    )
    return serialize(model, describe(exported))


def _is_finite(table: Any) -> Any:
    return ndonnx.all(ndonnx.isfinite(table), axis=1, keepdims=True)


def gym_to_onnx(policy: GymPolicy) -> bytes:
    """The deterministic policy, from `observation` to the `action` that `env.step` takes."""
    spaces = policy.design.spaces
    observation: Any = ndonnx.argument(
        shape=("batch", spaces.observation_size), dtype=ndonnx.float32
    )
    recording = jax.tree.map(lambda array: ndonnx.asarray(np.asarray(array)), policy)
    action = spaces.to_actions(recording.choose(observation.T, None))
    model = _build(
        {"observation": observation}, {"action": action}, {"action": spaces.action_shape}
    )
    return serialize(model, {"environment": policy.design.scenario.model_dump_json()})


def _build(inputs: dict[str, Any], outputs: dict[str, Any], shapes: dict[str, Any]) -> Any:
    """`shapes` gives each output's axes after the batch: inference loses them, and readers ask."""
    model = ndonnx.build(inputs, outputs)
    for output in model.graph.output:
        batch, *axes = output.type.tensor_type.shape.dim
        batch.dim_param = "batch"
        for axis, size in zip(axes, shapes[output.name], strict=True):
            axis.dim_value = size
    return model
