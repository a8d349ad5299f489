"""The options of the physics, against closed forms and an independent SciPy integration."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import begin, fly_physics, state_of, to_table
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from lowgate.physics.actuators import TICK
from lowgate.physics.mixer import mix_jets
from lowgate.scenarios.outcomes import FLYING, Outcome, judge
from lowgate.subjects import scenario_of

G0 = 9.80665


def apollo(**changes):
    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return scenario_of("apollo", {"dispersions": [], **changes})


def fly(scenario, state, commands):
    """The state after each tick [ticks, 14], with the actuators, under commands [ticks, 4]."""
    state, actuators, _ = jax.tree.map(
        lambda a: np.asarray(a)[:, 0], fly_physics(scenario, state, commands)
    )
    return to_table(state), actuators


def xyz(point):
    return np.array([point.x, point.y, point.z])


def mass_properties(vehicle, fuel):
    """By summing thin discs of liquid, with none of the simulator's algebra."""
    own = vehicle.inertia
    inertia = np.array(
        [[own.xx, own.xy, own.xz], [own.xy, own.yy, own.yz], [own.xz, own.yz, own.zz]]
    )
    masses, places = [vehicle.dry_mass], [xyz(vehicle.centre_of_mass)]
    nodes, weights = np.polynomial.legendre.leggauss(3)
    for tank in vehicle.tanks:
        load = fuel * tank.share / sum(each.share for each in vehicle.tanks)
        depth = tank.height * load / tank.capacity
        inertia = inertia + load * tank.radius**2 * np.diag([1 / 4, 1 / 2, 1 / 4])
        masses += [*(load * weights / 2)]
        places += [
            xyz(tank.position) + np.array([0, (depth * (1 + n) - tank.height) / 2, 0])
            for n in nodes
        ]
    centre = np.average(places, axis=0, weights=masses)
    for mass, arm in zip(masses, places - centre, strict=True):
        inertia = inertia + mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return centre, inertia


@pytest.mark.parametrize("fuel", [0, 800, 8000])
def test_draining_tanks_move_the_centre_and_the_inertia(fuel):
    vehicle = apollo(vehicle__tanks__0__position__z=0.4).vehicle
    centre, inertia = mass_properties(vehicle, fuel)
    np.testing.assert_allclose([*vehicle.mass_model.centre(fuel).map(float)], centre, atol=1e-9)
    entries = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
    np.testing.assert_allclose(vehicle.mass_model.inertia(fuel), entries, rtol=1e-9)


def test_a_powered_turn_agrees_with_a_high_order_integration():
    """20 s of lag, gimbal, misalignment, a pulsing couple and draining tanks, from a tumble."""
    engine = {"misalignment_deg": 0.5, "misalignment_bearing_deg": 30}
    changes = {f"vehicle__main_engine__{key}": value for key, value in engine.items()}
    scenario = apollo(vehicle__centre_of_mass__x=0.005, **changes)
    vehicle, start = (
        scenario.vehicle,
        state_of((0, 500, 0), (15, -5, 1), (0.1, 0.4, 0.3), (0.05, -0.1, 0.08), 800),
    )
    lean = Rotation.from_rotvec(
        np.cross([0, 1, 0], [math.cos(math.pi / 6), 0, 0.5]) * math.radians(0.5)
    )

    def rates(t, y):
        attitude, spin, fuel = Rotation.from_quat(y[6:10], scalar_first=True), y[10:13], y[13]
        thrust = 43670 * 0.45 * -math.expm1(-max(t - 0.1, 0) / 0.2)
        swing = Rotation.from_rotvec([0, 0, -math.radians(min(0.2 * t, 6 * 0.1))])
        force = (swing * lean).apply([0, thrust, 0])
        centre, inertia = mass_properties(vehicle, fuel)
        torque = np.cross([0, -1.2, 0] - centre, force) + np.array([0, 0, 0.1 * 4 * 444.8 * 1.68])
        turning = np.linalg.solve(inertia, torque - np.cross(spin, inertia @ spin))
        w, v = y[6], y[7:10]
        return [
            *y[3:6],
            *(attitude.apply(force) / (7000 + fuel) - [0, 1.62, 0]),
            -v @ spin / 2,
            *((w * spin + np.cross(v, spin)) / 2),
            *turning,
            -thrust / (301.4 * G0) - 0.1 * 4 * 444.8 / (290 * G0),
        ]

    first = to_table(start)[0]
    first[10:13] = Rotation.from_quat(first[6:10], scalar_first=True).inv().apply(first[10:13])
    expected = solve_ivp(rates, (0, 20), first, "DOP853", rtol=1e-9, atol=1e-9).y[:, -1]
    found = fly(scenario, start, np.tile([0.45, 0, 0, 0.1], (1000, 1)))[0][-1]
    attitude, truth = (Rotation.from_quat(y[6:10], scalar_first=True) for y in (found, expected))
    errors = {
        "position": np.linalg.norm(found[:3] - expected[:3]),
        "velocity": np.linalg.norm(found[3:6] - expected[3:6]),
        "attitude": np.degrees((attitude * truth.inv()).magnitude()),
        "rates": np.degrees(np.linalg.norm(found[10:13] - truth.apply(expected[10:13]))),
        "fuel": abs(found[13] - expected[13]),
    }
    limits = {"position": 1.5, "velocity": 0.1, "attitude": 1, "rates": 0.1, "fuel": 0.1}
    assert all(errors[name] < limit for name, limit in limits.items()), errors


