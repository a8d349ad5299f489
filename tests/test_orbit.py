"""A round body against Kepler, and the bound from orbit against a published optimum."""

import math
import re

import jax.numpy as jnp
import numpy as np
import onnxruntime
import pytest
from helpers import begin, from_table, state_of, to_table

import lowgate
from lowgate.files.yaml import dump
from lowgate.scenarios.schema import Scenario
from lowgate.subjects import lander_pilot

MU, RADIUS = 4.9028e12, 1_737_400.0
PERILUNE, AXIS = RADIUS + 15_000, RADIUS + 57_500  # of a transfer from 100 km
SPEED = math.sqrt(MU * (2 / PERILUNE - 1 / AXIS))
TRANSFER = -300 * math.expm1(-19.4 / (310 * 9.80665))  # kg, to leave the circular orbit
PROBE = {
    "gravity": MU / RADIUS**2,
    "body": {"radius": RADIUS},
    "vehicle": {
        "side": 0.1,
        "dry_mass": 100,
        "fuel": 200 - TRANSFER,
        "main_engine": {"thrust": 0.9 * 300 * MU / RADIUS**2, "specific_impulse": 310},
        "rcs": {"torque": 1},
    },
    "start": {"position": {"x": -900_000, "y": 15_000}, "velocity": {"x": SPEED}},
    "target": {"radius": 400_000},  # their range is free
    "touchdown": {"horizontal_speed": 0.01, "vertical_speed": 0.01},
    "limits": {"ticks": 400_000},
}


@pytest.mark.parametrize("inclination_deg", [0, 10])
def test_a_coasting_orbit_keeps_keplers_period_and_energy(inclination_deg):
    scenario, period = Scenario.from_data(PROBE, "probe"), math.tau * math.sqrt(AXIS**3 / MU)
    east, south = (SPEED * each(math.radians(inclination_deg)) for each in (math.cos, math.sin))
    first = state_of((0, 15_000, 0), (east, 0, south), fuel=200)
    loop, now = begin(scenario, first, round(period / 2 / 0.02))
    for height, turns in ((100_000, 0.5), (15_000, 1)):
        now = loop.step(now, np.zeros((4, 1), np.float32))[0]
        x, y, z, *velocity = to_table(now.flight.state)[0, :6]
        assert (x, y, z) == pytest.approx((turns * math.tau * RADIUS, height, 0), abs=150)
        assert y == pytest.approx(height, abs=5)
        energy = np.square(velocity).sum() / 2 - MU / (RADIUS + y)
        assert energy == pytest.approx(-MU / (2 * AXIS), rel=1e-5)


def test_the_bound_from_orbit_is_ramanan_and_lals_optimum(tmp_path):
    (tmp_path / "probe.yaml").write_bytes(dump(PROBE))
    bound = lowgate.bound(tmp_path / "probe.yaml", episodes=1, throttle=(1, 1))
    assert (TRANSFER + bound.fuel_used_mean) / 300 == pytest.approx(0.4851, rel=0.01)
    assert bound.flight_time_mean == pytest.approx(999.05, rel=0.01)


@pytest.mark.slow
def test_the_packaged_pilot_lands_from_orbit_on_less_than_apollo_11():
    score = lowgate.evaluate("apollo-pdi", episodes=16)
    assert score.success_rate == 1
    assert 1780 < -2955.9 * math.log(1 - score.fuel_used_mean / 15_151) < 1960


def test_a_start_too_near_for_the_braking_law_is_told_how_far_to_move():
    findings = lowgate.check("apollo-pdi", overrides={"start.position.x": -420_000})
    (finding,) = (finding for finding in findings if finding.hopeless)
    assert finding.topic == "braking from orbit"
    advised = float(re.search(r"about (-\d+)", finding.text)[1])
    assert -482_000 < advised < -440_000  # Apollo's own start leaves a little more
    findings = lowgate.check("apollo-pdi", overrides={"start.position.x": advised})
    assert not any(finding.hopeless or finding.marginal for finding in findings)


def test_the_room_for_braking_is_not_judged_where_a_force_model_may_help():
    @lowgate.force_model
    def parachute(state, seconds):
        return state.velocity * -10

    changes = {"start.position.x": -420_000, "models.parachute": {}}
    assert not any(each.hopeless for each in lowgate.check("apollo-pdi", overrides=changes))


def test_an_export_brakes_and_hands_over_like_its_law(tmp_path):
    pilot = lander_pilot("zem-zev", "apollo-pdi")
    session = onnxruntime.InferenceSession(
        lowgate.export("apollo-pdi", tmp_path / "a.onnx", "zem-zev")
    )
    lean = [0.8, 0, 0, 0.6, 0, 0, 0]
    states = [[-3e5, 14e3, 90, 1350, -15, 0, *lean, 6300], [-6e3, 2e3, 9, 120, -40, 0, *lean, 1800]]
    memory = np.zeros((2, pilot.signature.memory_size), np.float32)
    expected, _ = pilot.decide(lowgate.Reading(from_table(states)), jnp.asarray(memory.T), None)
    command, _ = session.run(None, {"state": np.float32(states), "memory": memory})
    np.testing.assert_allclose(command.T, expected, atol=1e-4)
