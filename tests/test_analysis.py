"""Records, telemetry, failure analysis, resilience and the worst-case search."""

import csv
import itertools
import json

import numpy as np
import pytest
from helpers import set_flags, state_of
from scipy import stats

import lowgate
from lowgate.evaluation import campaign, lanes
from lowgate.evaluation.campaign import Campaign, Flights
from lowgate.evaluation.failures import Survivable, analyze_failures
from lowgate.evaluation.predictors import find_predictors
from lowgate.evaluation.records import STATE_COLUMNS, fly_records, records_of
from lowgate.evaluation.resilience import resilience_curves, widen_starts
from lowgate.evaluation.scoring import rounded
from lowgate.evaluation.telemetry import trace
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.outcomes import FLYING, judge
from lowgate.scenarios.starts import evaluation_starts, start_state
from lowgate.subjects import campaign_of, policy_of, scenario_of


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def six_dof():
    return Campaign(scenario_of("6dof"), policy_of("6dof"), 0)


@pytest.mark.parametrize("changes", [{}, {"disturbances.sensor_noise": 0.1}])
def test_a_replay_ends_on_the_very_bits_of_its_record(changes, tmp_path, monkeypatch):
    monkeypatch.setattr(campaign, "BLOCK", 700)
    records = tmp_path / "records.csv"
    score = lowgate.evaluate("6dof", episodes=1500, seed=4, records=records, overrides=changes)
    rows = read(records)
    assert [int(row["flight"]) for row in rows] == list(range(1500))
    assert sum(row["outcome"] == "touchdown" for row in rows) == score.outcomes["touchdown"]
    ticks = read(
        lowgate.replay("6dof", tmp_path / "one.csv", seed=4, flight=1234, overrides=changes)
    )
    assert [ticks[-1][name] for name in STATE_COLUMNS] == [
        rows[1234][f"final.{name}"] for name in STATE_COLUMNS
    ]
    assert ticks[0]["position.x"] == rows[1234]["start.position.x"]
    assert float(ticks[-1]["seconds"]) == pytest.approx(float(rows[1234]["seconds"]))


def test_telemetry_obeys_the_physics_and_the_tally_counts_its_commands(six_dof):
    records, (_, flight) = fly_records(six_dof, 2), trace(six_dof, six_dof.starts(range(2)))
    np.testing.assert_allclose(np.diff(flight.states[:3]), flight.states[3:6, 1:] * 0.02, atol=2e-4)
    np.testing.assert_array_equal(np.diff(flight.states[13]), -6 * flight.commands[0, :-1])
    for name, on in (
        ("main_engine", flight.commands[0] > 0),
        ("torque_z_minus", flight.commands[3] < 0),
    ):
        assert records[f"duty.{name}"][1] == pytest.approx(on[:-1].mean())
        assert records[f"switchings.{name}"][1] == np.count_nonzero(np.diff(on[:-1], prepend=False))


def test_a_legal_touchdown_can_hit_the_ground_at_2_06(six_dof):
    flights = six_dof.fly_from(six_dof.starts(range(1)))
    last = Flight(state_of((3, 3.5, 4), (0, -1, 0)), np.array([1]), np.array([0]))
    records = records_of(six_dof.scenario, Flights(flights.starts, last, flights.tally))
    assert (records["impact_speed"][0], records["distance"][0]) == pytest.approx(
        (2.06, 5), abs=1e-3
    )


def test_failures_are_graded_and_traced_to_their_start_value(six_dof):
    records = fly_records(six_dof, 1000)
    low = np.flatnonzero(records["start.position.y"] < 138)
    records["outcome"][:] = "touchdown"
    records["outcome"][low], records["outcome"][low[0]] = "target_hit", "timeout"
    records["speed"][low[1:3]], records["tilt_deg"][low[3:6]] = 4, 12

    found = analyze_failures(six_dof.scenario, records, Survivable())
    assert (found.count, found.catastrophic, found.survivable) == (len(low), 3, len(low) - 3)
    assert found.broken_limits == {"tilt_deg": 3, "too_late": len(low) - 6}
    assert found.last_tick["target_hit"]["speed"].most == 4
    assert analyze_failures(six_dof.scenario, records, Survivable(speed=5)).catastrophic == 1

    best, *rest = found.predictors
    assert (best.name, best.significant, any(each.significant for each in rest)) == (
        "start.position.y",
        True,
        False,
    )
    assert best.failure_rates == pytest.approx([0.5, 0, 0, 0, 0], abs=0.1)
    other = next(each for each in rest if each.name in records)
    expected = stats.ks_2samp(records[other.name][low], records[other.name])
    assert other.unevenness == pytest.approx(expected.statistic, abs=1e-6)


def test_resilience_compiles_once_and_agrees_with_evaluate(six_dof):
    programs = lanes._fly_own_code._cache_size()
    curves = resilience_curves(six_dof, 100)
    assert lanes._fly_own_code._cache_size() <= programs + 1
    rates = {
        name: {point.value: point.success_rate for point in points}
        for name, points in curves.items()
    }
    assert rates["thrust"][1] == rates["command_delay"][0] == 1
    assert rates["thrust"][0.7] < 0.9 > rates["command_delay"][1]
    heavy = lowgate.evaluate("6dof", episodes=100, overrides={"vehicle.dry_mass": 9100})
    assert rates["dry_mass"][1.3] == pytest.approx(heavy.success_rate, abs=0.1)


