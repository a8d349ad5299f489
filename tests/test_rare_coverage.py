"""`--rare` on discrete draws, files of starts, and failures that no margin warns of."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import lowgate
from lowgate.evaluation.intervals import compute_weighted_interval
from lowgate.evaluation.rare.strata import Strata
from lowgate.evaluation.rare.trials import DiscreteInput
from lowgate.evaluation.records import inputs_of
from lowgate.evaluation.sensitivity import extract_independent_inputs, failure_shares
from lowgate.scenarios.dispersions import draw_names, draws_at
from lowgate.scenarios.starts import Starts
from lowgate.subjects import scenario_of


@pytest.mark.parametrize(
    "problem",
    ["rare_fault", "fault_unit", "fault_onset", "cliff", "cliff_and_plane", "silent_noise"],
)
def test_interval_covers_failures_without_a_margin(problem, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    benchmark = importlib.import_module("rare_events")
    covered, _, upper_ratio = benchmark.measure_coverage(
        getattr(benchmark, problem), 3e-4, 20, 5000
    )
    assert covered >= 18
    assert upper_ratio < 10


def test_weighted_interval_with_equal_weights_is_the_exact_poisson_interval():
    assert compute_weighted_interval(10e-6, 10e-12, 1e-6) == pytest.approx(
        (4.795e-6, 18.39e-6), rel=2e-3
    )
    assert compute_weighted_interval(0, 0, 1e-6) == pytest.approx((0, 3.689e-6), rel=1e-3)


def test_stratum_limit_keeps_a_stratum_for_each_rare_mode():
    choices = [DiscreteInput.from_odds(row, [1] * 8) for row in range(4)]
    faults = [DiscreteInput.from_odds(row, [1e6, 1]) for row in range(4, 20)]
    strata = Strata.from_inputs(choices + faults, 50)
    assert (len(strata.probabilities), strata.is_complete) == (50, False)
    assert strata.probabilities.sum() == pytest.approx(1)
    assert (strata.lower[4:] > 0).any(1).all()


def test_rare_fault_gets_its_odds_and_the_whole_share():
    fault = {"one_of": [{"odds": 999_998}, {"part": "engine", "mode": "dies", "odds": 2}]}
    estimate = lowgate.evaluate_rare("3dof-v2", episodes=5000, overrides={"faults": [fault]})
    assert estimate.failure_rate == pytest.approx(2e-6)
    assert 1.5e-6 < estimate.failure_interval[0] < 2e-6 < estimate.failure_interval[1]
    assert estimate.drivers == {"faults.0.mode": 1}
    assert estimate.examples[0].inputs["faults.0.mode"] == 1


def test_unit_and_strength_take_no_share_from_the_mode():
    scenario, rng = scenario_of("apollo-faults"), np.random.default_rng(1)
    draws = draws_at(scenario, rng.random((len(draw_names(scenario)), 8000)))
    records = inputs_of(scenario, Starts(None, np.zeros((12, 8000)), draws, None))
    inputs = extract_independent_inputs(scenario, records)

    def compute_shares(failed):
        return failure_shares(
            inputs, {name: row[failed] for name, row in inputs.items()}, failed.sum()
        )

    for mode in (2, 3):
        assert compute_shares(records["faults.0.mode"] == mode) == {"faults.0.mode": 1}
    one_jet = (records["faults.0.mode"] == 2) & (records["faults.0.unit"] == 5)
    assert list(compute_shares(one_jet)) == ["faults.0.unit", "faults.0.mode"]