def test_a_free_tumble_keeps_its_angular_momentum_and_energy():
    scenario = apollo(vehicle__main_engine__can_stop=True)
    rows, _ = fly(scenario, state_of(spin=(0.3, -0.4, 0.35), fuel=800), np.zeros((5000, 4)))
    attitudes = Rotation.from_quat(rows[:, 6:10], scalar_first=True)
    body_rates = attitudes.inv().apply(rows[:, 10:13])
    in_body = body_rates @ mass_properties(scenario.vehicle, 800)[1]
    momentum, energy = attitudes.apply(in_body), (in_body * body_rates).sum(1)
    print(
        np.abs(momentum - momentum[0]).max() / np.linalg.norm(momentum[0]),
        np.ptp(energy) / energy[0],
    )
    assert np.abs(momentum - momentum[0]).max() < 1e-4 * np.linalg.norm(momentum[0])
    assert np.ptp(energy) < 2e-4 * energy[0]
    assert np.ptp(body_rates, axis=0).min() > 0.1  # the gyroscopic term is at work


@pytest.mark.parametrize(
    ("can_stop", "command", "throttle"),
    [(True, 0.04, 0), (True, 0.06, 0.1), (True, 0.3, 0.3), (True, 1, 0.6), (False, 0, 0.1)],
)
def test_the_throttle_keeps_its_range_after_ignition_and_lag(can_stop, command, throttle):
    scenario = apollo(vehicle__main_engine__can_stop=can_stop)
    rows, actuators = fly(scenario, state_of(fuel=800), np.tile([command, 0, 0, 0], (100, 1)))
    seconds = np.maximum(TICK * np.arange(1, 101) - 0.1, 0)
    np.testing.assert_allclose(actuators.throttle, throttle * -np.expm1(-seconds / 0.2), atol=1e-6)
    impulse = 43670 * actuators.throttle.sum() * TICK
    assert 800 - rows[-1, 13] == pytest.approx(impulse / (301.4 * G0), abs=2e-3)


def pulses(scenario, commands):
    """The share of the yaw couples that fired in each tick."""
    rows, _ = fly(scenario, state_of(fuel=800), np.outer(commands, [0, 0, 1, 0]))
    return -np.diff(rows[:, 13], prepend=800) / (4 * 444.8 / (290 * G0) * TICK)


@pytest.mark.parametrize("duty", [0.03, 0.5, -0.8, 1])
def test_jets_are_on_or_off_and_average_to_their_command(duty):
    fired = pulses(apollo(vehicle__main_engine__can_stop=True), np.full(200, duty))
    np.testing.assert_allclose(fired, fired.round(), atol=0.01)
    assert abs(np.cumsum(fired.round() - abs(duty))).max() < 2


def test_no_pulse_is_shorter_than_the_shortest():
    scenario = apollo(vehicle__main_engine__can_stop=True, vehicle__rcs__shortest_pulse=0.05)
    fired = pulses(scenario, np.random.default_rng(0).random(300)).round()
    begins, ends = (np.flatnonzero(np.diff(fired, prepend=0, append=0) == sign) for sign in (1, -1))
    assert len(begins) > 10
    assert (ends - begins).min() == 3


