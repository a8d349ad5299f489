"""The benchmark scenarios again, in float64 NumPy and SciPy, sharing no code with lowgate."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

DT = 0.02


@dataclass
class Lander:
    side: float
    dry: float
    tank: float
    thrust: float
    rate: float
    side_thrust: float
    side_rate: float
    torque: float
    radius: float
    box: tuple
    limit: int
    soft: bool = True


LANDERS = {
    "3dof-v1": Lander(1, 1500, 0, 15e3, 0, 15e3, 0, 0, 5, (200, 200), 1000, soft=False),
    "3dof-v2": Lander(1, 3000, 0, 15e3, 0, 15e3, 0, 0, 5, (800, 300), 4500),
    "3dof-v3": Lander(2, 7000, 8000, 25e3, 100, 12.5e3, 50, 0, 5, (800, 300), 5000),
    "6dof": Lander(5, 7000, 8000, 55e3, 300, 0, 0, 2500, 10, (math.inf, math.inf), 7500),
}


def draw_starts(name, count, rng):
    """[count, 14] states."""
    state = np.zeros((count, 14))
    if name == "3dof-v1":
        low, high = [-105, 20, -5, 2, -2, 0], [-95, 30, 5, 2, -2, 0]
    else:
        low, high = [-770, 135, -15, 16.47, -5.5, -0.5], [-630, 165, 15, 20.13, -4.5, 0.5]
    state[:, :6] = rng.uniform(low, high, (count, 6))
    state[:, 6] = 1
    if name == "6dof":
        angles = rng.uniform([-1, -1, 3], [1, 1, 5], (count, 3)) * math.pi / 16
        state[:, 6:10] = Rotation.from_euler("YXZ", angles).as_quat(scalar_first=True)
        state[:, 10:13] = rng.uniform(-1, 1, (count, 3)) * math.pi / 16
    state[:, 13] = LANDERS[name].tank
    return state


def tick(lander, state, command):
    position, velocity, quaternion, spin, fuel = np.split(state, [3, 6, 10, 13], axis=1)
    attitude = Rotation.from_quat(quaternion, scalar_first=True)
    main, steering = command[:, :1], command[:, 1:]
    burn = DT * (main * lander.rate + abs(steering).sum(1, keepdims=True) * lander.side_rate)
    fires, mass = burn <= fuel, lander.dry + fuel
    force = attitude.apply(main * [0, lander.thrust, 0])
    if lander.torque:
        spin = spin + DT * attitude.apply(steering * lander.torque) / (mass * lander.side**2 / 6)
    else:
        force[:, [0, 2]] += steering * lander.side_thrust
    velocity = velocity + DT * (fires * force / mass + [0, -1.62, 0])
    quaternion = (Rotation.from_rotvec(spin * DT) * attitude).as_quat(scalar_first=True)
    return np.hstack([position + DT * velocity, velocity, quaternion, spin, fuel - fires * burn])


def judge(lander, state, ticks):
    """Outcome names, with "" for a flight that goes on."""
    x, y, z, vx, vy, vz = state[:, :6].T
    attitude, spin = Rotation.from_quat(state[:, 6:10], scalar_first=True), state[:, 10:13]
    contact = y <= abs(attitude.as_matrix()[:, 1]).sum(1) * lander.side / 2
    over = np.hypot(x, z) < lander.radius
    gentle = (
        (y < lander.side / 2 + 1)
        & (np.hypot(vx, vz) < 1)
        & (abs(vy) < 1)
        & (abs(attitude.as_euler("YXZ")[:, 1:]) <= math.pi / 16).all(1)
        & (abs(spin) <= math.pi / 16).all(1)
    )
    rules = [
        ("touchdown", contact & over & (not lander.soft)),
        ("out_of_fuel", contact & (state[:, 13] < lander.rate * DT)),
        ("target_hit", contact & over),
        ("ground_crash", contact),
        ("spin_exceeded", np.linalg.norm(spin, axis=1) > math.pi / 4),
        ("touchdown", over & gentle & lander.soft),
        ("out_of_bounds", (np.maximum(abs(x), abs(z)) > lander.box[0]) | (y > lander.box[1])),
        ("timeout", np.full(len(state), ticks >= lander.limit)),
    ]
    return np.select([holds for _, holds in rules], [name for name, _ in rules], "")


def fly(name, pilot, period, count, seed):
    """Outcomes of `count` flights under `pilot`, from states and their numbers to commands."""
    lander, state = LANDERS[name], draw_starts(name, count, np.random.default_rng(seed))
    outcomes, flying = [], np.arange(count)
    for ticks in range(lander.limit):
        if ticks % period == 0:
            command = pilot(state, flying)
        state = tick(lander, state, command)
        result = judge(lander, state, ticks + 1)
        outcomes += list(result[result != ""])
        state, command, flying = (each[result == ""] for each in (state, command, flying))
        if not len(state):
            break
    return outcomes
