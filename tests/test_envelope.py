"""Flight envelopes and the limits on whole vectors at touchdown."""

import math

import numpy as np
import pytest
from helpers import from_table, state_of
from scipy.spatial.transform import Rotation

import lowgate
from lowgate.evaluation.records import fly_records
from lowgate.evaluation.telemetry import trace
from lowgate.physics.rotations import acute_angle
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.loading import load_scenario
from lowgate.scenarios.outcomes import FLYING, Outcome, judge, margins
from lowgate.subjects import campaign_of, scenario_of

APOLLO, MARS = load_scenario("apollo"), load_scenario("mars")
EXCEEDED, DEGREE = Outcome.ENVELOPE_EXCEEDED, math.pi / 180


def outcome(scenario, **state):
    return judge(scenario, scenario.plant(), state_of(**state), np.ones(1, np.int32)).item()


def independent_margins(table):
    """Apollo's, in float64 and by SciPy's rotations, for states [n, 14]."""
    position, (w, _, y, _), rates = table[:, :3], table[:, 6:10].T, table[:, 10:13]
    up = Rotation.from_quat(table[:, 6:10], scalar_first=True).apply([0, 1, 0])
    tilt = np.degrees(np.arctan2(np.hypot(up[:, 0], up[:, 2]), up[:, 1]))
    outside = np.hypot(position[:, 0], position[:, 2]) - 10
    return {
        "tilt_deg": np.interp(position[:, 1], [15, 150, 1000], [12, 30, 60]) - tilt,
        "spin_deg": 10 - np.degrees(np.linalg.norm(rates, axis=1)),
        "glide_slope_deg": np.degrees(np.arctan2(position[:, 1], np.maximum(outside, 0))) - 8,
        "heading_deg": 30 - abs(np.degrees(2 * np.arctan(y / w))),
    }


def test_the_quick_arctangent_is_exact_in_float32():
    opposite, adjacent = np.float32(10 ** np.random.default_rng(0).uniform(-4, 4, (2, 5000)))
    np.testing.assert_allclose(
        acute_angle(opposite, adjacent), np.arctan2(opposite, adjacent), 1e-6
    )


def test_margins_match_an_independent_calculation():
    rng = np.random.default_rng(0)
    table = rng.normal(0, 0.1, (2000, 14))
    table[:, :3] = rng.choice([-1, 1], (2000, 3)) * 10 ** rng.uniform(0, 3.3, (2000, 3))
    table[:, 1], table[:, 6:10] = abs(table[:, 1]), Rotation.random(2000, rng).as_quat()
    found = margins(APOLLO, from_table(table))
    for key, expected in independent_margins(table).items():
        np.testing.assert_allclose(found[key], expected, atol=2e-3, err_msg=key)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ({"euler": (0, 0, 20.9 * DEGREE)}, {"euler": (0, 0, 21.1 * DEGREE)}),
        ({"euler": (0, 29.9 * DEGREE, 0)}, {"euler": (0, -30.1 * DEGREE, 0)}),
        ({"spin": [5.7 * DEGREE] * 3}, {"spin": [5.8 * DEGREE] * 3}),
        ({"position": (-596, 82.5, 0)}, {"position": (0, 82.5, 598)}),
    ],
)
def test_each_limit_ends_a_flight_just_outside_it(inside, outside):
    halfway = {"position": (0, 82.5, 0), "fuel": 500}
    assert [outcome(APOLLO, **halfway | each) for each in (inside, outside)] == [FLYING, EXCEEDED]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, Outcome.TOUCHDOWN),
        ({"fuel": 79}, EXCEEDED),
        ({"spin": [1.1 * DEGREE] * 3}, Outcome.TOUCHDOWN),
        ({"spin": [1.2 * DEGREE] * 3}, Outcome.TARGET_HIT),
        ({"fuel": 79, "velocity": (0, -4, 0)}, Outcome.TARGET_HIT),
    ],
)
def test_apollos_landing_needs_its_reserve_and_a_small_norm_of_rates(change, expected):
    arrival = {"position": (0, 3.4, 0), "velocity": (0, -1, 0), "fuel": 81}
    assert outcome(APOLLO, **arrival | change) == expected


