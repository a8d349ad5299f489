"""The braking law's reserve for the worst draws, and the settings that a run stores for it."""

import pytest

import lowgate
from lowgate import InputError
from lowgate.control.braking import braking_phase
from lowgate.control.braking_plan import ERROR_TOLERANCE, plan_braking
from lowgate.control.braking_prediction import list_worst_cases, predict_hand_over
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.loading import load_scenario
from lowgate.subjects import design_of
from lowgate.training.recipe_files import load_recipe
from lowgate.training.request import Request

# A continuously throttled engine of 1.15 times the weight, which the defaults saturate.
WEAK_ENGINE = {
    "vehicle.main_engine": {"thrust": 28_300, "throttle": [0.2, 1], "full_throttle": False},
    "start.position": {"x": [-781_000, -779_000], "y": [24_000, 24_500]},
    "disturbances.thrust": 0.025,
    "limits.ticks": 70_000,
}
CERES = """
gravity: 0.284
body: {radius: 469700}
vehicle:
  side: 1.5
  dry_mass: 400
  fuel: 130
  main_engine: {thrust: 400, specific_impulse: 225, throttle: [0.1, 1]}
  rcs: {torque: 15, shortest_pulse: 0.02}
start:
  position: {x: [-121000, -119000], y: [8000, 8300], z: [-200, 200]}
  velocity: {x: [364, 366], y: [-0.5, 0.5]}
  attitude_deg: {z: [85, 95]}
target: {radius: 15}
touchdown: {horizontal_speed: 0.5, vertical_speed: 1, tilt_deg: 8}
limits: {ticks: 70000}
disturbances: {dry_mass: 0.03, thrust: 0.06}
"""


def compute_worst_error(scenario, settings):
    law = braking_phase(scenario, 1, settings)
    return predict_hand_over(law, list_worst_cases(scenario)).compute_error(law.gate).max()


def test_apollo_keeps_the_default_settings():
    assert Request("apollo-pdi").resolve().recipe.braking is None


def test_plan_reaches_high_gate_where_the_defaults_overshoot():
    scenario = with_overrides(load_scenario("apollo-pdi"), WEAK_ENGINE)
    assert compute_worst_error(scenario, None) > 10
    assert compute_worst_error(scenario, plan_braking(scenario)) <= ERROR_TOLERANCE


def test_a_start_further_out_makes_up_for_a_weaker_engine():
    near, far = (
        with_overrides(
            load_scenario("apollo-pdi"), {"disturbances.thrust": 0.08, "start.position.x": x}
        )
        for x in (-460_000, -540_000)
    )
    assert compute_worst_error(near, plan_braking(near)) > 10
    assert compute_worst_error(far, None) > 10  # the defaults coast through the extra range
    assert compute_worst_error(far, plan_braking(far)) < 2


def test_a_new_run_stores_its_plan_and_an_earlier_run_resumes_without_one():
    request = Request("apollo-pdi", "default", overrides=WEAK_ENGINE)
    manifest = request.resolve()
    assert manifest.design.braking.settings == plan_braking(manifest.scenario)
    recipe = manifest.recipe.model_copy(update={"braking": None})
    assert request.difference(manifest.model_copy(update={"recipe": recipe})) is None


def test_braking_settings_are_refused_without_a_start_from_orbit():
    with pytest.raises(InputError, match="braking: has no effect"):
        Request("apollo", overrides={"braking.speed_gain": 0.1}).resolve()


@pytest.mark.slow
def test_a_law_lands_on_ceres_with_a_widely_dispersed_engine(tmp_path):
    (path := tmp_path / "ceres.yaml").write_text(CERES)
    assert compute_worst_error(load_scenario(path), None) > 10
    assert lowgate.evaluate(path, "zem-zev", episodes=96).success_rate > 0.98


@pytest.mark.parametrize("recipe", ["default", "adaptive"])
@pytest.mark.parametrize(("min_throttle", "expected_fraction"), [(0.1, 0.1), (0.3, 0.5)])
def test_lander_too_light_to_hover_trains_on_heavier_flights(
    recipe, min_throttle, expected_fraction
):
    engine = {"throttle": [min_throttle, 0.6], "can_stop": False}
    scenario = design_of("apollo-pdi", {"vehicle.main_engine": engine}, "")
    assert load_recipe(recipe, scenario).recipe.strategies.vary_fuel.share == expected_fraction
