"""The C export, through real compilers."""

import ctypes
import json
import shutil
import subprocess
from pathlib import Path

import jax
import numpy as np
import onnxruntime
import pytest
from helpers import fly_physics, from_table, slow, state_of
from scipy.spatial.transform import Rotation

import lowgate
from lowgate.agents.networks import Layer
from lowgate.agents.ppo.agent import Agent
from lowgate.interop.c import export
from lowgate.interop.c.experience import Experience
from lowgate.interop.exported import Exported
from lowgate.physics.allocation import Allocation
from lowgate.pilots.compiled import CompiledPilot
from lowgate.pilots.conventions import Conventions
from lowgate.pilots.policy import Policy
from lowgate.scenarios.loading import load_scenario
from lowgate.scenarios.sensors import Reading
from lowgate.subjects import design_of, lander_pilot
from lowgate.task.design import PolicyDesign
from lowgate.task.observations import FEATURES

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
STRICT = ["cc", "-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"]
EXAMPLES = Path(__file__).parents[1] / "examples"
OTHER = {"axes": "z-up", "rates": "body", "quaternion": "xyzw", "prefix": "Lm"}


def library(path):
    subprocess.run(
        [*STRICT, "-shared", "-fPIC", path, "-lm", "-o", path.with_suffix(".so")], check=True
    )
    return ctypes.CDLL(path.with_suffix(".so"))


def floats(values):
    return (ctypes.c_float * len(values))(*values)


def random_states(count):
    rng = np.random.default_rng(0)
    states = rng.normal(
        [-50, 60, 0, 3, -2, 0, *[0] * 7, 30], [30, 15, 10, 2, 1, 1, *[0.03] * 7, 3], (count, 14)
    )
    states[:, 6:10] = Rotation.from_rotvec(rng.normal(0, 0.2, (count, 3))).as_quat(
        scalar_first=True
    )
    return np.float32(states)


def written(pilot, nominal, folder, monkeypatch, **conventions):
    """An export whose experience is made up, so that no campaign compiles."""
    states = random_states(200).T
    made_up = Experience(states, np.zeros((pilot.signature.memory_size, 200), np.float32))
    monkeypatch.setattr(export, "experience_of", lambda *_: made_up)
    code, header = export.to_c(Exported(pilot, nominal, Conventions(**conventions)), "pilot.h")
    (folder / "pilot.h").write_bytes(header)
    (folder / "pilot.c").write_bytes(code)
    return folder / "pilot.c"


def assert_agrees(pilot, path, share=0.995):
    compiled, states = CompiledPilot(path), random_states(600)
    memory, decide = np.zeros((pilot.signature.memory_size, 600), np.float32), jax.jit(pilot.decide)
    allocation = np.zeros((compiled.signature.memory_size - len(memory), 600), np.float32)
    for step in range(3):
        reading = Reading(from_table(states + np.float32(0.01 * step) * (np.arange(14) < 6)))
        (command, after), expected = (
            compiled.decide(reading, np.vstack([memory, allocation]), None),
            decide(reading, memory, None),
        )
        assert (abs(command - expected[0]).max(0) < 1e-4).mean() > share
        assert (
            np.isclose(after[: len(memory)], expected[1], rtol=1e-4, atol=1e-4).all(0).mean()
            > share
        )
        memory = np.asarray(expected[1])


@pytest.fixture(scope="module")
def six_dof(tmp_path_factory):
    return lowgate.export("6dof", tmp_path_factory.mktemp("c") / "six dof.c")


def test_what_ships_scores_the_same_and_passes_its_own_test(cli, six_dof, tmp_path):
    native = lowgate.evaluate("6dof", episodes=300)
    status, output, _ = cli("evaluate", "6dof", "--pilot", six_dof, "--episodes", 300, "--json")
    assert (status, json.loads(output)["outcomes"]) == (0, native.outcomes)
    assert json.loads(output)["fuel_used_mean"] == pytest.approx(native.fuel_used_mean, rel=2e-3)

    checked = [
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        "-DLOWGATE_SELF_TEST_MAIN",
    ]
    subprocess.run([*STRICT, *checked, six_dof, "-lm", "-o", tmp_path / "test"], check=True)
    assert subprocess.run(tmp_path / "test").returncode == 0
    damaged = shutil.copytree(six_dof.parent, tmp_path / "damaged") / six_dof.name
    damaged.write_text(six_dof.read_text().replace("+= WEIGHTS2", "-= WEIGHTS2"))
    assert library(damaged).lowgate_self_test() > 0