def test_the_search_finds_what_monte_carlo_misses_and_its_examples_fail_again(cli, tmp_path):
    options = ["--set", "resilience_flights=0", "--set", "search_flights=4000"]
    status, output, _ = cli("analyze", "6dof", "--episodes", 1000, "--json", *options)
    found = json.loads(output)
    assert (status, found["evaluation"]["success_rate"], found["resilience"]) == (0, 1, {})
    assert found["worst_cases"]["failures"] > 20
    worst = found["worst_cases"]["examples"][0]
    assert 135 <= worst["start"]["start.position.y"] <= 165
    last = read(
        lowgate.replay("6dof", tmp_path / "a.csv", flight=worst["flight"], overrides=worst["start"])
    )[-1]
    speed = np.linalg.norm([float(last[f"velocity.{axis}"]) for axis in "xyz"])
    assert speed == pytest.approx(worst["speed"], rel=1e-6)


def test_an_analysis_of_nothing_but_failures_reads_well(cli):
    changes = ["--set", "vehicle.main_engine.thrust=1", "--set", "survivable.speed=99"]
    status, output, _ = cli("analyze", "6dof", "--episodes", 20, *changes)
    assert (status, "Landed 0.0%" in output, "20 catastrophic" in output) == (0, True, True)


def test_no_wider_start_has_failed_already():
    for name in ("3dof-v2", "6dof", "apollo"):
        wide = widen_starts(scenario_of(name), 12)
        starts = evaluation_starts(wide, 0, range(3000))
        flown = disperse(wide, starts.draws)
        ticks = np.zeros(3000, int)
        assert (
            judge(flown, flown.plant(), start_state(flown, starts.values), ticks) == FLYING
        ).all()
        growth = np.ptp(wide.start.position.z) / np.ptp(scenario_of(name).start.position.z)
        assert 1 < growth < 12 if wide.envelope else growth == 12


def test_a_steep_site_buries_no_start():
    steep = scenario_of("apollo", {"dispersions.4.range": [0, 45]})
    starts = evaluation_starts(steep, 0, range(3000))
    flown = disperse(steep, starts.draws)
    assert flown.plant().clearance(start_state(flown, starts.values)).min() > 140.4 - 50 - 5


def test_the_size_of_a_bias_predicts_what_its_sign_cannot():
    apollo = Campaign(scenario_of("apollo"), policy_of("apollo"), 0)
    records = fly_records(apollo, 1000)
    for name, failed in {
        "bias.velocity.horizontal": np.hypot(records["bias.velocity.x"], records["bias.velocity.z"])
        > 2.5,
        "bias.attitude.y": records["bias.attitude.y"] > 1.7,
        "start.position.z.magnitude": abs(records["start.position.z"]) > 28,
    }.items():
        best = find_predictors(apollo.scenario, records, failed)[0]
        assert (best.name, best.significant, best.failure_rates[:4]) == (name, True, [0] * 4)
    assert best.edges == pytest.approx([0, 6, 12, 18, 24, 30], abs=1.5)


@pytest.mark.slow
def test_a_curve_is_refined_where_it_falls_and_covers_the_propellant():
    curves = resilience_curves(campaign_of("mars", scenario_of("mars"), "zem-zev", 0), 100)
    assert {"fuel", "fuel_gauge"} <= curves.keys()
    for a, b in itertools.pairwise(curves["thrust"]):
        assert abs(a.success_rate - b.success_rate) <= 0.25 or b.value - a.value < 0.02
    assert len(curves["thrust"]) > 7
    assert curves["thrust"][0].success_rate < 0.8


@pytest.mark.slow
def test_arrivals_on_a_dry_tank_and_the_figures_that_it_caps_are_named(cli):
    quick = {"resilience_flights": 0, "search_flights": 0}
    tight = quick | {"vehicle.fuel": 275, "vehicle.dry_mass": 7525}
    tight["touchdown.fuel_reserve"] = None
    found = lowgate.analyze("apollo", "zem-zev", episodes=300, overrides=tight)
    landed = found.records["outcome"] == "touchdown"
    # A tick at full thrust burns 0.2955 kg, and each flight's thrust is within 3% of that.
    left = found.records["final.fuel"][landed]
    assert 0 < (left < 0.285).sum() <= found.evaluation.dry_landings <= (left < 0.305).sum()
    assert "percentile_99" in found.capped_by_tank
    output = cli(
        "analyze",
        "apollo",
        "--pilot",
        "zem-zev",
        "--episodes",
        300,
        *set_flags(tight | {"touchdown.fuel_reserve": "null"}),
    )[1]
    assert ("arrived on a dry tank" in output, "the tank caps" in output) == (True, True)
    assert lowgate.analyze("3dof-v3", "zem-zev", episodes=9, overrides=quick).capped_by_tank == []


def test_a_start_that_needs_no_burn_has_no_fuel_ratio():
    near = {"start": {}, "start.position.y": 2.1, "resilience_flights": 0, "search_flights": 0}
    found = lowgate.analyze("3dof-v3", "zem-zev", episodes=2, overrides=near, with_bound=True)
    assert (found.evaluation.success_rate, found.fuel_ratio) == (1, None)
    assert [rounded(mass) for mass in (0.3, 3.514, 5037.6)] == ["0.3", "3.51", "5,038"]
