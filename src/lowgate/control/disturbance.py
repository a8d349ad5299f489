"""Observers of what a fault does: a force across the thrust, and each engine's loss."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from lowgate.arrays import Array, namespace
from lowgate.physics.dynamics import State
from lowgate.physics.vectors import Vector
from lowgate.physics.zero import ZERO
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

GREATEST_LOSS = 0.9  # of an engine's thrust
HEALING = 0.05  # per s; torques show only differences, so the best engines are taken to be whole
PROJECTIONS = 3


class ForceEstimate(NamedTuple):
    """It compares the measured level velocity with the one that the thrust should have given."""

    x: Array  # m/s², of the force that no command accounts for, in the world frame
    z: Array
    speed_x: Array  # m/s, expected at the next command
    speed_z: Array

    @property
    def acceleration(self) -> Vector:
        return Vector(self.x, ZERO, self.z)

    def after(
        self, state: State, thrust: Vector, step: float, frequency: Array, begun: Array
    ) -> "ForceEstimate":
        """`step` s later, for a `thrust` in m/s². It is critically damped, at `frequency` rad/s."""
        xp, forces, speeds = namespace(state.fuel), [], []
        for axis, force, speed in zip("xz", self[:2], self[2:], strict=True):
            expected = xp.where(begun, speed, measured := getattr(state.velocity, axis))
            surprise = (measured - expected) * (frequency * step)
            forces.append(force + frequency * surprise)
            speeds.append(expected + 2 * surprise + (getattr(thrust, axis) + force) * step)
        return ForceEstimate(*forces, *speeds)


def balanced_shares(nominal: Scenario, losses: Sequence[Array]) -> list[Array]:
    """The most of its nominal thrust that each engine can give while the lander stays balanced.

    An engine that faces a weak one is held back with it, and the others are not.
    """
    xp, projection = namespace(losses[0]), capabilities(nominal).differential.projection
    cuts = [0 * loss for loss in losses]
    for _ in range(PROJECTIONS):
        lacking = [xp.maximum(loss - cut, 0.0) for loss, cut in zip(losses, cuts, strict=True)]
        cuts = [
            sum((weight * each for weight, each in zip(row, lacking, strict=True) if weight), cut)
            for row, cut in zip(projection, cuts, strict=True)
        ]
    return [xp.maximum(1 - cut, 1 - GREATEST_LOSS) for cut in cuts]


def blame_engines(
    nominal: Scenario,
    state: State,
    losses: Sequence[Array],
    throttles: Sequence[Array],
    steady: Vector,
    share: Array,
    step: float,
) -> tuple[list[Array], Vector]:
    """Put a `share` of an unexplained angular acceleration down to the engines' losses.

    Returns those, and the part that they now explain. A loss, unlike a torque, stays the same when
    the throttles move.
    """
    xp = namespace(state.fuel)
    turns = capabilities(nominal).engine_turns(xp.maximum(state.fuel, 0.0))
    effects = [turn * -throttle for turn, throttle in zip(turns, throttles, strict=True)]
    least = 1e-3 * sum(turn.dot(turn) for turn in turns)
    powers = reduce(Vector.__add__, (each.map(lambda part: part * part) for each in effects))
    blame = Vector(*(a / (power + least) for a, power in zip(steady, powers, strict=True))) * share
    after = [
        xp.clip(loss * (1 - HEALING * step) + effect.dot(blame), 0.0, GREATEST_LOSS)
        for loss, effect in zip(losses, effects, strict=True)
    ]
    parts = (each * (new - old) for each, new, old in zip(effects, after, losses, strict=True))
    return after, reduce(Vector.__add__, parts)
