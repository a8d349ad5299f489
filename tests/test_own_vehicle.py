"""Users' scenario files: writing, extending, checking, and adding to them from Python."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from helpers import TINY, set_flags

import lowgate
from lowgate import InputError
from lowgate.files.yaml import read_mapping
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.loading import CATALOG, STARTER, load_scenario
from lowgate.subjects import scenario_of
from lowgate.training.history import read_metrics
from lowgate.training.request import Request
from lowgate.training.run import Run

EXAMPLES = [
    Path(__file__).parents[1] / "examples" / f"{name}.yaml"
    for name in ("hopper", "robotic-lander", "mars-lander")
]


ENGINE = "vehicle.main_engine"


def nozzle(x, push, **more):
    return {"position": [x, -0.9, 0], "direction": [0, push, 0], **more}


def test_a_file_extends_a_file_that_extends_a_built_in_scenario(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/heavy.yaml").write_text("Extends: Apollo\nvehicle: {dry_mass: 7.2e3}")
    (tmp_path / "mine.yaml").write_text(
        "extends: base/heavy.yaml\nvehicle: {centre_of_mass: {x: 0.01}}"
    )
    changes = {"vehicle.dry_mass": 7200, "vehicle.centre_of_mass.x": 0.01}
    assert load_scenario(tmp_path / "mine.yaml") == scenario_of("apollo", changes)


def test_the_starter_is_never_written_over_a_file(cli, tmp_path):
    assert cli("new", "mine.yaml")[0] == 0
    assert load_scenario(tmp_path / "mine.yaml") == load_scenario(STARTER)
    (tmp_path / "mine.yaml").write_text("my work")
    assert cli("new", "mine.yaml")[0] == 2
    assert (tmp_path / "mine.yaml").read_text() == "my work"


def test_the_schema_takes_every_shipped_file_and_no_mistake(tmp_path):
    schema = json.loads(lowgate.schema(tmp_path / "schema.json").read_text())
    for path in (STARTER, *EXAMPLES, *CATALOG.glob("*.yaml")):
        jsonschema.validate(read_mapping(path), schema)
    for mistake in ({"vehicle": {"drymass": 1}}, {"vehicle": {"fuel": -1}}, {"ground": "steep"}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(mistake, schema)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vehicle.main_engine.fuel_rate": 5}, "both fuel_rate and specific_impulse"),
        ({"vehicle.main_engine.throttle": [0.6, 0.1]}, r"throttle: expected \[least, most\]"),
        ({"vehicle.main_engine.mounts.0.position": [0, 1]}, "three numbers"),
        ({"vehicle.main_engine.mounts.0.position.y": 1}, "mount it under"),
        ({"vehicle.main_engine.mounts.0.direction": [0, 0, 0]}, "no length"),
        ({"vehicle.rcs.torque": 100}, "either torque or jets"),
        ({"vehicle.inertia.zz": 50_000}, "no body has"),
        ({"vehicle.fuel": 9000}, "overflow"),
        ({"vehicle.side": 7}, "hull would land first"),
        ({"vehicle.mixer": 1}, "unknown key 'mixer'"),
        ({"dispersions.0.key": "vehicle.main_engine.lags"}, "did you mean 'lag'"),
        ({"dispersions.0.key": "target.radius"}, "not physical"),
        ({"dispersions.0.key": "ground.slope_deg"}, "listed twice"),
        ({"dispersions.0.range": [-1, 1]}, "dispersions.0, at -1"),
        ({"dispersions": [{"key": "vehicle.rcs.torque", "spread": 0.1}]}, "a nominal value"),
    ],
)
def test_an_impossible_vehicle_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        scenario_of("apollo", changes)


@pytest.mark.parametrize(
    ("changes", "topic"),
    [
        ({"vehicle.main_engine.thrust": 700}, "thrust"),
        ({"start.velocity.y": -40}, "thrust"),
        ({"vehicle.fuel": 8}, "delta-v"),
        ({"vehicle.centre_of_mass.z": 0.1}, "control authority"),
        ({"vehicle.rcs": {"torque": 1e-3, "jets": None}}, "control authority"),
        ({"vehicle.rcs.jets.nozzles": [{"position": [1, 0, 0]}]}, "control authority"),
        ({f"{ENGINE}.mounts.0.direction": [0, -1, 0]}, f"{ENGINE}.mounts"),
        ({f"{ENGINE}.mounts.0.fails_at": 5}, f"{ENGINE}.mounts"),
        ({ENGINE: {"throttle": [0.6, 1], "can_stop": False}}, f"{ENGINE}.throttle"),
        ({f"{ENGINE}.ignition_delay": 50}, f"{ENGINE}.ignition_delay"),
        ({f"{ENGINE}.mounts": [nozzle(0, 1), nozzle(0, -1)]}, f"{ENGINE}.mounts"),
        ({f"{ENGINE}.mounts": [nozzle(0.5, 1, fails_at=1), nozzle(-0.5, 1)]}, "control authority"),
        ({"limits.box": {"x": [-600, 9], "z": [-99, 99], "ceiling": 999}}, "start.position.x"),
        ({"start.angular_velocity_deg.x": 50}, "start.angular_velocity_deg"),
        (
            {"vehicle": {"fuel": 0, "tanks": [], "main_engine": {"specific_impulse": None}}},
            "control authority",
        ),
        ({"start.velocity.x": 1690}, "flat ground"),
        ({"start.position.x": -2e5}, "flat ground"),
    ],
)
def test_the_check_says_what_is_lacking(changes, topic):
    findings = lowgate.check(
        STARTER, overrides={"envelope": None, "touchdown.fuel_reserve": 0} | changes
    )
    assert [finding.topic for finding in findings if finding.hopeless] == [topic]


@pytest.mark.parametrize("path", [*EXAMPLES, *CATALOG.glob("*.yaml")], ids=lambda path: path.stem)
def test_the_check_passes_what_can_land(path):
    assert not any(finding.hopeless for finding in lowgate.check(path))


@pytest.mark.parametrize(
    "changes",
    [
        {"start": {}, "start.position.y": 2.5, f"{ENGINE}.thrust": 1},
        {"start": {}, "start.position.y": 6, f"{ENGINE}.thrust": 700},
        {f"{ENGINE}.mounts.0.fails_at": 90},
        {f"{ENGINE}.mounts": [nozzle(0, 1, fails_at=1), nozzle(0, 1)]},
    ],
    ids=["a short drop", "a weak engine that slows a drop", "a late failure", "a spare engine"],
)
def test_the_check_passes_odd_ways_to_land(changes):
    assert not any(finding.hopeless for finding in lowgate.check(STARTER, overrides=changes))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_are_as_hard_as_the_docs_say(path):
    scenario = load_scenario(path)
    performance = capabilities(scenario)
    assert performance.acceleration(scenario.vehicle.fuel) <= 3 * scenario.gravity
    assert scenario.start.position.x[1] <= -500
    assert scenario.vehicle.fuel <= 2 * lowgate.bound(path, episodes=20).fuel_used_mean


@pytest.mark.slow
def test_a_hopeless_scenario_trains_only_on_request(cli, tmp_path):
    flags = set_flags(TINY | {"vehicle.fuel": 100})
    status, _, error = cli("train", "3dof-v3", "--episodes", 1, *flags)
    assert (status, "too little delta-v" in error, "--no-check" in error) == (2, True, True)
    assert not (tmp_path / "results").exists()
    assert cli("train", "3dof-v3", "--episodes", 1, "--no-check", *flags)[0] == 0


def test_the_decision_period_follows_the_vehicle():
    def period(source, **overrides):
        return Request(source, "direct", overrides=overrides).resolve().recipe.decision_period

    assert {period(path.stem) for path in CATALOG.glob("*.yaml")} == {10}
    assert (period(EXAMPLES[0]), period(EXAMPLES[0], decision_period=8)) == (5, 8)


@pytest.mark.slow
def test_a_users_reward_is_trained_on_and_its_run_opens_without_it(tmp_path, monkeypatch):
    monkeypatch.setattr("lowgate.task.rewards.custom._FUNCTIONS", {})
    overrides = TINY | {"extra_rewards.ticking": -0.5, "limits.ticks": 50, "strategies.overtime": 1}
    options = {"results_dir": tmp_path, "overrides": overrides, "episodes": 1, "check": False}
    with pytest.raises(InputError, match="reward_term"):
        lowgate.train("3dof-v3", **options)

    @lowgate.reward_term
    def ticking(step):
        return step.after.ticks - step.before.ticks

    folder = lowgate.train("3dof-v3", **options).folder
    assert read_metrics(Run(folder))[-1]["Rewards/ticking"] == pytest.approx(-25)
    monkeypatch.setattr("lowgate.task.rewards.custom._FUNCTIONS", {})
    assert lowgate.evaluate(folder, episodes=1).outcomes["timeout"] == 1


def test_a_users_pilot_sees_the_state_and_commands_the_vehicle():
    def sink(states):
        return np.c_[states[:, 4] < -0.6, np.zeros((len(states), 2))]

    above = {"start.position": {"x": 0, "y": [10, 20], "z": 0}, "start.velocity": {}}
    score = lowgate.evaluate("3dof-v2", lowgate.StatePilot(sink, 2), episodes=20, overrides=above)
    assert score.success_rate == 1
    for wrong, message in (
        (lambda s: sink(s) + 0.3, "on or off"),
        (lambda s: sink(s) - 2, "0 to 1"),
    ):
        with pytest.raises(InputError, match=message):
            lowgate.evaluate("3dof-v2", lowgate.StatePilot(wrong), episodes=1, overrides=above)


def test_a_throttling_pilot_is_refused_on_an_on_off_vehicle():
    with pytest.raises(InputError, match="on or off"):
        lowgate.evaluate("6dof", "apollo", episodes=1)