def test_a_failed_jet_and_a_failed_engine_give_nothing_from_then_on():
    yawing = apollo().vehicle.mixer
    jet = next(g for g, row in zip(yawing.groups, yawing.duties, strict=True) if row[1])[0]
    changes = {
        "vehicle__main_engine__can_stop": True,
        f"vehicle__rcs__jets__nozzles__{jet}__fails_at": 1,
    }
    np.testing.assert_allclose(
        pulses(apollo(**changes), np.ones(100)), [1] * 50 + [0.75] * 50, atol=0.01
    )
    scenario = apollo(vehicle__main_engine__mounts__0__fails_at=1)
    rows, _ = fly(scenario, state_of(fuel=800), np.tile([1, 0, 0, 0], (60, 1)))
    assert np.diff(rows[:, 4])[[48, 49]] / TICK == pytest.approx([1.7, -1.62], abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_the_mixer_turns_about_one_axis_for_any_layout(seed):
    rng = np.random.default_rng(seed)
    places, pushes = rng.normal(size=(2, 14, 3))
    listed = [{"position": [*p], "direction": [*d]} for p, d in zip(places, pushes, strict=True)]
    jets = apollo(vehicle__rcs__jets__nozzles=listed).vehicle.rcs.jets.nozzles
    mixer = mix_jets(jets, (0, 0.2, 0), False)
    torques = np.cross(places - [0, 0.2, 0], pushes / np.linalg.norm(pushes, axis=1)[:, None])
    made = sum(
        np.outer(row, torques[[*g]].sum(0))
        for g, row in zip(mixer.groups, mixer.duties, strict=True)
    )
    assert min(mixer.levers) > 0
    np.testing.assert_allclose(
        made, np.vstack([np.eye(3), -np.eye(3)]) * np.c_[[*mixer.levers]], atol=2e-3
    )


def test_clearance_is_that_of_the_lowest_footpad_or_corner_over_the_slope():
    scenario = apollo(ground__slope_deg=6, ground__bearing_deg=120)
    corners = 1.7 * np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    points = np.vstack([corners, [xyz(pad) for pad in scenario.vehicle.legs.footpads]])
    points -= mass_properties(scenario.vehicle, 300)[0]
    uphill = math.tan(math.radians(6)) * np.array([-0.5, 0, math.sqrt(3) / 2])
    for angles in np.random.default_rng(0).uniform(-3, 3, (20, 3)):
        state = state_of((40, 20, -7), euler=angles, fuel=300)
        world = Rotation.from_euler("YXZ", angles[[1, 0, 2]]).apply(points) + np.array([40, 20, -7])
        expected = (world[:, 1] - world @ uphill).min()
        assert scenario.plant().clearance(state)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("x", "z", "height"), [(30, 0, 30), (50, 0, 50), (900, 0, 50), (-600, 800, -30), (0, 99, 0)]
)
def test_beyond_the_site_the_ground_has_the_height_of_its_nearest_edge(x, z, height):
    world = apollo(ground__slope_deg=45).world()
    assert world.surface_under(state_of((x, 100, z)).position).altitude == pytest.approx(
        100 - height
    )


@pytest.mark.parametrize(
    ("state", "outcome"),
    [
        ({"velocity": (0, -3, 0)}, Outcome.TOUCHDOWN),
        ({"velocity": (0, -3.1, 0)}, Outcome.TARGET_HIT),
        ({"velocity": (1.2, -2.1, 0)}, Outcome.TOUCHDOWN),
        ({"velocity": (0.61, -2.55, 0)}, Outcome.TOUCHDOWN),
        ({"velocity": (0.61, -2.65, 0)}, Outcome.TARGET_HIT),
        ({"velocity": (0.9, -1, 0.9)}, Outcome.TARGET_HIT),
        ({"euler": (0.07, 0.5, 0.07)}, Outcome.TOUCHDOWN),
        ({"euler": (0.08, 0, 0.08)}, Outcome.TARGET_HIT),
        ({"spin": (0.02, 0.02, 0.02)}, Outcome.TOUCHDOWN),
        ({"spin": (0, 0.036, 0)}, Outcome.TARGET_HIT),
        ({"position": (10.1, 3.3, 0)}, Outcome.GROUND_CRASH),
        ({"position": (0, 3.5, 0)}, FLYING),
        ({"position": (0, 1.5, 0)}, Outcome.TARGET_HIT),
        ({"velocity": (0, -5, 0), "fuel": 0.1}, Outcome.OUT_OF_FUEL),
    ],
)
def test_the_gear_judges_first_contact(state, outcome):
    scenario, given = apollo(), {"position": (0, 3.3, 0), "fuel": 300} | state
    assert judge(scenario, scenario.plant(), state_of(**given), jnp.ones(1, int)) == outcome


def test_a_reading_is_held_until_the_next():
    scenario = apollo(sensors={"rate": 12.5, "noise": None, "bias": None}, disturbances={})
    loop, now = begin(scenario, state_of(velocity=(50, 0, 0), fuel=800))
    step, seen = jax.jit(lambda now: loop.step(now, jnp.zeros((4, 1)))[0]), []
    for _ in range(10):
        seen.append(loop.observe(now)[1].estimate.position.x.item())
        now = step(now)
    assert seen == pytest.approx([0] * 4 + [4] * 4 + [8] * 2, abs=1e-3)


def test_without_legs_the_height_limit_counts_from_where_it_would_rest():
    scenario = scenario_of("6dof", {"vehicle.centre_of_mass": [0, 1.5, 0]})
    for height, outcome in ((4.9, Outcome.TOUCHDOWN), (5.1, FLYING), (3.9, Outcome.TARGET_HIT)):
        state = state_of((0, height, 0), fuel=99)
        assert judge(scenario, scenario.plant(), state, jnp.ones(1, int)) == outcome
