"""Users' own guidance laws, pilots with memory, and force and sensor models."""

import csv
import math
import runpy
from pathlib import Path

import gymnasium
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import TINY

import lowgate
from lowgate import ControlLaw, GuidanceLaw, InputError, Vector
from lowgate.evaluation.records import fly_records
from lowgate.scenarios.loading import STARTER
from lowgate.subjects import campaign_of, scenario_of
from lowgate.training.history import read_metrics
from lowgate.training.run import Run

EXAMPLES = Path(__file__).parents[1] / "examples"
COAST = ControlLaw(lambda reading: [0, 0, 0], decision_period=10)
QUICK = {"resilience_flights": 0, "search_flights": 0}


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    monkeypatch.setattr("lowgate.scenarios.models._MODELS", {})


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def telemetry(tmp_path, subject, pilot, **overrides):
    path = lowgate.replay(subject, tmp_path / "flight.csv", pilot, overrides=overrides)
    rows = list(csv.DictReader(path.read_text().splitlines()))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


@pytest.mark.slow
def test_a_zem_zev_of_15_lines_lands_the_starter_file():
    lines = (EXAMPLES / "guidance_law.py").read_text().splitlines()
    assert len([line for line in lines if line.strip()]) <= 15
    law = example("guidance_law")["zem_zev"]
    assert lowgate.evaluate(STARTER, law, episodes=300).success_rate > 0.99


@pytest.mark.slow
def test_an_integrator_flies_alike_compiled_and_in_numpy():
    source = (EXAMPLES / "pilot_with_memory.py").read_text()
    weak, found = scenario_of(STARTER, {"vehicle.main_engine.thrust": 1500}), []
    for library in ("jax.numpy", "numpy"):
        exec(source.replace("import jax.numpy", f"import {library}"), scope := {"__name__": ""})
        campaign = campaign_of(STARTER, weak, scope["pilot"], 0)
        found.append((campaign.pilot.compiles, fly_records(campaign, 8)))
    (compiled, one), (also_compiled, other) = found
    assert (compiled, also_compiled, set(one["outcome"])) == (True, False, {"touchdown"})
    np.testing.assert_allclose(other["fuel_used"], one["fuel_used"], rtol=0.01)


@pytest.mark.parametrize("compiled", [True, False])
def test_each_flight_has_its_own_clock_and_memory(compiled):
    def count(reading, memory):
        """It burns in its third decision alone, if the clock and both memories agree."""
        due = (memory["n"] == 12) & (abs(reading.seconds - 0.4) < 1e-4) & (memory["v"].z == 5)
        return [due, 0, 0], {"n": memory["n"] + 1, "v": memory["v"] + Vector(0, 0, 1)}

    pilot = ControlLaw(count, {"n": 10, "v": Vector(1, 2, 3)}, compiled=compiled)
    scenario = scenario_of("3dof-v3", {"limits.ticks": 60})
    records = fly_records(campaign_of("3dof-v3", scenario, pilot, 0), 1500)  # lanes are used again
    assert set(records["fuel_used"]) == {20}


def test_drag_gives_the_closed_form_fall_and_the_wind_carries_it(tmp_path):
    example("mars_drag")
    air = {"models.mars_drag": {"drag_area": 20_000, "wind_z": 0}, "start.velocity": {}}
    flight = telemetry(tmp_path, "3dof-v2", COAST, **air)
    terminal = math.sqrt(2 * 3000 * 1.62 / (0.02 * 20_000))
    expected = -terminal * np.tanh(1.62 * flight["seconds"] / terminal)
    np.testing.assert_allclose(flight["velocity.y"], expected, rtol=0.01)
    windy = telemetry(tmp_path, "3dof-v2", COAST, **air, **{"models.mars_drag.wind_z": 3})
    assert windy["velocity.z"][-1] == pytest.approx(3, abs=0.01)


def test_a_torque_acts_in_the_world_frame(tmp_path):
    @lowgate.force_model
    def twist(state, seconds):
        return (0, 0, 0), (0, jnp.where(seconds < 0.99, 625.0, 0), 0)

    still = {"models": {"twist": {}}, "start.angular_velocity_deg": {}}
    flight = telemetry(tmp_path, "6dof", ControlLaw(lambda _: [0] * 4), **still)
    rates = [flight[f"angular_velocity.{axis}"][-1] for axis in "xyz"]
    assert rates == pytest.approx([0, 625 / (15_000 * 25 / 6), 0], abs=1e-6)


@pytest.mark.slow
def test_models_act_in_training_and_gymnasium_and_a_run_names_what_it_needs(cli, tmp_path):
    example("fuel_gauge")

    @lowgate.force_model
    def press(state, seconds, Newtons):  # noqa: N803
        return 0, -Newtons, 0

    models = {"press": {"newtons": 1e9}, "fuel_gauge": {"bias": -4000, "sigma": 0}}
    env = gymnasium.make("lowgate/Lander3DofV3-v0", overrides={"models": models})
    assert env.reset(seed=0)[0][-1] == 0.5
    assert env.step([0, 1, 1])[2]

    run = lowgate.train(
        "3dof-v3", results_dir=tmp_path, overrides=TINY | {"models": models}, episodes=5
    )
    assert read_metrics(Run(run.folder))[-1]["Flight/Seconds"] < 0.1
    assert run.evaluation.outcomes["ground_crash"] == 5
    with pytest.raises(InputError, match=r"models\.press: the bound"):
        lowgate.bound(run.folder)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lowgate.scenarios.models._MODELS", {})
        assert lowgate.export(run.folder, tmp_path / "pilot.onnx").exists()
        for command in (["evaluate"], ["replay", "-o", "a.csv"], ["check"], ["plot"]):
            status, _, message = cli(*command, run.folder)
            assert (status, "needs your model" in message) == (2, True)
        without = ["--set", "models.press=null", "--episodes", 1]
        assert cli("--models", EXAMPLES / "fuel_gauge.py", "evaluate", run.folder, *without)[0] == 0


