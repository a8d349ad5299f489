"""The reward terms of Stoisa (2021), Tables A.4, A.8, A.12 and A.16 to A.18."""

import math
from abc import abstractmethod
from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from lowgate.files.settings import Count, NonNegative, Number, Positive
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, body_axes, to_euler
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario
from lowgate.task.rewards.term import Step, Term


def _base(scenario: Scenario, state: State) -> Vector:
    """The centre of the cube's bottom face, from which the thesis measures."""
    return state.position - body_axes(state.attitude).y * (scenario.vehicle.edges.y / 2)


def farthest_distance(scenario: Scenario) -> float:
    """D_max, in m: to the farthest corner of the box or, without one, of the start ranges."""
    box = scenario.limits.box
    ranges = (box.x, (0, box.ceiling), box.z) if box else scenario.start.extent[:3].tolist()
    return math.hypot(*(max(map(abs, bounds)) for bounds in ranges))


def _closeness(value: Array, limit: float) -> Array:
    """1 at zero, falling linearly to 0 at the limit."""
    return jnp.maximum(1 - abs(value) / limit, 0)


class Approach(Term):
    """A tick that gains enough ground earns from `far` at D_max to `near` at the target."""

    every_tick: ClassVar[bool] = True

    near: Number = 1
    far: Number = 0
    fail: Number = -1  # for any other tick
    needs_fuel: bool = False  # every tick fails once the tank is empty

    @abstractmethod
    def required_advance(self, distance: Array, ticks: Array) -> Array | float:
        """In m, for the tick that starts at `distance` and ends at `ticks`."""

    def __call__(self, step: Step) -> Array:
        scenario = step.scenario
        before, after = (_base(scenario, f.state).norm() for f in (step.before, step.after))
        approached = after < before - self.required_advance(before, step.after.ticks)
        if self.needs_fuel and scenario.vehicle.fuel:
            approached &= step.after.state.fuel > 0
        closeness = _closeness(after, farthest_distance(scenario))
        return jnp.where(approached, self.far + (self.near - self.far) * closeness, self.fail)


class MinimalApproach(Approach):
    near: Number = 0
    far: Number = -0.5

    def required_advance(self, distance: Array, ticks: Array) -> float:
        return 0


class FixedApproach(Approach):
    advance: NonNegative = 0.1  # m a tick

    def required_advance(self, distance: Array, ticks: Array) -> float:
        return self.advance


class AdaptiveApproach(Approach):
    """Asks for the steady pace that would arrive by the deadline."""

    deadline: Count = 3500  # ticks
    least_ticks: Count = 1000  # the time left is never taken as shorter

    def required_advance(self, distance: Array, ticks: Array) -> Array:
        return distance / jnp.maximum(float(self.deadline) - ticks, float(self.least_ticks))


class StableSpin(Term):
    """`stable` for a tick below `threshold_deg` a second; above it, 0 to `fail` at the limit."""

    every_tick: ClassVar[bool] = True

    threshold_deg: NonNegative = 15
    stable: Number = 0.01
    fail: Number = -1

    def __call__(self, step: Step) -> Array:
        excess = step.after.state.angular_velocity.norm() / DEGREE - self.threshold_deg
        span = max(step.scenario.limits.spin_deg - self.threshold_deg, 1e-6)
        return jnp.where(excess < 0, self.stable, self.fail * jnp.minimum(excess / span, 1))


class FlyOver(Term):
    """1 for a tick with the base inside a box that stands on the target's centre."""

    every_tick: ClassVar[bool] = True

    width: Positive = 4  # m
    height: Positive = 11  # m

    def __call__(self, step: Step) -> Array:
        x, y, z = _base(step.scenario, step.after.state)
        inside = (jnp.maximum(abs(x), abs(z)) <= self.width / 2) & (y <= self.height)
        return inside.astype(jnp.float32)


class Score(Term):
    """Grades a final state. Each part is earned in full at zero, and not at all at its limit."""

    event: ClassVar[str]

    flat: Number = 0
    distance: Number = 0
    velocity: Number = 0  # for each axis
    tilt: Number = 0  # for each of X and Z
    yaw: Number = 0
    spin: Number = 0  # for each axis
    fuel: Number = 0  # from nothing at -fuel_range to all of it at +fuel_range
    fuel_range: Positive = 2000  # kg

    def __call__(self, step: Step) -> Array:
        state, limits = step.after.state, capabilities(step.scenario).limits
        velocity, angles = state.velocity, to_euler(state.attitude)
        tilt_limit, spin_limit = limits.tilt_deg * DEGREE, limits.angular_velocity_deg * DEGREE
        parts = [
            (self.distance, state.position.horizontal_norm(), step.scenario.target.radius),
            (self.velocity, velocity.x, limits.horizontal_speed),
            (self.velocity, velocity.y, limits.vertical_speed),
            (self.velocity, velocity.z, limits.horizontal_speed),
            (self.tilt, angles.x, tilt_limit),
            (self.yaw, angles.y, tilt_limit),
            (self.tilt, angles.z, tilt_limit),
            *((self.spin, rate, spin_limit) for rate in state.angular_velocity),
        ]
        score = self.flat + self.fuel * (1 + jnp.clip(state.fuel / self.fuel_range, -1, 1)) / 2
        score += sum(worth * _closeness(value, limit) for worth, value, limit in parts if worth)
        return jnp.where(step.happened(self.event), score, 0)


class TouchdownScore(Score):
    event: ClassVar[str] = "touchdown"


class TargetHitScore(Score):
    event: ClassVar[str] = "target_hit"
