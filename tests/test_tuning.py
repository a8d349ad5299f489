"""`lowgate tune`, its files, and the autopilot's observers."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from helpers import state_of

import lowgate
from lowgate.control.gains import OBSERVERS
from lowgate.evaluation.campaign import Campaign
from lowgate.guidance.catalog import LAWS, TUNED, classical_pilot, pilot_from_file
from lowgate.guidance.gains import Gains, find_ineffective_gains, used_gains
from lowgate.scenarios.loading import load_scenario, scenario_names
from lowgate.subjects import lander_pilot, scenario_of
from lowgate.training.request import Request


@pytest.mark.slow
def test_tuning_saves_fuel_and_its_file_flies(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("lowgate.tuning.MOST_GENERATIONS", 8)
    monkeypatch.setattr("lowgate.tuning.FINAL_FLIGHTS", 512)
    result = lowgate.tune("mars", "ZEM-ZEV", tmp_path / "gains.yaml")
    assert result.evaluation.success_rate > 0.98
    assert result.evaluation.fuel_used_mean < 0.97 * result.neutral.fuel_used_mean
    flown = lowgate.evaluate("mars", result.file, episodes=512)
    assert flown.fuel_used_mean == pytest.approx(result.evaluation.fuel_used_mean, rel=0.015)


def test_tuning_keeps_the_neutral_gains_if_the_search_finds_only_worse(monkeypatch, tmp_path):
    monkeypatch.setattr("lowgate.tuning._search", lambda *_: [Gains(final_sink=3)])
    monkeypatch.setattr("lowgate.tuning.FINAL_FLIGHTS", 512)
    result = lowgate.tune("mars", "zem-zev", tmp_path / "gains.yaml", seed=1)
    assert pilot_from_file(result.file, load_scenario("mars")).gains == Gains()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("tune", "mars", "--pilot", "zem", "-o", "a.yaml"), "zem-zev"),
        (("tune", "mars", "--pilot", "zem-zev", "-o", "mine.yaml"), "left alone"),
        (("tune", "gym:CartPole-v1", "--pilot", "zem-zev", "-o", "a.yaml"), "needs one of"),
        (("evaluate", "mars", "--pilot", "idle.yaml"), "gains.haste: zem-zev has no such gain"),
        (("evaluate", "3dof-v2", "--pilot", "slew.yaml"), "slew.yaml: gains.slew: has no effect"),
        (
            ("train", "3dof-v3", "--recipe", "guided", "--set", "autopilot.slew=2"),
            "autopilot.slew: has no effect",
        ),
        (
            ("train", "6dof", "--recipe", "guided", "--set", "autopilot.tilt_share=0.5"),
            "tilt_share",
        ),
        (("evaluate", "mars", "--pilot", "typo.yaml"), "typo.yaml: gains: unknown key 'tlit'"),
    ],
)
def test_mistakes_are_named(cli, tmp_path, arguments, cause):
    (tmp_path / "mine.yaml").write_text("extends: mars")
    (tmp_path / "typo.yaml").write_text("law: zem-zev\ngains: {tlit: 2}")
    (tmp_path / "idle.yaml").write_text("law: zem-zev\ngains: {haste: 2}")
    (tmp_path / "slew.yaml").write_text("law: zem-zev\ngains: {slew: 2, lead: 1}")
    status, _, message = cli(*arguments)
    assert (status, cause in message) == (2, True), message
    assert (tmp_path / "mine.yaml").read_text() == "extends: mars"


def test_shipped_gains_go_by_a_scenarios_content(tmp_path, caplog):
    for name in scenario_names():
        assert all((TUNED / f"{name}-{law}.yaml").exists() for law in LAWS)
    (path := tmp_path / "mine.yaml").write_text("extends: mars")
    assert lander_pilot("zem-zev", path).gains == lander_pilot("zem-zev", "mars").gains != Gains()
    path.write_text("extends: mars\ngravity: 3")
    assert (lander_pilot("zem-zev", path).gains, "lowgate tune" in caplog.text) == (Gains(), True)


@pytest.mark.parametrize("change", ["", "target: {radius: 6}"], ids=["tuned", "neutral"])
def test_omitted_gains_equal_those_of_the_law_given_by_name(tmp_path, change):
    (scenario := tmp_path / "lander.yaml").write_text(f"extends: mars-faults\n{change}")
    (gains := tmp_path / "gains.yaml").write_text("law: zem-zev\ngains: {lead: 0.123}")
    expected = lander_pilot("zem-zev", scenario).gains.model_copy(update={"lead": 0.123})
    assert expected.thrust_observer
    assert lander_pilot(gains, scenario).gains.to_data() == expected.to_data()


def test_shipped_files_hold_only_effective_gains_and_load_on_other_vehicles(caplog):
    for name in scenario_names():
        scenario = load_scenario(name)
        for law in LAWS:
            assert pilot_from_file(TUNED / f"{name}-{law}.yaml", scenario).law == law
    assert not caplog.text
    pilot_from_file(TUNED / "apollo-g-fold.yaml", load_scenario("3dof-v2"))
    assert "gains.slew" in caplog.text


def test_adaptive_recipe_is_accepted_for_a_vehicle_that_never_turns():
    manifest = Request("3dof-v2", "adaptive").resolve()
    assert "trim" in find_ineffective_gains("zem-zev", manifest.scenario)
    assert manifest.recipe.autopilot.trim == 0.5


@pytest.mark.parametrize("name", ["3dof-v3", "apollo"])
def test_the_gains_that_are_left_out_of_a_search_change_nothing(name):
    pilot = lander_pilot("zem-zev", name)
    unused = Gains.model_fields.keys() - {*used_gains("zem-zev", pilot.nominal), *OBSERVERS}
    idle = dict.fromkeys(unused, 0.123)
    changed = replace(pilot, gains=pilot.gains.model_copy(update=idle))
    reading = lowgate.Reading(state_of((-300, 90, 20), (15, -6, 1), fuel=500))
    memory = np.ones((pilot.signature.memory_size, 1), np.float32)
    np.testing.assert_equal(
        *jax.device_get([p.decide(reading, memory, None) for p in (pilot, changed)])
    )


def test_the_autopilot_learns_the_true_thrust():
    flown = scenario_of(
        "mars", {"vehicle.main_engine.thrust": 4400, "vehicle.dry_mass": 1500, "force": None}
    )
    campaign = Campaign(flown, classical_pilot("zem-zev", load_scenario("mars"), Gains()), 0)
    segments = campaign.segments(campaign.starts(range(8)))
    after_36_seconds = [next(segments) for _ in range(15)][-1]
    np.testing.assert_allclose(after_36_seconds.lanes.memory[1, :8], -0.12, atol=0.03)
