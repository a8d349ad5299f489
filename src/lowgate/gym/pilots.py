"""Whatever maps a Gymnasium environment's observations to its actions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

from lowgate.errors import InputError
from lowgate.gym.design import Spaces
from lowgate.gym.policy import GymPolicy
from lowgate.seeds import Stream
from lowgate.user_code import as_numbers

# From the observations [lanes, features] and the lanes that are flying, to those lanes' actions.
GymPilot = Callable[[np.ndarray, np.ndarray], np.ndarray]

_choose = jax.jit(GymPolicy.choose)


def policy_pilot(policy: GymPolicy, spaces: Spaces, seed: int, sampled: bool) -> GymPilot:
    if policy.design.spaces != spaces:
        raise InputError(
            f"the pilot was trained on {policy.design.scenario.name}, whose observations or "
            "actions differ from this environment's; choose another pilot"
        )
    network = jax.device_put(policy, jax.devices("cpu")[0])
    rng = np.random.default_rng([seed, Stream.EVALUATION_ACTIONS])

    def act(observations: np.ndarray, flying: np.ndarray) -> Any:
        # Idle lanes are computed too: one shape means one program, and the same rounding.
        shape = (policy.design.action_space.dimensions, len(observations))
        noise = rng.random(shape, np.float32) if sampled else None
        action = np.asarray(_choose(network, observations.T, noise))
        return spaces.to_actions(action)[flying]

    return act


def function_pilot(function: Callable[[Any], Any], spaces: Spaces) -> GymPilot:
    def act(observations: np.ndarray, flying: np.ndarray) -> np.ndarray:
        return _checked([function(row) for row in observations[flying]], spaces)

    return act


def onnx_pilot(path: Path, spaces: Spaces) -> GymPilot:
    from lowgate.pilots.onnx_model import OnnxModel

    model = OnnxModel(path)
    if {name: shape[1:] for name, shape in model.inputs.items()} != {
        "observation": [spaces.observation_size]
    }:
        raise model.breach(f"it needs one input, `observation` [batch, {spaces.observation_size}]")

    def act(observations: np.ndarray, flying: np.ndarray) -> np.ndarray:
        return _checked(model.run(["action"], {"observation": observations})[0][flying], spaces)

    return act


def _checked(given: Any, spaces: Spaces) -> np.ndarray:
    """Real numbers are clipped to their bounds; a choice that does not exist is an error."""
    actions = as_numbers(given, "the pilot")
    if actions.shape[1:] == spaces.action_shape and not np.isnan(actions).any():
        low, high = (np.reshape(bound, spaces.action_shape) for bound in (spaces.low, spaces.high))
        legal = np.clip(np.round(actions) if spaces.discrete else actions, low, high)
        if not spaces.discrete or (legal == actions).all():
            return legal
    kind = "whole numbers" if spaces.discrete else "numbers"
    raise InputError(
        f"the pilot's actions must have shape {spaces.action_shape}, with {kind} from "
        f"{list(spaces.low)} to {list(spaces.high)}; it gave {actions[0]!s:.100}"
    )