@pytest.mark.parametrize(
    ("velocity", "lands"),
    [
        ((0, -1.99, 0), True),
        ((0.3, -1.98, 0), False),
        ((0, -1, 0.199), True),
        ((0.15, -1, 0.15), False),
    ],
)
def test_mars_limits_the_whole_speed_and_the_paths_angle(velocity, lands):
    found = outcome(MARS, position=(0, 1.09, 0), velocity=velocity, fuel=100)
    assert (found == Outcome.TOUCHDOWN) == lands


@pytest.mark.slow
def test_a_records_margin_is_the_least_of_every_tick():
    campaign = campaign_of("apollo", APOLLO, None, 3)
    records = fly_records(campaign, 3)
    for number, flight in enumerate(trace(campaign, campaign.starts(range(3)))):
        for key, expected in independent_margins(flight.states.T.astype(float)).items():
            assert records[f"margin.{key}"][number] == pytest.approx(expected.min(), abs=2e-3)
        assert records["margin.fuel_reserve"][number] == pytest.approx(flight.states[13, -1] - 80)


@pytest.mark.slow
def test_an_analysis_names_the_limit_that_was_left():
    changes = {"envelope.spin_deg": 3.6, "resilience_flights": 0, "search_flights": 0}
    found = lowgate.analyze("apollo", episodes=50, overrides=changes)
    count = found.evaluation.outcomes["envelope_exceeded"]
    assert (count > 25, found.failures.left_envelope) == (True, {"spin_deg": count})
    assert found.margins["spin_deg"].least < 0 < found.margins["heading_deg"].least


@pytest.mark.parametrize(
    ("scenario", "change", "cause"),
    [
        ("apollo", "envelope.tilt_deg=20", "envelope.tilt_deg: start.attitude_deg"),
        ("apollo", "envelope.tilt_deg=[[141,40],[156,5],[171,40]]", "start.attitude_deg"),
        ("apollo", "envelope.spin_deg=3", "start.angular_velocity_deg"),
        ("apollo", "envelope.glide_slope_deg=13", "start.position"),
        ("apollo", "envelope.heading_deg=4", "envelope.heading_deg"),
        ("apollo", "touchdown.fuel_reserve=800", "no flight could land"),
        ("apollo", "touchdown.angular_velocity_deg=5", "since touchdown.spin_deg is 2"),
        ("apollo", "envelope.tilt_deg=[15,12]", "pairs of height and limit"),
        ("apollo", "envelope.tilt_deg=[[15,12],[15,30]]", "listed twice"),
        ("3dof-v3", "envelope.heading_deg=30", "never turns"),
        ("mars", "disturbances.steering=0.1", "has neither"),
    ],
)
def test_an_envelope_that_blames_no_pilot_is_refused_with_its_cause(cli, scenario, change, cause):
    status, _, message = cli("evaluate", scenario, "--set", change)
    assert (status, cause in message) == (2, True), message


def test_check_and_bound_use_the_reserve_and_the_envelope():
    def hopeless(scenario, changes):
        return [each.topic for each in lowgate.check(scenario, overrides=changes) if each.hopeless]

    assert hopeless("apollo", {"touchdown.fuel_reserve": 700}) == ["delta-v"]
    upright = {"start.attitude_deg": {}, "envelope.tilt_deg": 0.2}
    assert hopeless("mars", upright) == ["envelope"]
    free, tilted, short = (
        lowgate.bound("mars", episodes=2, overrides={"start.attitude_deg": {}} | changes)
        for changes in ({}, {"envelope.tilt_deg": 15}, {"touchdown.fuel_reserve": 400})
    )
    assert (tilted.fuel > 1.01 * free.fuel).any()
    assert short.statuses["infeasible"] == 2


def test_a_limit_on_the_whole_speed_lifts_the_defaults_on_its_parts():
    limits = with_overrides(APOLLO, {"touchdown": {}, "touchdown.speed": 3}).touchdown
    assert (limits.vertical_speed, limits.horizontal_speed) == (None, None)


def test_without_an_envelope_the_pilot_does_not_spin():
    scenario = scenario_of("mars", {"envelope": None})
    flight, *_ = trace(
        campaign := campaign_of("mars", scenario, None, 0), campaign.starts(range(1))
    )
    assert abs(flight.states[11].sum() * 0.02) < math.pi / 2