@pytest.mark.slow
def test_the_program_of_the_manual_builds_and_runs(tmp_path):
    page = (EXAMPLES.parent / "docs/flight-software.md").read_text("utf-8")
    (tmp_path / "main.c").write_text(page.split("```c\n")[1].split("```")[0])
    sources = tmp_path / "main.c", lowgate.export("apollo", tmp_path / "pilot.c")
    subprocess.run([*STRICT, *sources, "-lm", "-o", tmp_path / "main"], check=True)
    assert 0.1 <= float(subprocess.check_output(tmp_path / "main").split()[1]) <= 0.6


def test_a_bad_state_is_flagged_and_a_strange_one_too(six_dof):
    pilot, command = library(six_dof), floats([7] * 4)
    usual = [-700, 150, 0, 18.3, -5, 0, 0.9239, 0, 0, 0.3827, 0, 0, 0, 8000]
    for place in range(14):
        for bad in (np.nan, np.inf):
            state = floats([*usual[:place], bad, *usual[place + 1 :]])
            assert (pilot.lowgate_step(state, None, command), list(command)) == (1, [7] * 4)
    assert pilot.lowgate_unfamiliar(floats(usual)) == 0
    assert pilot.lowgate_unfamiliar(floats([*usual[:3], 90, *usual[4:]])) == 0x008
    low_and_fast = [0, 4, 0, 0, -9, 0, 1, 0, 0, 0, 0, 0, 0, 3000]  # that speed is usual higher up
    assert pilot.lowgate_unfamiliar(floats(low_and_fast)) == 0x010
    assert pilot.lowgate_step(floats(low_and_fast), None, command) == 0


@pytest.mark.parametrize(("actions", "activation"), [("discrete", "swish"), ("continuous", "tanh")])
def test_every_feature_exports_with_stacked_frames(actions, activation, tmp_path, monkeypatch):
    settings = {
        "observations": {
            "features": list(FEATURES),
            "stack": 2,
            "normalize": False,
            "units": {"fuel": 1000},
        },
        "actions": actions,
        "decision_period": 10,
        "network": {"activation": activation, "hidden": [16, 4], "layer_norm": True},
    }
    design = PolicyDesign(nominal=load_scenario("6dof"), settings=settings)
    *hidden, last = Agent.create(design, 0).actor
    policy = Policy(design, [*hidden, Layer(last.weight * 100, last.bias)], None)
    path = written(policy, design.nominal, tmp_path, monkeypatch)
    assert library(path).lowgate_self_test() == 0
    assert_agrees(policy, path)


@pytest.mark.parametrize(
    ("scenario", "name"),
    [
        ("apollo-faults", "apollo-faults"),
        ("mars-faults", "polynomial"),
        ("3dof-v3", "zem-zev"),
        slow(EXAMPLES / "pulsed-jets.yaml", "zem-zev"),
    ],
)
def test_pilots_and_laws_agree_in_other_conventions_in_c_and_onnx(
    scenario, name, tmp_path, monkeypatch
):
    pilot = lander_pilot(name, scenario)
    path = written(pilot, load_scenario(scenario), tmp_path, monkeypatch, **OTHER)
    assert (built := library(path)).Lm_self_test() == 0
    assert_agrees(pilot, path)

    # The same state and command, turned by SciPy.
    own, turn, sizes = (
        random_states(1)[0],
        Rotation.from_euler("x", 90, degrees=True),
        pilot.signature,
    )
    attitude = turn * Rotation.from_quat(own[6:10], scalar_first=True) * turn.inv()
    rates = attitude.inv().apply(turn.apply(own[10:13]))
    state = [*turn.apply(own[:3]), *turn.apply(own[3:6]), *attitude.as_quat(), *rates, own[13]]
    memory, command = np.zeros((1, sizes.memory_size), np.float32), floats([0] * sizes.command_size)
    expected = np.array(
        pilot.decide(Reading(from_table([own])), jax.numpy.asarray(memory.T), None)[0]
    )[:, 0]
    if scenario == "3dof-v3":
        expected[1:] = turn.apply([expected[1], 0, expected[2]])[:2]
    elif scenario != "mars-faults":
        expected[-3:] = turn.apply(expected[-3:])
    assert built.Lm_step(floats(state), floats(memory[0]), command) == 0
    np.testing.assert_allclose(command, expected, atol=1e-4)
    if name != "apollo-faults":  # the slowest to export
        session = onnxruntime.InferenceSession(
            lowgate.export(scenario, tmp_path / "a.onnx", name, **OTHER)
        )
        feed = {"Lm_state": np.float32([state, [np.nan] * 14]), "Lm_memory": memory.repeat(2, 0)}
        commands, after = session.run(["Lm_command", "Lm_next_memory"], feed)
        np.testing.assert_allclose(commands, [expected, np.nan * expected], atol=1e-4)
        assert not after[1].any()
        reading = Reading(jax.device_get(from_table([own])))
        flown = lander_pilot(tmp_path / "a.onnx", scenario).decide(reading, memory.T, None)[0]
        compiled = CompiledPilot(path)
        zeros = np.zeros((compiled.signature.memory_size, 1), np.float32)
        np.testing.assert_allclose(flown, compiled.decide(reading, zeros, None)[0], atol=1e-4)


