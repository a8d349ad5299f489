"""One tick of motion, by semi-implicit Euler."""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any, NamedTuple, Self

import jax.numpy as jnp

from lowgate.arrays import Array, namespace
from lowgate.compilation import computed_once
from lowgate.physics.actuators import TICK, Actuators, ActuatorState, Demand
from lowgate.physics.failures import Failure
from lowgate.physics.mass import Tensor
from lowgate.physics.rotations import BodyAxes, Quaternion, body_axes, rotate, turned
from lowgate.physics.vectors import NOTHING, UP, Vector
from lowgate.physics.vehicle import Vehicle
from lowgate.physics.world import World
from lowgate.physics.zero import ZERO

STATE_SIZE = 14


class State(NamedTuple):
    """A batch of landers in the world frame, whose origin is the target's centre."""

    position: Vector  # m, of the centre of mass
    velocity: Vector  # m/s
    attitude: Quaternion  # body to world
    angular_velocity: Vector  # rad/s, in the world frame
    fuel: Array  # kg

    def rows(self) -> list[Array]:
        """The 14 components, in the order of the ONNX `state` input."""
        return [*self.position, *self.velocity, *self.attitude, *self.angular_velocity, self.fuel]

    @classmethod
    def from_rows(cls, rows: Sequence[Array]) -> Self:
        return cls(
            Vector(*rows[0:3]),
            Vector(*rows[3:6]),
            Quaternion(*rows[6:10]),
            Vector(*rows[10:13]),
            rows[13],
        )


class Load(NamedTuple):
    """What acts on a lander from outside, beside gravity, in the world frame."""

    force: Vector = NOTHING  # N, at the centre of mass
    torque: Vector = NOTHING  # N·m, about it


class Residual(NamedTuple):
    """What float32 has rounded off each running sum, to be added back (Kahan summation)."""

    position: Vector
    velocity: Vector
    fuel: Array

    @classmethod
    def zero(cls, zeros: Array) -> Self:
        return cls(Vector(zeros, zeros, zeros), Vector(zeros, zeros, zeros), zeros)


class PlantState(NamedTuple):
    """All that the physics carries from tick to tick."""

    state: State
    actuators: ActuatorState
    residual: Residual | None = None  # only where a step is tiny beside its sum


