"""The navigation filter against a textbook one, closed forms and χ²."""

import shutil

import jax
import numpy as np
import pytest
from helpers import slow
from scipy import linalg, optimize
from scipy.spatial.transform import Rotation
from test_c_export import OTHER, library, written

import lowgate
from lowgate import InputError
from lowgate.evaluation.navigation import analyze_navigation, compute_nees
from lowgate.evaluation.records import fly_records
from lowgate.interop.c.experience import first_readings
from lowgate.navigation.beams import beam_directions, range_to_ground
from lowgate.navigation.kalman import Measurement, update_factor
from lowgate.navigation.navigator import Sensed
from lowgate.physics.dynamics import State
from lowgate.physics.vectors import Vector
from lowgate.physics.world import World
from lowgate.pilots.compiled import CompiledPilot
from lowgate.pilots.onnx import OnnxPilot
from lowgate.subjects import campaign_of, lander_pilot, scenario_of

STEP, HOVERING = 0.2, [0, 1.62, 0]


def sensed(first, position, velocity, acceleration, beams=()):
    """Of one upright lander, in float64."""
    state = State.from_rows([*np.c_[[*position, *velocity, 1, 0, 0, 0, 0, 0, 0, 0]]])
    return Sensed.from_rows(state, [*np.c_[[0 if first else STEP, *acceleration, *beams]]])


def to_covariance(factor):
    """Return P as [batch, states, states], in float64."""
    upper = np.asarray(factor, float).T
    return upper @ upper.mT


def test_on_a_linear_case_it_is_the_textbook_filter():
    sensors = {
        "noise": {"position": 2, "velocity": 0.3},
        "accelerometer": {"noise": 0.5, "bias": 0.1},
    }
    navigation = {"initial_error": {"position": [5, 20, 5], "velocity": 1}, "gate": 100}
    navigator = scenario_of("6dof", {"sensors": sensors, "navigation": navigation}).navigator()
    rng, kept, eye = np.random.default_rng(0), navigator.at_rest(np.zeros(1)), np.eye(3)

    lever, shaken = (STEP + 0.02) / 2, 0.5**2 * 0.02 * STEP
    moves = np.kron([[1, STEP, -STEP * lever], [0, 1, -STEP], [0, 0, 1]], eye)
    drives, reads = np.kron([[STEP * lever], [STEP], [0]], eye), np.eye(6, 9)
    process, noise = (
        np.kron(np.diag([shaken * STEP**2 / 3, shaken, 0]), eye),
        np.kron(np.diag([4, 0.09]), eye),
    )
    mean = np.array([10.0, 100, -5, 1, -2, 0, 0, 0, 0])
    covariance = np.diag([25, 400, 25, 1, 1, 1, 0.01, 0.01, 0.01])
    kept, _ = navigator.cycle(kept, sensed(True, mean[:3], mean[3:6], HOVERING))
    for _ in range(40):
        felt, fix = rng.normal(HOVERING, 1), rng.normal(mean[:6], [2] * 3 + [0.3] * 3)
        mean = moves @ mean + drives @ (felt - HOVERING)
        covariance = moves @ covariance @ moves.T + process
        gain = covariance @ reads.T @ np.linalg.inv(reads @ covariance @ reads.T + noise)
        mean, covariance = (
            mean + gain @ (fix - reads @ mean),
            covariance - gain @ reads @ covariance,
        )
        kept, _ = navigator.cycle(kept, sensed(False, fix[:3], fix[3:], felt))
    np.testing.assert_allclose(np.ravel(kept.mean), mean, atol=1e-4)
    np.testing.assert_allclose(to_covariance(kept.factor)[0], covariance, rtol=1e-3, atol=1e-7)


