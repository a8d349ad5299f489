import jax
import numpy as np
import onnx
import onnxruntime
import pytest
import reference
from helpers import from_table
from scipy.spatial.transform import Rotation

import lowgate
from lowgate.agents.networks import Layer
from lowgate.agents.ppo.agent import Agent
from lowgate.interop.exported import Exported
from lowgate.interop.onnx_export import to_onnx
from lowgate.pilots.policy import Policy
from lowgate.scenarios.loading import load_scenario
from lowgate.scenarios.sensors import Reading
from lowgate.task.design import PolicyDesign
from lowgate.task.observations import FEATURES


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("onnx")
    return {name: lowgate.export(name, folder / f"{name}.onnx") for name in reference.LANDERS}


def blank_memory(session, batch):
    return {node.name: np.zeros((batch, node.shape[1]), "f4") for node in session.get_inputs()[1:]}


@pytest.mark.parametrize("name", reference.LANDERS)
def test_an_export_lands_in_an_independent_simulator(exported, name):
    onnx.checker.check_model(exported[name], full_check=True)
    session = onnxruntime.InferenceSession(exported[name])
    signature = [(node.name, node.shape) for node in session.get_inputs() + session.get_outputs()]
    assert signature[0] == ("state", ["batch", 14])
    assert ("command", ["batch", 4 if name == "6dof" else 3]) in signature
    period = int(session.get_modelmeta().custom_metadata_map["decision_period"])

    memory = blank_memory(session, 100)

    def pilot(states, flying):
        feed = {"state": np.float32(states)} | {name: rows[flying] for name, rows in memory.items()}
        command, *kept = session.run(None, feed)
        for rows, new in zip(memory.values(), kept, strict=True):
            rows[flying] = new
        return command.astype(float)

    assert reference.fly(name, pilot, period, 100, seed=0) == ["touchdown"] * 100


def test_an_export_scores_like_its_policy(exported):
    native = lowgate.evaluate("6dof", episodes=300)
    through_onnx = lowgate.evaluate("6dof", exported["6dof"], episodes=300)
    assert through_onnx.outcomes == native.outcomes
    assert through_onnx.fuel_used_mean == pytest.approx(native.fuel_used_mean, rel=1e-3)


@pytest.mark.parametrize(("actions", "activation"), [("discrete", "swish"), ("continuous", "tanh")])
def test_every_feature_exports_with_memory(actions, activation):
    settings = {
        "observations": {"features": list(FEATURES), "stack": 3, "normalize": False},
        "actions": actions,
        "decision_period": 10,
        "network": {"activation": activation},
    }
    design, rng = (
        PolicyDesign(nominal=load_scenario("6dof"), settings=settings),
        np.random.default_rng(0),
    )
    *hidden, last = Agent.create(design, 0).actor
    policy = Policy(design, [*hidden, Layer(last.weight * 100, last.bias)], None)
    session = onnxruntime.InferenceSession(to_onnx(Exported(policy, design.nominal)))

    memory = np.zeros((500, policy.signature.memory_size), np.float32)
    for _ in range(3):
        states = np.float32(rng.normal(size=(500, 14)))
        states[:, 6:10] = Rotation.random(500, rng=rng).as_quat()
        mirrored = np.where(np.isin(np.arange(14), [6, 7, 8, 9]), -states, states)
        expected = jax.jit(policy.decide)(Reading(from_table(states)), memory.T, None)
        opposite, _ = session.run(None, {"state": mirrored, "memory": memory})
        command, memory = session.run(
            ["command", "next_memory"], {"state": states, "memory": memory}
        )
        np.testing.assert_array_equal(command, opposite)
        np.testing.assert_allclose(memory, expected[1].T, atol=1e-3)
        assert (command == expected[0].T).mean() > 0.998
    assert [set(column) for column in command.T] == [{0, 1}] + [{-1, 0, 1}] * 3


def test_files_that_break_the_contract_are_refused(cli, exported, tmp_path):
    (tmp_path / "cut.onnx").write_bytes(exported["6dof"].read_bytes()[:999])
    model = onnx.load(exported["6dof"])
    del model.metadata_props[:]
    onnx.save(model, tmp_path / "bare.onnx")
    causes = {
        "cut.onnx": "cannot load",
        "bare.onnx": "decision_period",
        exported["3dof-v2"]: "takes 4",
    }
    for file, cause in causes.items():
        status, _, message = cli("evaluate", "6dof", "--pilot", file)
        assert (status, cause in message) == (2, True)


def test_an_export_gives_the_throttle_that_is_flown(tmp_path):
    session = onnxruntime.InferenceSession(lowgate.export("apollo", tmp_path / "apollo.onnx"))
    states = np.float32(np.random.default_rng(0).normal(size=(2000, 14)) * 20)
    states[:, 6:10] = [1, 0, 0, 0]
    throttle = session.run(None, {"state": states} | blank_memory(session, 2000))[0][:, 0]
    assert (throttle.min(), throttle.max()) == pytest.approx((0.1, 0.6))
    assert session.get_modelmeta().custom_metadata_map["command_ranges"].startswith("[[0.1, 0.6]")
