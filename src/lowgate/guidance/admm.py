"""G-FOLD's convex program for a batch of landers, by a few steps of ADMM at each command.

A plan is the acceleration from thrust at evenly spaced nodes, and linear between them. Time is
scaled by the plan's length, and distance by its square. The motion is then the same linear map for
every lander, so the step that meets the gate is one product with a constant matrix. The other step
brings each node within its limits. Arrays are [rows, lanes].
"""

from itertools import pairwise
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array
from lowgate.compilation import computed_once
from lowgate.physics.vectors import Vector

NODES = 11
TIMES = np.linspace(0, 1, NODES, dtype=np.float32)[:, None]
HEIGHT_WEIGHT = 20.0  # it makes the heights that a plan can vary about as large as its thrust
STEP = 0.7  # of the gravity; the reciprocal of ADMM's penalty
PRICE = 30.0  # of breaking a limit, in such steps; so a hopeless plan still has an optimum
RELAXATION = 1.6


def _integrals() -> tuple[np.ndarray, np.ndarray]:
    """[nodes, nodes]: the speed and the distance at each node, from the thrust at each."""
    units, step = np.eye(NODES), 1 / (NODES - 1)
    speeds, places = np.zeros((2, NODES, NODES))
    for node, (begin, end) in enumerate(pairwise(units)):
        speeds[node + 1] = speeds[node] + step * (begin + end) / 2
        places[node + 1] = places[node] + step * speeds[node] + step**2 * (2 * begin + end) / 6
    return speeds, places


_SPEEDS, _PLACES = _integrals()
_SHARES = np.float32(_SPEEDS[-1][:, None])  # of the time, that each node stands for


class Axis(NamedTuple):
    """Rows of one axis: the thrust at each node, and then some linear function of it."""

    nearest: np.ndarray  # projects rows onto those of a plan that changes neither end
    steer: np.ndarray  # [rows, 2], the least that add a unit of speed and of distance at the end

    @classmethod
    def of(cls, further: np.ndarray) -> Self:
        rows, ends = np.vstack([np.eye(NODES), further]), np.array([_SPEEDS[-1], _PLACES[-1]])
        solved = np.linalg.inv(np.block([[rows.T @ rows, ends.T], [ends, np.zeros((2, 2))]]))
        nearest, steer = rows @ solved[:NODES, :NODES] @ rows.T, rows @ solved[:NODES, NODES:]
        return cls(nearest.astype(np.float32), steer.astype(np.float32))


# Upward, the further rows are the heights. Level, they are the thrust's changes, down to none.
UPWARD, LEVEL = Axis.of(HEIGHT_WEIGHT * _PLACES), Axis.of(np.eye(NODES) - np.eye(NODES, k=1))
AXES = (LEVEL, UPWARD, LEVEL)
ROWS = 2 * NODES


class Descent(NamedTuple):
    """The motion that a plan must make, in SI units."""

    position: Vector
    velocity: Vector
    gate: tuple[Array, Array]  # its height and its sink rate
    gravity: float

    def needs(self, seconds: Array) -> tuple[Vector, Vector]:
        """What the thrust must add to the last speed and to the last position, as scaled."""
        (height, sink), position, velocity = self.gate, self.position, self.velocity
        speed = Vector(-velocity.x, self.gravity * seconds - sink - velocity.y, -velocity.z)
        miss = position + velocity * seconds
        place = Vector(-miss.x, height - miss.y + self.gravity * seconds**2 / 2, -miss.z)
        return speed / seconds, place / seconds**2

    def path(self, seconds: Array, thrust: Vector) -> Vector:
        """In m, at each node."""
        moved = thrust.map(lambda rows: np.float32(_PLACES) @ rows) * seconds**2
        coast = self.position + self.velocity * (seconds * TIMES)
        return coast + Vector(moved.x, moved.y - self.fall(seconds), moved.z)

    def fall(self, seconds: Array) -> Array:
        return self.gravity / 2 * (seconds * TIMES) ** 2


class Limits(NamedTuple):
    """At each node, in SI units."""

    most: Array  # m/s², of the main engine
    least_lift: Array
    floor: Array  # m
    lean: Array  # the tangent of the thrust's tilt; or with side engines, the m/s² of each
    jerk: Array | None  # m/s³, level; None with side engines
    side_price: float = 1  # of their impulse, over the main engine's


