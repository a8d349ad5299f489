"""What a verdict or an interval covers: its starts, its faults and its software."""

import html
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import set_flags
from scipy import stats

import lowgate
from lowgate.cli.verdicts import describe_verdict
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.resilience import CurvePoint, Loss, apply_nominal_verdict, tolerance
from lowgate.evaluation.verification import Criterion, planned_flights
from lowgate.versions import get_versions
from lowgate.views.wording import tolerance_text

REQUIREMENT = {"requirements.success_rate": 0.9}
NOMINAL_ONLY = {"resilience_flights": 0, "search_flights": 0}


def write_start_file(directory, landing_count, crash_count=0):
    """Return the overrides for a noise-free file of starts."""
    rows = [f"{x},148,2,18,-5,0" for x in np.linspace(-740, -660, landing_count)]
    rows += [f"{x},20,0,18,-60,0" for x in np.linspace(-740, -660, crash_count)]
    header = ",".join(f"start.{name}.{axis}" for name in ("position", "velocity") for axis in "xyz")
    (path := directory / "starts.csv").write_text("\n".join([header, *rows]))
    return {"start.file": str(path)}


def create_fault_overrides(onset):
    return {"faults": [{"part": "engine", "mode": "weakens", "to": 0.99, "at": onset}]}


def test_noise_free_file_is_scored_exactly_and_repeats_do_not_count(cli, tmp_path):
    overrides = write_start_file(tmp_path, 6, 1)
    evaluation = lowgate.evaluate("3dof-v2", episodes=100, overrides=overrides)
    assert (evaluation.success_rate, evaluation.success_interval) == (6 / 7, (6 / 7, 6 / 7))
    assert (evaluation.start_rows, evaluation.distinct_starts) == (7, 7)
    output = cli("evaluate", "3dof-v2", "--episodes", 100, *set_flags(overrides))[1]
    assert "covers the 7 starts of start.file alone; 7 distinct starts flown" in output

    verdict = lowgate.verify("3dof-v2", overrides=overrides | REQUIREMENT)
    assert (verdict.met, verdict.episodes, verdict.requirements[0].bound) == (False, 7, 6 / 7)

    estimate = lowgate.evaluate_rare("3dof-v2", overrides=overrides)
    assert (estimate.episodes, estimate.method) == (7, "enumeration")
    assert estimate.failure_interval == pytest.approx((1 / 7, 1 / 7))
    assert estimate.examples[0].inputs["start.velocity.y"] == -60


def test_mass_column_is_part_of_the_row_and_not_a_random_draw(tmp_path):
    rows = [f"-700,150,0,18,-5,0,{mass}" for mass in (2990, 3010, 3010, 30_000)]
    header = ",".join(f"{name}.{axis}" for name in ("position", "velocity") for axis in "xyz")
    (path := tmp_path / "masses.csv").write_text("\n".join([f"{header},dry_mass", *rows]))
    evaluation = lowgate.evaluate("3dof-v2", episodes=9, overrides={"start.file": str(path)})
    assert (evaluation.success_interval, evaluation.distinct_starts) == ((0.75, 0.75), 3)


def test_file_with_a_random_draw_keeps_its_binomial_interval(tmp_path):
    overrides = write_start_file(tmp_path, 4) | create_fault_overrides([0, 1])
    evaluation = lowgate.evaluate("3dof-v2", episodes=100, overrides=overrides)
    assert (evaluation.exhaustive, evaluation.distinct_starts) == (False, 4)
    assert evaluation.success_interval == pytest.approx((0.025 ** (1 / 100), 1))


def test_verdict_counts_the_rows_that_were_flown(tmp_path):
    verdict = lowgate.verify("3dof-v2", overrides=write_start_file(tmp_path, 900) | REQUIREMENT)
    flight_count = Criterion(0.1, 0.95).planned_flights()
    assert (verdict.start_rows, verdict.distinct_starts) == (900, flight_count)
    assert f"{flight_count} distinct starts flown, as a random sample" in describe_verdict(verdict)


def test_only_flights_that_reach_the_onset_count():
    overrides = REQUIREMENT | create_fault_overrides([0, 89])
    analysis = lowgate.analyze("3dof-v2", episodes=200, overrides=overrides | NOMINAL_ONLY)
    met_count = (analysis.records["faults.0.at"] < analysis.records["seconds"] - 0.01).sum()
    verdict, (fault,) = analysis.verdict, analysis.verdict.faults
    assert 0 < met_count < 200
    assert (fault.drawn, fault.met, verdict.requirements[0].episodes) == (200, met_count, met_count)
    assert analysis.faults[0].overall.episodes == met_count
    assert f"met by {met_count} of the 200 flights" in describe_verdict(verdict)