def test_noise_that_readings_share_with_the_state_is_weighed_as_one_joint_gaussian():
    rng = np.random.default_rng(1)
    own, shaken, reads, shared = (
        rng.normal(size=shape) for shape in ((4, 4), (4, 3), (5, 4), (5, 3))
    )
    prior, residuals = own @ own.T + shaken @ shaken.T, rng.normal(size=5)
    measurements = [
        Measurement(np.r_[residual], dict(enumerate(row)), 0.5, np.r_[True], Vector(*common))
        for residual, row, common in zip(residuals, reads, shared, strict=True)
    ]
    joint = np.block([[np.eye(3), np.zeros((3, 4))], [shaken, own]])
    found = update_factor(linalg.rq(joint)[0].T[..., None], measurements, 100, 3)
    of_readings = np.hstack([reads @ own, reads @ shaken + shared])
    cross = np.hstack([own, shaken]) @ of_readings.T
    gain = linalg.solve(of_readings @ of_readings.T + 0.5 * np.eye(5), cross.T).T
    np.testing.assert_allclose(found.correction[:, 0], gain @ residuals, atol=1e-6)
    np.testing.assert_allclose(to_covariance(found.factor)[0], prior - gain @ cross.T, atol=1e-6)


def test_nees_matches_linear_solve():
    rng = np.random.default_rng(0)
    factor = np.triu(rng.normal(size=(9, 9))).T[..., None]
    errors = rng.normal(size=6)
    expected = errors @ linalg.solve(to_covariance(factor)[0, :6, :6], errors)
    assert compute_nees([*errors[:, None]], factor) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("attitude_noise_deg", [0.05, slow(0), slow(3)])
def test_exact_beams_keep_covariance_positive_definite_in_float32(attitude_noise_deg):
    exact = {"range_noise": 0, "range_share": 0, "rate_noise": 0}
    changes = {"sensors.beams": exact, "sensors.noise.attitude_deg": attitude_noise_deg}
    navigator = scenario_of("apollo-nav", changes).navigator()
    rng, flight_count = np.random.default_rng(0), 16
    ones = np.ones(flight_count, np.float32)
    filter_state, cycle = navigator.at_rest(0 * ones), jax.jit(navigator.cycle)
    for index in range(300):
        height = 300 - 2 * STEP * index
        noise = rng.normal(0, np.radians(attitude_noise_deg), (flight_count, 3))
        attitude = np.float32(Rotation.from_rotvec(noise).as_quat(scalar_first=True).T)
        rows = np.float32(np.outer([-600, 320, 0, 0, -2, 0, 0, 0, 0, 0, 0, 0, 0, 0], ones))
        rows[6:10] = attitude
        cosine = np.cos(np.radians(22.5))
        rates = -2 * cosine + 1e-6 * rng.normal(size=3)  # a reading that repeats is stale
        sensors = [STEP * (index > 0), *HOVERING, *[height / cosine] * 3, *rates]
        measured = Sensed.from_rows(
            State.from_rows([*rows]), [*np.float32(np.outer(sensors, ones))]
        )
        filter_state, estimate = cycle(filter_state, measured)
        assert filter_state.factor.dtype == np.float32
        np.linalg.cholesky(to_covariance(filter_state.factor))
    np.testing.assert_allclose(estimate.velocity.y, -2, atol=0.05)


@pytest.mark.parametrize("x", [-3000, -120, -45, 0])
def test_a_beam_meets_the_real_ground(x):
    world, position = World(1.62, Vector(0.08, 0.0, -0.05), 50.0), Vector(*np.array([x, 90.0, 10]))
    for beam in beam_directions(3, 40.0):
        assert np.degrees(np.arccos(-beam.y)) == pytest.approx(40)
        true = optimize.brentq(
            lambda t, b=beam: world.surface_under(position + b * t).altitude, 0, 500
        )
        assert range_to_ground(world, position, beam) == pytest.approx(true, abs=0.01)


def heights_by_beams(heights, spoil=lambda cycle, ranges: ranges):
    """The estimates of a hovering lander's filter, over ground that is so far below it."""
    navigator, rng = scenario_of("apollo-nav").navigator(), np.random.default_rng(2)
    kept, found = navigator.at_rest(np.zeros(1)), []
    for cycle, height in enumerate(heights):
        ranges = spoil(cycle, rng.normal(height / np.cos(np.radians(22.5)), 0.5, 3))
        beams = [*ranges, *rng.normal(0, 0.03, 3)]
        kept, estimate = navigator.cycle(
            kept, sensed(not cycle, [-5000, 380, 0], [0] * 3, HOVERING, beams)
        )
        found.append(estimate.position.y.item())
    return np.array(found)