def improve(
    descent: Descent, limits: Limits, seconds: Array, iterate: Vector, steps: int
) -> tuple[Vector, Vector, Array, Array]:
    """The next iterate, its plan, its mean thrust, and how its fuel grows with its length.

    That growth is in m/s for each s, and comes from the multipliers, by the envelope theorem.
    """
    step = STEP * descent.gravity

    def by_length(seconds: Array) -> tuple[Vector, Array, Array]:
        """All that depends on it: some rows that meet the gate, and the further rows' limits."""
        ends = zip(AXES, *descent.needs(seconds), strict=True)
        meeting = Vector(*(a.steer[:, :1] * v + a.steer[:, 1:] * r for a, v, r in ends))
        coast = descent.position.y + descent.velocity.y * seconds * TIMES - descent.fall(seconds)
        change = (1e9 if limits.jerk is None else limits.jerk) * seconds / (NODES - 1)
        return meeting, (limits.floor - coast) * (HEIGHT_WEIGHT / seconds**2), change

    (meeting, floor, change), rates = jax.jvp(by_length, [seconds], [jnp.ones_like(seconds)])
    meeting, floor, change, limits = computed_once((meeting, floor, change, limits))

    def allowed(rows: Vector) -> Vector:
        thrust, further = rows.map(lambda a: a[:NODES]), rows.map(lambda a: a[NODES:])
        thrust = _cheapest(thrust, limits, step * (NODES - 1) * _SHARES)
        share = jnp.minimum(change / (further.horizontal_norm() + 1e-9), 1)
        further = Vector(further.x * share, jnp.maximum(further.y, floor), further.z * share)
        nearest = jax.tree.map(lambda *parts: jnp.concatenate(parts), thrust, further)
        return rows + (nearest - rows).map(lambda a: jnp.clip(a, -PRICE * step, PRICE * step))

    def advance(_: Array, carry: tuple[Vector, ...]) -> tuple[Vector, ...]:
        within = allowed(rows := carry[0])
        mirrored = zip(AXES, within * 2 - rows, strict=True)
        plan = Vector(*(axis.nearest @ each for axis, each in mirrored)) + meeting
        return rows + (plan - within) * RELAXATION, within

    iterate, within = jax.lax.fori_loop(0, steps, advance, (iterate, iterate))
    plan = Vector(*(axis.nearest @ each for axis, each in zip(AXES, within, strict=True))) + meeting
    plan = plan.map(lambda a: a[:NODES])
    prices = (iterate - allowed(iterate)) / (step * (NODES - 1))
    further = prices.map(lambda a: a[NODES:])
    growth = prices.dot(rates[0]).sum(0) - (further.y * rates[1]).sum(0)
    if limits.jerk is None:
        mean = abs(plan.y) + limits.side_price * (abs(plan.x) + abs(plan.z))
    else:
        mean, growth = plan.norm(), growth - further.horizontal_norm().sum(0) * rates[2]
    mean = (_SHARES * mean).sum(0)
    return iterate, plan, mean, mean + seconds * growth


def _cheapest(wanted: Vector, limits: Limits, saving: Array) -> Vector:
    """The proximal map of the fuel: the nearest allowed thrust, once `saving` is taken off it."""
    if limits.jerk is None:
        cut = saving * limits.side_price
        x, z = (each - jnp.clip(each, -cut, cut) for each in (wanted.x, wanted.z))
        x, z = (jnp.clip(each, -limits.lean, limits.lean) for each in (x, z))
        return Vector(x, jnp.clip(wanted.y - saving, limits.least_lift, limits.most), z)

    def in_cone(level: Array, lift: Array) -> tuple[Array, Array]:
        rim = (lift + limits.lean * level) / (1 + limits.lean**2)
        lift = jnp.maximum(jnp.maximum(lift, rim), limits.least_lift)
        return jnp.clip(level, 0, limits.lean * lift), lift

    across = wanted.horizontal_norm() + 1e-9
    level, lift = in_cone(across, wanted.y)
    share = saving / jnp.sqrt(level**2 + lift**2)
    level, lift = in_cone(across - share * level, wanted.y - share * lift)
    share = jnp.minimum(limits.most / jnp.sqrt(level**2 + lift**2), 1)
    level = level * share / across
    return Vector(wanted.x * level, lift * share, wanted.z * level)
