import math

import jax.numpy as jnp
import numpy as np
import pytest
import reference
from helpers import from_table, last_state, state_of, to_table
from scipy.spatial.transform import Rotation

from lowgate.physics import rotations
from lowgate.physics.actuators import TICK
from lowgate.physics.vectors import Vector
from lowgate.scenarios.loading import load_scenario


def fly(name, state, command, ticks, overdraft=False):
    commands = np.tile(command, (ticks, 1))
    return to_table(last_state(load_scenario(name), state, commands, overdraft))[0]


def test_free_fall_follows_the_semi_implicit_sum():
    final = fly("6dof", state_of(velocity=(3, 0, 0), fuel=8000), [0, 0, 0, 0], 500)
    assert final[4] == pytest.approx(-1.62 * 10, rel=1e-5)
    assert final[1] == pytest.approx(100 - 1.62 * TICK**2 * 500 * 501 / 2, abs=2e-3)
    assert final[[0, 13]] == pytest.approx([30, 8000], rel=1e-4)


def test_a_burn_follows_the_rocket_equation():
    final = fly("6dof", state_of(fuel=8000), [1, 0, 0, 0], 1000)
    gain = 55000 / 300 * math.log(15000 / 9000)
    assert final[4] + 1.62 * 20 == pytest.approx(gain, rel=5e-4)
    assert final[13] == 2000


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("sense", [1, -1])
def test_constant_torque_turns_right_handed(axis, sense):
    direction = sense * np.eye(3)[axis]
    final = fly("6dof", state_of(fuel=8000), [0, *direction], 250)
    turned = Rotation.from_quat(final[6:10], scalar_first=True).as_rotvec()
    assert final[10:13] == pytest.approx(direction * 0.04 * 5, abs=1e-5)
    assert turned == pytest.approx(direction * 0.04 * TICK**2 * 250 * 251 / 2, abs=1e-5)


def test_a_long_free_tumble_keeps_its_axis_and_a_unit_quaternion():
    spin = np.array([0.3, -0.5, 0.4])
    final = fly("6dof", state_of(spin=spin), [0, 0, 0, 0], 7500)
    error = Rotation.from_quat(final[6:10], scalar_first=True) * Rotation.from_rotvec(-spin * 150)
    assert error.magnitude() < 1e-3
    assert np.linalg.norm(final[6:10]) == pytest.approx(1, abs=1e-6)


def test_engines_fire_only_if_the_tank_covers_them_all():
    starved = fly("3dof-v3", state_of(fuel=3), [1, 1, 1], 1)
    assert starved[[3, 4, 5, 13]] == pytest.approx([0, -1.62 * TICK, 0, 3])
    covered = fly("3dof-v3", state_of(fuel=3), [1, -1, 0], 1)
    assert covered[[3, 13]] == pytest.approx([-12500 / 7003 * TICK, 0], abs=1e-6)


def test_an_empty_tank_stops_the_engine_but_not_the_rcs():
    final = fly("6dof", state_of(fuel=5), [1, 0, 1, 0], 1)
    assert final[[4, 11]] == pytest.approx([-1.62 * TICK, 2500 / (7005 * 25 / 6) * TICK], rel=1e-5)


def test_an_overdraft_burns_on_at_the_dry_mass():
    final = fly("6dof", state_of(fuel=0), [1, 0, 0, 0], 50, overdraft=True)
    assert final[[4, 13]] == pytest.approx([55000 / 7000 - 1.62, -300], rel=1e-5)


def test_euler_order_agrees_with_scipy():
    angles = np.random.default_rng(0).uniform([-1.5, -3, -3], [1.5, 3, 3], (200, 3))
    expected = Rotation.from_euler("YXZ", angles[:, [1, 0, 2]]).as_matrix()
    attitude = rotations.from_euler(Vector(*jnp.asarray(angles.T)))
    columns = np.array([[*axis] for axis in rotations.body_axes(attitude)])
    np.testing.assert_allclose(columns.transpose(2, 1, 0), expected, atol=1e-6)
    np.testing.assert_allclose(np.array([*rotations.to_euler(attitude)]).T, angles, atol=2e-5)


def test_start_angles_may_be_any_number_of_turns():
    angles = np.radians(np.random.default_rng(0).integers(-8, 9, (200, 3)) * 90.0)
    expected = Rotation.from_euler("YXZ", angles[:, [1, 0, 2]]).as_quat(scalar_first=True)
    attitude = rotations.from_euler(Vector(*jnp.asarray(angles.T)))
    np.testing.assert_allclose(abs((np.array(attitude).T * expected).sum(1)), 1, atol=1e-6)


def test_lowest_corner_is_the_least_of_all_eight():
    attitudes = Rotation.random(50, rng=1)
    table = np.zeros((50, 14))
    table[:, 6:10] = attitudes.as_quat(scalar_first=True)
    corners = 2.5 * np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
    expected = (attitudes.as_matrix() @ corners.T)[:, 1].min(1)
    found = load_scenario("6dof").plant().clearance(from_table(table))
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", reference.LANDERS)
def test_random_commands_track_an_independent_simulator(name):
    rng, scenario = np.random.default_rng(2), load_scenario(name)
    expected = reference.draw_starts(name, 16, rng)
    expected[:, 13] *= rng.uniform(0, 0.2, 16)  # some tanks run dry on the way
    expected[:, 13] = expected[:, 13].round()
    state, shape = from_table(expected), (400, 16, len(scenario.vehicle.command_names))
    commands = rng.integers(-1, 2, shape).astype(float)
    commands[..., 0] = abs(commands[..., 0])
    for command in commands:
        expected = reference.tick(reference.LANDERS[name], expected, command)
    found = last_state(scenario, state, commands.swapaxes(1, 2))
    np.testing.assert_allclose(to_table(found), expected, atol=2e-4, rtol=2e-5)