def test_the_hardware_is_set_as_the_simulator_sets_it(tmp_path, monkeypatch):
    nominal = design_of("apollo", {"vehicle.rcs.shortest_pulse": 0.06}, "")
    built = library(written(lander_pilot("zem-zev", "apollo"), nominal, tmp_path, monkeypatch))
    commands = np.float32(np.random.default_rng(0).uniform([0, -1, -1, -1], 1, (40, 4))).repeat(
        5, 0
    )
    flown = fly_physics(nominal, state_of(fuel=800), commands).actuators
    kept, hardware, allocation = floats([0] * 6), floats([0] * 19), Allocation(nominal.vehicle)
    latched, fired = allocation.at_rest(np.zeros(1, np.float32)), 0
    for tick, command in enumerate(commands):
        assert built.lowgate_allocate(floats(command), kept, hardware) == 0
        latched, demand = allocation.demand(
            latched, [*command[:, None]], np.array([tick], np.int32)
        )
        valves = np.zeros(16)
        for group, valve in zip(nominal.vehicle.mixer.groups, demand.valves, strict=True):
            valves[list(group)] = valve[0]
        expected = [
            np.clip(command[0], 0.1, 0.6),
            flown.gimbal_x[tick, 0],
            flown.gimbal_z[tick, 0],
            *valves,
        ]
        np.testing.assert_allclose(hardware, expected, atol=1e-7)
        fired += valves.sum()
    assert 0 < fired < 16 * len(commands) / 2


def test_users_text_stays_in_its_comment(tmp_path, monkeypatch):
    pilot, nominal = lander_pilot("zem-zev", "3dof-v3"), load_scenario("3dof-v3")
    written(pilot, nominal, tmp_path, monkeypatch)
    origin = {"pilot": "*/ #error é ??/\n\\"}
    code, header = export.to_c(Exported(pilot, nominal, origin=origin), "pilot.h")
    (tmp_path / "pilot.h").write_bytes(header)
    (tmp_path / "pilot.c").write_bytes(code)
    assert library(tmp_path / "pilot.c").lowgate_self_test() == 0


def test_what_cannot_be_exported_or_flown_is_refused(cli, six_dof, tmp_path):
    (tmp_path / "mine.h").write_text("/* a header of the user's */")
    (tmp_path / "broken.c").write_text("not C")
    shutil.copy(six_dof.with_suffix(".h"), tmp_path / "broken.h")
    causes = {
        "left alone": ("export", "6dof", "-o", "mine.c"),
        "convex program": ("export", "6dof", "--pilot", "g-fold", "-o", "a.c"),
        "one layout": ("export", "gym:LunarLanderContinuous-v3", "-o", "a.c"),
        "must be a letter": ("export", "6dof", "--prefix", "9x", "-o", "a.c"),
        "cannot include": ("export", "6dof", "-o", 'a".c'),
        "does not compile": ("evaluate", "6dof", "--pilot", "broken.c"),
        "takes 3": ("evaluate", "3dof-v3", "--pilot", six_dof),
    }
    for cause, words in causes.items():
        status, _, message = cli(*words)
        assert (status, cause in message) == (2, True), message
