"""`check` under the worst draws, and its agreement with the training's diagnosis."""

import math

import pytest

import lowgate
from lowgate import Evaluation, InputError
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.loading import STARTER, load_scenario
from lowgate.scenarios.outcomes import Outcome
from lowgate.scenarios.worst_draws import compute_thrust_margin, find_worst_draw
from lowgate.training.diagnosis import diagnose

THRUST = "vehicle.main_engine.thrust"


def list_hopeless_findings(subject, overrides):
    return [finding for finding in lowgate.check(subject, overrides=overrides) if finding.hopeless]


@pytest.mark.parametrize(
    ("subject", "dispersion", "topic"),
    [
        ("3dof-v3", {"key": "gravity", "one_of": [1.62, 9.81]}, "thrust"),
        ("6dof", {"key": THRUST, "range": [9000, 55000]}, "thrust"),
        ("6dof", {"key": THRUST, "sigma": 15000, "truncate": 3}, "thrust"),
        ("6dof", {"key": "vehicle.fuel", "spread": 0.8}, "delta-v"),
        ("6dof", {"key": "vehicle.main_engine.fuel_rate", "one_of": [300, 900]}, "delta-v"),
        (STARTER, {"key": "vehicle.centre_of_mass.z", "range": [-0.1, 0]}, "control authority"),
    ],
)
def test_check_refuses_a_hopeless_draw_and_names_its_key(subject, dispersion, topic):
    (finding,) = list_hopeless_findings(subject, {"dispersions": [dispersion]})
    assert finding.topic == topic
    assert f"{dispersion['key']} = " in finding.text


def test_check_applies_disturbances():
    (finding,) = list_hopeless_findings("6dof", {"disturbances.thrust": 0.7})
    assert (finding.topic, f"{THRUST} = 16500" in finding.text) == ("thrust", True)


def test_check_ignores_a_gaussian_tail_that_no_campaign_samples():
    assert list_hopeless_findings("6dof", {THRUST: 55000 - 6.5 * 6000})
    assert not list_hopeless_findings("6dof", {"dispersions": [{"key": THRUST, "sigma": 6000}]})


def test_gaussians_share_a_joint_distance_of_three_sigma():
    dispersions = [{"key": THRUST, "sigma": 550}, {"key": "vehicle.dry_mass", "sigma": 150}]
    scenario = with_overrides(load_scenario("6dof"), {"dispersions": dispersions})
    vehicle = find_worst_draw(scenario, compute_thrust_margin).scenario.vehicle
    z_scores = (vehicle.main_engine.thrust - 55000) / 550, (vehicle.dry_mass - 7000) / 150
    assert z_scores == pytest.approx((-3 / math.sqrt(2), 3 / math.sqrt(2)), rel=0.05)


@pytest.mark.parametrize(
    ("overrides", "failure", "expected_key"),
    [
        ({THRUST: 25000}, "ground_crash", THRUST),
        ({THRUST: 29000}, "out_of_fuel", THRUST),
        ({"vehicle.fuel": 2000}, "ground_crash", "vehicle.fuel"),
        ({"vehicle.rcs.torque": 100}, "ground_crash", "vehicle.rcs"),
    ],
)
def test_check_and_diagnosis_name_the_same_key(overrides, failure, expected_key):
    findings = lowgate.check("6dof", overrides=overrides)
    (cause,) = (finding for finding in findings if finding.hopeless or finding.marginal)
    outcomes = {outcome.label: 0 for outcome in Outcome} | {failure: 10}
    evaluation = Evaluation(10, 0, (0, 1), outcomes, None, None, 0, False, 0)
    diagnosis = diagnose([{"Outcomes/touchdown": 0}] * 10, evaluation, findings)
    assert cause.text in diagnosis
    named_keys = [key for key in (THRUST, "vehicle.fuel", "vehicle.rcs") if key in diagnosis]
    assert named_keys == [expected_key]


@pytest.mark.parametrize(
    ("gravity", "radius"), [(1.62, 1737.4), (0.113, 252.1), (0.00162, 1_737_400)]
)
def test_radius_or_gravity_in_kilometres_is_refused(gravity, radius):
    with pytest.raises(InputError, match=r"body\.radius: .* density"):
        with_overrides(load_scenario("6dof"), {"gravity": gravity, "body.radius": radius})


@pytest.mark.parametrize(
    ("gravity", "radius"), [(8e-5, 245), (0.0057, 11_100), (9.81, 6_371_000)], ids=str
)
def test_bennu_phobos_and_earth_are_accepted(gravity, radius):
    scenario = with_overrides(load_scenario("6dof"), {"gravity": gravity, "body.radius": radius})
    assert scenario.body.radius == radius