def test_a_sensors_channel_and_noise_reach_the_pilot_and_its_bias_the_records(tmp_path):
    @lowgate.sensor_model
    def altimeter(reading, truth, noise, bias):
        return {"error": bias + 2 * noise(), "velocity": Vector(*noise(3))}

    seen = []

    def log(reading):
        seen.append([reading.channels["error"], reading.estimate.velocity.y])
        return [0, 0, 0]

    changes = {
        "models.altimeter.bias": 5,
        "dispersions": [{"key": "models.altimeter.bias", "range": [5, 5.001]}],
        "limits.ticks": 50,
    }
    pilot = ControlLaw(log, compiled=False)
    found = lowgate.analyze("3dof-v2", pilot, episodes=1000, overrides=changes | QUICK)
    errors, speeds = np.hstack(seen[:5])
    assert (errors.mean(), errors.std(), speeds.std()) == pytest.approx((5, 2, 1), abs=0.1)
    assert abs(np.corrcoef([errors, speeds, np.roll(errors, 1000)]) - np.eye(3)).max() < 0.05
    assert found.records["drawn.models.altimeter.bias"].std() > 0
    assert lowgate.report(
        "3dof-v2", tmp_path / "a.html", pilot, episodes=2, overrides=changes | QUICK
    )


MODEL_MISTAKES = {
    "shape": (lowgate.force_model, lambda s, t: jnp.zeros((len(t), 3)), "x, y and z.*shape"),
    "numpy": (lowgate.force_model, lambda s, t: (np.exp(t), 0, 0), r"trace it at test_plugins\.py"),
    "if": (lowgate.force_model, lambda s, t: (1 if t[0] > 0 else 0, 0, 0), "cannot trace"),
    "nan": (lowgate.force_model, lambda s, t: (jnp.sqrt(0.5 - t), 0, 0), "not finite"),
    "typo": (lowgate.force_model, lambda s, t: s.speed, "AttributeError"),
    "needs": (lowgate.force_model, lambda s, t, area: (0, 0, 0), "needs this parameter"),
    "bare": (lowgate.sensor_model, lambda r, t, n: t.fuel, "dictionary"),
    "short": (lowgate.sensor_model, lambda r, t, n: {"position": t.fuel}, "3 components"),
    "blind": (lowgate.sensor_model, lambda r, t, n: {"range": t.fuel / 0}, "not finite"),
}


@pytest.mark.parametrize("case", MODEL_MISTAKES)
@pytest.mark.slow
def test_a_mistake_in_a_model_is_named_wherever_it_flies(case, tmp_path):
    offer, function, complaint = MODEL_MISTAKES[case]
    function.__name__, changes = "mine", {"models.mine": {}}
    offer(function)

    def in_gymnasium():
        env = gymnasium.make("lowgate/Lander3DofV2-v0", overrides=changes)
        env.reset()
        for _ in range(9):
            env.step([0, 1, 1])

    for call in (
        lambda: lowgate.evaluate("3dof-v2", episodes=1, overrides=changes),
        lambda: lowgate.train("3dof-v2", results_dir=tmp_path, overrides=TINY | changes),
        in_gymnasium,
    ):
        with pytest.raises(InputError, match=f"model `mine`.*{complaint}") as refusal:
            call()
        assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("pilot", "complaint"),
    [
        (GuidanceLaw(lambda r: (0, 1)), "must return x, y and z"),
        (GuidanceLaw(lambda r: (0, jnp.sqrt(1 - r.seconds), 0)), r"1\.04 s into a flight.*finite"),
        (GuidanceLaw(lambda r: (0, np.log(r.seconds), 0)), r"0\.00 s into a flight.*finite"),
        (GuidanceLaw(lambda r: (0, np.exp(r.seconds), 0), compiled=True), "cannot trace"),
        (GuidanceLaw(lambda r: r.position), "AttributeError at test_plugins"),
        (GuidanceLaw(lambda r, memory: (0, 1, 0), {"sum": 0}), "must return a pair"),
        (ControlLaw(lambda r, m: ([0, 0, 0], {"a": m["a"] / 0}), {"a": 1}), "not finite"),
        (ControlLaw(lambda r: [2, 0, 0]), "out of range"),
        (ControlLaw(lambda r: [0.5, 0, 0]), "on or off"),
    ],
)
def test_a_mistake_in_a_law_is_named(pilot, complaint):
    with pytest.raises(InputError, match=f"law `<lambda>`.*{complaint}"):
        lowgate.evaluate("3dof-v2", pilot, episodes=3)


def test_a_model_that_is_defined_anew_is_flown_anew():
    def times(push):
        def lift(state, seconds):
            return 0, push, 0

        lowgate.force_model(lift)
        changes = {"models.lift": {}}
        return lowgate.analyze("3dof-v2", COAST, episodes=1, overrides=changes | QUICK).records[
            "seconds"
        ]

    assert times(0) < times(2000)