class Plant:
    """A vehicle in its world. Make it outside a loop over ticks, which then does the least work."""

    def __init__(self, vehicle: Vehicle, world: World, failures: Sequence[Failure] = ()) -> None:
        self.vehicle, self.world = vehicle, world
        self.actuators, self.mass = Actuators(vehicle, failures), vehicle.mass_model

    def tick(
        self,
        now: PlantState,
        demand: Demand,
        ticks: Array,
        outside: Load = Load(),  # noqa: B008
        overdraft: bool = False,
    ) -> PlantState:
        """Advance by `TICK`, after `ticks` ticks of flight.

        With `overdraft`, a training aid, engines also fire on an empty tank, and `fuel` goes on
        falling below zero while the mass stays dry.
        """
        state = now.state
        actuators, firing = self.actuators.respond(now.actuators, demand, ticks)
        burn = sum((abs(setting) * (each.flow * TICK) for each, setting in firing), ZERO)
        fuelled = True if overdraft or burn is ZERO else burn <= state.fuel
        force = torque = NOTHING
        for each, setting in firing:
            if each.flow is not ZERO:
                setting = jnp.where(fuelled | (each.flow == 0), setting, 0)
            force, torque = force + each.force * setting, torque + each.torque * setting

        load = jnp.maximum(state.fuel, 0)
        mass, attitude, spin = self.vehicle.dry_mass + load, state.attitude, state.angular_velocity
        # These divisions also spare XLA repeated work; see `lowgate.compilation`.
        force, torque = force / mass, torque / mass
        boost = force * TICK
        if self.vehicle.turns:
            axes = body_axes(attitude)
            boost, torque = axes.to_world(boost), torque + axes.to_body(outside.torque / mass)
            if self.vehicle.is_uniform:  # so there is no gyroscopic term
                spin = spin + axes.to_world(torque) * (6 / self.vehicle.size**2 * TICK)
                attitude = rotate(attitude, spin * TICK)
            else:
                inertia = Tensor(*(entry / mass for entry in self.mass.inertia(load)))
                torque = torque - self.mass.centre(load).cross(force)
                attitude, spin = tumble(state, axes, inertia, torque, TICK)

        boost += (outside.force / mass + self.world.gravity(state.position)) * TICK
        if self.world.body:  # the local level frame turns under all that keeps its direction
            turn = self.world.transport_rate(state.position, state.velocity) * -TICK
            swerve = turn.cross(state.velocity)
            boost += swerve + turn.cross(swerve + boost) * 0.5
            if self.vehicle.turns:
                attitude, spin = rotate(attitude, turn), spin + turn.cross(spin)
        lost: Any = now.residual or (None, None, None)
        velocity, lost_velocity = _add(state.velocity, boost, lost[1])
        travel = self.world.position_rate(state.position, velocity) * TICK
        position, lost_position = _add(state.position, travel, lost[0])
        burnt = ZERO if burn is ZERO else jnp.where(fuelled, burn, 0)
        fuel, lost_fuel = _add(state.fuel, -burnt, lost[2])
        return PlantState(
            State(position, velocity, attitude, spin, fuel),
            actuators,
            now.residual and Residual(lost_position, lost_velocity, lost_fuel),
        )

    def clearances(self, state: State) -> tuple[Array, Array]:
        """In m over the ground: of the hull or a bell, and of the lowest point of all."""
        xp, vehicle = namespace(state.fuel), self.vehicle
        pads = [pad.vector for pad in vehicle.legs.footpads] if vehicle.legs else []
        bell = vehicle.engine.bell
        exits = [each.position.vector - UP * bell.length for each in vehicle.mounts] if bell else []
        if self.world.terrain:
            return self._clearances_on_terrain(state, pads, exits)
        altitude, upward = self.world.surface_under(state.position)
        if vehicle.turns:
            upward = body_axes(state.attitude).to_body(upward)
        origin = altitude - upward.dot(self.mass.centre(xp.maximum(state.fuel, 0)))
        x, y, z = upward.map(abs)
        depth = vehicle.edges.dot(Vector(x, y, z)) if vehicle.hull else vehicle.size * (x + y + z)
        hull = reduce(xp.minimum, (origin + upward.dot(each) for each in exits), origin - depth / 2)
        return hull, reduce(xp.minimum, (origin + upward.dot(pad) for pad in pads), hull)

    def _clearances_on_terrain(
        self, state: State, pads: list[Vector], exits: list[Vector]
    ) -> tuple[Array, Array]:
        """With legs, the middles of the bells or of the hull's base stand for all but the pads."""
        xp, (x, y, z) = namespace(state.fuel), self.vehicle.edges / 2
        corners = [Vector(a * x, b * y, c * z) for a, b, c in product((-1, 1), repeat=3)]
        others = (exits or [UP * -y]) if pads else corners
        rows = [[value + 0 * state.fuel for value in each] for each in (*others, *pads)]
        points = state.position + self.offset_of(state, Vector(*xp.asarray(rows).swapaxes(0, 1)))
        altitudes = self.world.surface_under(computed_once(points)).altitude
        return altitudes[: len(others)].min(0), altitudes.min(0)

    def offset_of(self, state: State, points: Vector) -> Vector:
        """In m from the centre of mass in the world frame, of points in the body frame."""
        centre = self.mass.centre(namespace(state.fuel).maximum(state.fuel, 0))
        return body_axes(state.attitude).to_world(points - centre)

    def clearance(self, state: State) -> Array:
        """In m, of the lowest point over the ground."""
        return self.clearances(state)[1]

    def is_dry(self, fuel: Array) -> Array:
        """Where the tank could not feed all that lifts for a tick at full thrust."""
        flow = sum((each.flow for each in self.actuators.lifters), ZERO)
        return False if flow is ZERO else fuel < flow * TICK


def _add(total: Array, step: Array, lost: Array | None) -> tuple[Array, Array]:
    """A running sum of numbers or vectors; and, given what it has lost so far, what it has now."""
    if lost is None:
        return total + step, None
    step = step + lost
    after = total + step
    return after, step - (after - total)


def tumble(
    state: State, axes: BodyAxes, inertia: Tensor, torque: Vector, step: float
) -> tuple[Quaternion, Vector]:
    """Euler's equations, as a kick to the angular momentum and a turn of the body under it."""
    rates = axes.to_body(state.angular_velocity)
    momentum, kick = inertia.times(rates), torque * step
    # Turning by the rates of mid-step keeps a free tumble's energy too, to second order.
    turn = (rates + inertia.solve(kick - rates.cross(momentum) * (step / 2))) * step
    # Only changes pass through the inertia and the axes, so their rounding cannot compound.
    after = rates + inertia.solve(turned(momentum + kick, turn * -1) - momentum)
    spin = state.angular_velocity + axes.to_world(turned(after, turn) - rates)
    return rotate(state.attitude, axes.to_world(turn)), spin