def test_fault_after_every_landing_is_not_shown(cli):
    overrides = REQUIREMENT | create_fault_overrides(89)
    status, output, _ = cli("verify", "3dof-v2", *set_flags(overrides))
    assert (status, "PASS" in output, "It never occurred" in output) == (1, False, True)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"record": "fuel_used", "percentile": 90, "at_most": 50}, "burns no fuel"),
        ({"record": "final.fuel", "percentile": 10, "at_least": -1}, "burns no fuel"),
        ({"record": "peak_spin_deg", "percentile": 90, "at_most": 5}, "never turns"),
        ({"record": "start.attitude_deg.x", "percentile": 90, "at_most": 5}, "the same in every"),
        ({"record": "distance", "percentile": 10, "at_least": 0}, "never negative"),
    ],
)
def test_requirement_that_cannot_fail_is_refused(limit, cause):
    with pytest.raises(lowgate.InputError, match=rf"requirements\.percentiles\.0: .*{cause}"):
        lowgate.verify("3dof-v2", overrides={"requirements.percentiles": [limit]})


@pytest.mark.parametrize("shares", [[0.01] * 4, [0.003, 0.004, 0.5], [0.05] * 33])
def test_planned_flights_give_the_whole_verdict_its_power(shares):
    criteria = [Criterion(share, 0.95) for share in shares]
    flights = planned_flights(criteria)
    power = math.prod(
        stats.binom.cdf(criterion.allowed_breaches(flights), flights, criterion.allowed_share / 2)
        for criterion in criteria
    )
    assert 0.9 <= power < 0.92


def test_resilience_follows_the_verdict_and_needs_enough_flights():
    passed = lowgate.verify("3dof-v2", overrides=REQUIREMENT)
    states = {0.8: False, 0.9: None, 1: True, 1.1: True, 1.2: None}
    curves = {"thrust": [CurvePoint(value, 9, 1, (0, 1), meets) for value, meets in states.items()]}
    result = tolerance("thrust", apply_nominal_verdict(curves, passed)["thrust"])
    assert (result.below, result.above) == (Loss(1, 0.8), Loss(1.1, None))
    assert tolerance_text("thrust", result).endswith("over 1.1, too few flights to tell")
    result = tolerance(
        "thrust", apply_nominal_verdict(curves, replace(passed, met=False))["thrust"]
    )
    assert tolerance_text("thrust", result) == "not shown even without it; lost at 0.8"


def test_verdict_names_simulated_software_and_versions(monkeypatch):
    monkeypatch.setattr(Campaign, "simulated_software", ("site selection",))
    verdict = lowgate.verify("3dof-v2", overrides=REQUIREMENT)
    data, text = verdict.to_data(), describe_verdict(verdict)
    assert (data["simulated_software"], data["versions"]) == (["site selection"], get_versions())
    assert "not in the pilot's file: site selection" in text
    assert f"jax {get_versions()['jax']}" in text


def test_json_holds_null_for_a_number_that_is_not_finite(cli, monkeypatch):
    evaluation = lowgate.Evaluation(1, math.nan, (0, math.inf), {}, -math.inf, None, 0, False, 0)
    monkeypatch.setattr(lowgate, "evaluate", lambda *_, **__: evaluation, raising=False)
    data = json.loads(cli("evaluate", "3dof-v2", "--json")[1], parse_constant=pytest.fail)
    assert (data["success_rate"], data["success_interval"]) == (None, [0, None])


@pytest.mark.slow
def test_report_states_its_scope_and_keeps_nothing_on_too_few_flights(tmp_path):
    overrides = write_start_file(tmp_path, 5) | create_fault_overrides([0, 89])
    overrides |= {"requirements.success_rate": 0.999, "resilience_flights": 8, "search_flights": 0}
    path = lowgate.report("3dof-v2", tmp_path / "a.html", episodes=40, overrides=overrides)
    page = html.unescape(path.read_text("utf-8"))
    assert "The verdict covers the 5 starts of start.file alone" in page
    assert "of the 40 flights that drew it" in page
    assert "not shown even without it" in page
    assert ("kept at" in page, "kept throughout" in page) == (False, False)
