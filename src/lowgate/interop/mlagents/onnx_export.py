"""A policy in the ONNX layout that Unity ML-Agents loads.

Unity reads operator set 9, which ndonnx cannot write, so this graph is spelt out node by node.
"""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from lowgate.agents.distributions import MultiDiscrete
from lowgate.agents.networks import LAYER_NORM_EPSILON
from lowgate.agents.normalizer import CLIP
from lowgate.errors import InputError
from lowgate.interop.exported import Exported
from lowgate.interop.onnx_metadata import describe, serialize
from lowgate.pilots.policy import Policy

OPSET, IR_VERSION = 9, 4
MODEL_API_VERSION = 3


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []

    def add(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, values: Any, name: str = "") -> str:
        tensor = numpy_helper.from_array(np.asarray(values, np.float32))
        return self.add("Constant", name=name, value=tensor)

    def columns(self, tensor: str, first: int, count: int) -> str:
        return self.add("Slice", tensor, axes=[1], starts=[first], ends=[first + count])


def to_onnx(policy: object) -> bytes:
    graph = _Graph()
    if not isinstance(policy, Policy) or not isinstance(
        space := policy.design.action_space, MultiDiscrete
    ):
        raise InputError(
            "--ml-agents: only a lander's policy with `actions: discrete` has this layout"
        )
    if policy.design.network.memory:
        raise InputError("--ml-agents: has no layout for network.memory; export without the option")
    outputs = _network(graph, policy)
    # A mask of 0 rules a choice out.
    penalties = graph.add(
        "Mul", graph.add("Sub", "action_masks", graph.constant([1])), graph.constant([1e8])
    )
    sampled, best = [], []
    for branch, size in enumerate(space.sizes):
        logits = graph.add(
            "Add",
            graph.columns(outputs, branch * max(space.sizes), size),
            graph.columns(penalties, sum(space.sizes[:branch]), size),
        )
        logs = graph.add("LogSoftmax", logits, axis=1)
        sampled.append(graph.add("Multinomial", logs, dtype=TensorProto.INT64, sample_size=1))
        best.append(graph.add("ArgMax", logits, axis=1, keepdims=1))

    def declare(name: str, *shape: int | str, kind: int = TensorProto.FLOAT) -> Any:
        return helper.make_tensor_value_info(name, kind, shape)

    def actions(name: str, branches: list[str]) -> Any:
        joined = graph.add("Concat", *branches, name=name, axis=1)
        return declare(joined, "batch", len(branches), kind=TensorProto.INT64)

    inputs = [
        declare("obs_0", "batch", policy.design.observer.size),
        declare("action_masks", "batch", sum(space.sizes)),
    ]
    results = [
        declare(graph.constant([MODEL_API_VERSION], "version_number"), 1),
        declare(graph.constant([0], "memory_size"), 1),
        actions("discrete_actions", sampled),
        declare(graph.constant([space.sizes], "discrete_action_output_shape"), 1, space.dimensions),
        actions("deterministic_discrete_actions", best),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "lowgate", inputs, results),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    return serialize(model, describe(Exported(policy, policy.design.nominal)))


def _network(graph: _Graph, policy: Policy) -> str:
    tensor, activation = "obs_0", policy.design.settings.network.activation
    if (observer := policy.design.observer).settings.units:  # so that Unity can give SI units
        tensor = graph.add("Mul", tensor, graph.constant(observer.scales * observer.settings.stack))
    if normalizer := policy.normalizer:
        tensor = graph.add("Sub", tensor, graph.constant(normalizer.mean[:, 0]))
        tensor = graph.add("Mul", tensor, graph.constant(normalizer.scale[:, 0]))
        tensor = graph.add("Clip", tensor, min=-CLIP, max=CLIP)
    for layer in policy.actor:
        weight, bias = graph.constant(layer.weight), graph.constant(layer.bias[:, 0])
        tensor = graph.add("Gemm", tensor, weight, bias, transB=1)
        if layer is policy.actor[-1]:
            break
        if policy.design.network.layer_norm:
            tensor = graph.add("Sub", tensor, graph.add("ReduceMean", tensor, axes=[1]))
            variance = graph.add("ReduceMean", graph.add("Mul", tensor, tensor), axes=[1])
            padded = graph.add("Add", variance, graph.constant([LAYER_NORM_EPSILON]))
            tensor = graph.add("Div", tensor, graph.add("Sqrt", padded))
        if activation == "swish":
            tensor = graph.add("Mul", tensor, graph.add("Sigmoid", tensor))
        else:
            tensor = graph.add(activation.capitalize(), tensor)
    return tensor