def test_it_gates_wild_and_frozen_readings_and_follows_a_real_jump():
    def spoil(cycle, ranges):
        if 10 < cycle < 25:  # all beams are wild, each time differently
            return (
                ranges
                + np.random.default_rng(cycle).choice([-200, 150, 450], 3) * (-1) ** cycle / 2
            )
        return (
            np.array([900.0] * 3)
            if 30 < cycle < 45
            else ranges + np.array([0, 200 * (cycle > 5), 0])
        )

    assert heights_by_beams([300] * 50, spoil)[3:] == pytest.approx(300, abs=2)
    over_a_rim = heights_by_beams([300] * 10 + [3300] * 15)
    assert over_a_rim[3:15] == pytest.approx(300, abs=2)
    assert over_a_rim[18:] == pytest.approx(3300, abs=10)
    # So does a filter that began by believing a wild reading.
    assert heights_by_beams([550] * 2 + [300] * 15)[-1] == pytest.approx(300, abs=2)


@pytest.mark.slow
def test_it_is_consistent_over_a_campaign_unless_its_sensors_are_worse_than_it_is_told():
    def test(changes):
        scenario = scenario_of("apollo-nav", changes)
        return analyze_navigation(fly_records(campaign_of("apollo-nav", scenario, None, 3), 1000))

    nominal = test({})
    assert nominal.consistent
    assert nominal.nees_mean == pytest.approx(6, abs=0.3)
    assert nominal.errors["position.y"] < 0.2
    worse = test({"navigation.initial_error.position.x": 6})
    assert not worse.consistent
    assert worse.nees > 7


@pytest.mark.parametrize(
    ("scenario", "changes", "complaint"),
    [
        ("apollo", {"sensors.beams.count": 3}, "sensors.beams: only a filter reads"),
        ("apollo", {"navigation.uses": ["beams"]}, "navigation.uses"),
        ("apollo-nav", {"sensors.noise.velocity": 0.1}, "sensors.noise.velocity: has no effect"),
    ],
)
def test_a_sensor_that_nothing_reads_is_refused(scenario, changes, complaint):
    with pytest.raises(InputError, match=complaint):
        scenario_of(scenario, changes)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.slow
def test_the_filter_exports_with_its_pilot(tmp_path, monkeypatch):
    pilot, scenario = lander_pilot("apollo-nav", "apollo-nav"), scenario_of("apollo-nav")
    code = written(pilot, scenario, tmp_path, monkeypatch, **OTHER)
    assert library(code).Lm_self_test() == 0
    readings, decide = list(first_readings(pilot, scenario, 12)), jax.jit(pilot.decide)
    for exported in (
        CompiledPilot(code),
        OnnxPilot(lowgate.export("apollo-nav", tmp_path / "p.onnx")),
    ):
        own, kept = (
            np.zeros((each.signature.memory_size, 1), np.float32) for each in (pilot, exported)
        )
        for reading in readings:
            expected, own = decide(reading, own, None)
            blind = reading._replace(estimate=jax.tree.map(np.zeros_like, reading.estimate))
            command, kept = exported.decide(blind, kept, None)
            np.testing.assert_allclose(command, expected, atol=2e-3)
        with pytest.raises(InputError, match="3 beams"):
            exported.decide(reading._replace(sensed=None), kept, None)
    with pytest.raises(InputError, match="holds its own filter"):
        lowgate.evaluate("apollo-nav", exported, overrides={"disturbances.sensor_noise": 0.1})


@pytest.mark.slow
def test_exact_beams_land_with_finite_nees():
    exact = {"range_noise": 0, "range_share": 0, "rate_noise": 0}
    scenario = scenario_of("apollo-nav", {"sensors.beams": exact})
    records = fly_records(campaign_of("apollo-nav", scenario, None, 3), 200)
    assert (records["outcome"] == "touchdown").mean() > 0.97
    assert np.isfinite(records["navigation.nees_mean"]).all()
