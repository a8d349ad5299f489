"""Whole trainings land, and one that does not says why."""

import pytest

import lowgate
from lowgate import Evaluation
from lowgate.optimal.finding import BRAKING, Finding
from lowgate.scenarios.loading import STARTER
from lowgate.scenarios.outcomes import Outcome
from lowgate.training.diagnosis import REWARD, diagnose


@pytest.mark.slow
def test_the_general_recipe_lands_the_starter_file_whatever_its_tank_holds(tmp_path):
    result = lowgate.train(STARTER, "quick", results_dir=tmp_path, episodes=2000)
    assert (result.evaluation.success_rate > 0.97, result.diagnosis) == (True, None)
    for change in ({"vehicle.fuel": 81}, {"disturbances.fuel_gauge": -0.1}):
        assert lowgate.evaluate(result.folder, episodes=500, overrides=change).success_rate > 0.97


@pytest.mark.slow
def test_learning_saves_fuel_over_the_reference_law_inside_the_envelope(tmp_path):
    untrained, trained = (
        lowgate.train(
            STARTER, "quick", results_dir=tmp_path, force=True, overrides=changes, episodes=2000
        ).evaluation
        for changes in ({"steps": 1, "ppo.learning_rate": 0}, {})
    )
    assert trained.fuel_used_mean < 0.9 * untrained.fuel_used_mean
    assert trained.outcomes["envelope_exceeded"] < 10


@pytest.mark.slow
def test_quick_lands_6dof_on_seeds_that_would_else_learn_to_spin(tmp_path):
    for seed in (5, 10):
        result = lowgate.train("6dof", "quick", results_dir=tmp_path, seed=seed, force=True)
        assert result.evaluation.success_rate > 0.95


@pytest.mark.parametrize(
    ("clean", "dirty", "failure", "cause"),
    [
        ([], 0, "ground_crash", "had time to end"),
        ([0.1] * 10, 0.8, "out_of_fuel", "overdrawn"),
        ([0.9] * 10, 0, "timeout", "random actions"),
        ([0.9] * 5 + [0.1] * 5, 0, "target_hit", "decayed"),
        ([0] * 8 + [0.1, 0.2], 0, "target_hit", "still improving"),
        ([0.1] * 10, 0, "timeout", "hovers"),
        ([0.1] * 10, 0, "target_hit", "outside the touchdown limits"),
        ([1] * 10, 0, "rock_strike", "add a lidar"),
    ],
)
def test_a_poor_ending_gets_its_likeliest_cause(clean, dirty, failure, cause):
    rows = [{"Outcomes/touchdown": each, "Outcomes/dirty_touchdown": dirty} for each in clean]
    outcomes = {each.label: 0 for each in Outcome} | {"touchdown": 1, failure: 9}
    text = diagnose(rows, Evaluation(10, 0.1, (0, 1), outcomes, 1, 1, 0, False, 0))
    assert (cause in text, failure in text) == (True, True)


def test_a_pilot_that_lands_only_from_high_gate_is_told_of_the_braking():
    outcomes = {each.label: 0 for each in Outcome} | {"touchdown": 6, "envelope_exceeded": 4}
    closing = Evaluation(10, 0.6, (0, 1), outcomes, 1, 1, 0, False, 0)
    rows = [{"Outcomes/touchdown": 0.99}] * 10
    assert "braking before it" in diagnose(rows, closing, [Finding(BRAKING, False, "reaches it")])
    assert "too near" in diagnose(rows, closing, [Finding(BRAKING, False, "too near", True)])


def test_a_hovering_pilot_is_not_told_to_train_for_longer():
    # Its reward rises only because the weight of fuel is scheduled to fall.
    rows = [{"Outcomes/touchdown": 0, "Outcomes/timeout": 1, REWARD: n - 50} for n in range(10)]
    outcomes = {each.label: 0 for each in Outcome} | {"out_of_fuel": 10}
    assert "hovers" in diagnose(rows, Evaluation(10, 0, (0, 1), outcomes, None, None, 0, False, 0))


@pytest.mark.slow
def test_the_command_says_that_a_training_was_too_short(cli):
    status, output, _ = cli("train", "6dof", "--recipe", "quick", "--set", "steps=4e5")
    assert (status, "raise steps" in output) == (0, True)
