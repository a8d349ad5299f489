"""From what the actuators are told to the forces of one tick."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import jax.numpy as jnp

from lowgate.arrays import Array, namespace, select
from lowgate.physics.engines import Engine, Gimbal, Nozzle
from lowgate.physics.failures import Failure, with_failures
from lowgate.physics.rotations import DEGREE, heading, turned
from lowgate.physics.vectors import NOTHING, UP, Vector
from lowgate.physics.vehicle import Vehicle
from lowgate.physics.zero import ZERO

TICK = 0.02  # s


class Thruster(NamedTuple):
    """An engine, a jet or a couple at full power, in the body frame."""

    force: Vector  # N
    torque: Vector  # N·m, about the body's origin
    flow: Array  # kg/s
    fails_at: Array | None = None  # s


class Demand(NamedTuple):
    """What the actuators are told for one tick."""

    throttles: list[Array]  # as shares of the full thrust; an engine takes its nearest setting
    gimbal: tuple[Array, Array] | None  # toward a turn about X and Z, as shares of its limit
    valves: list[Array]  # for each group of `Actuators.steering`: 0 or 1, or -1 to fire backward
    per_nozzle: bool = False  # `valves` has an entry for each jet, and not for each group


class ActuatorState(NamedTuple):
    """What the actuators remember between ticks. A field is None if no option needs it."""

    # If the engines throttle apart, each of these two is a tuple with an entry for each engine.
    throttle: Array = None  # as it lags
    lit_ticks: Array = None  # since the engine was told to start
    gimbal_x: Array = None  # rad, about body X
    gimbal_z: Array = None

    @classmethod
    def at_rest(cls, vehicle: Vehicle, zeros: Array) -> Self:
        engine = vehicle.engine
        each = (zeros,) * len(vehicle.mounts) if engine.steers else zeros
        lagging = (None if time is None else each for time in (engine.lag, engine.ignition_delay))
        return cls(*lagging, *[engine.gimbal and zeros] * 2)


Firing = list[tuple[Thruster, Array]]  # each with its setting


class Actuators:
    """A vehicle's engines and jets, with what stays the same from tick to tick worked out."""

    def __init__(self, vehicle: Vehicle, failures: Sequence[Failure] = ()) -> None:
        self._vehicle, self._failures, engine = vehicle, failures, vehicle.engine
        self.engines = [_thruster(engine, mount) for mount in vehicle.mounts]
        if engine.misalignment_deg is not None:
            axis = UP.cross(heading(engine.misalignment_bearing_deg))
            self.engines = self._swung(axis * (engine.misalignment_deg * DEGREE))
        if engine.lag is not None:
            xp = namespace(engine.lag)
            self._catch_up = -xp.expm1(-TICK / xp.maximum(engine.lag, 1e-6))
        self.steering = _steering_thrusters(vehicle)
        self._units = [
            group[0] for group in self.steering
        ]  # each by itself, as failures count them
        if jets := vehicle.jets:
            self._units = [_thruster(jets, nozzle) for nozzle in jets.nozzles]

    @property
    def lifting_jets(self) -> list[Thruster]:
        """The jets at a lift command of 1, with their force and flow averaged over their pulses."""
        if not self._vehicle.jets_lift:
            return []
        return [
            Thruster(each.force * duties[6], each.torque * duties[6], each.flow * duties[6])
            for group, duties in zip(self.steering, self._vehicle.mixer.duties, strict=True)
            for each in group
            if duties[6]
        ]

    @property
    def lifters(self) -> list[Thruster]:
        return [*self.engines, *self.lifting_jets]

    def respond(
        self, state: ActuatorState, demand: Demand, ticks: Array
    ) -> tuple[ActuatorState, Firing]:
        """Move the actuators through one tick. `ticks` have been flown so far."""
        state, throttles = self._throttles(state, demand.throttles)
        failures, seconds = self._failures, (ticks + 0.5) * TICK
        state, engines = self._aim(state, demand.gimbal, seconds)
        firing = [*zip(engines, with_failures(failures, "engine", throttles, seconds), strict=True)]
        if demand.per_nozzle or any(each.part == "jet" for each in failures):
            valves = (
                demand.valves if demand.per_nozzle else each_valve(self._vehicle, demand.valves)
            )
            valves = with_failures(failures, "jet", valves, seconds)
            firing += zip(self._units, valves, strict=True)
        else:
            groups = zip(self.steering, demand.valves, strict=True)
            firing += [(each, valve) for group, valve in groups for each in group]
        return state, [
            (each, setting if each.fails_at is None else setting * (seconds < each.fails_at))
            for each, setting in firing
        ]

    def _throttles(
        self, state: ActuatorState, wanted: list[Array]
    ) -> tuple[ActuatorState, list[Array]]:
        """The setting of each engine."""
        if not wanted:
            return state, []
        if not self._vehicle.engine.steers:
            state, throttle = self._throttle(state, *wanted)
            return state, [throttle] * len(self.engines)
        kept = state.throttle, state.lit_ticks
        own = zip(*(each or [None] * len(wanted) for each in kept), wanted, strict=True)
        states, throttles = zip(
            *(self._throttle(ActuatorState(now, lit), told) for now, lit, told in own), strict=True
        )
        return state._replace(
            throttle=state.throttle and tuple(each.throttle for each in states),
            lit_ticks=state.lit_ticks and tuple(each.lit_ticks for each in states),
        ), list(throttles)

    def _throttle(self, state: ActuatorState, wanted: Array) -> tuple[ActuatorState, Array]:
        engine = self._vehicle.engine
        throttle = engine.nearest_setting(wanted)
        if engine.ignition_delay is not None:
            lit_ticks = jnp.where(throttle > 0, state.lit_ticks + 1, 0)
            throttle = jnp.where((lit_ticks - 0.5) * TICK > engine.ignition_delay, throttle, 0)
            state = state._replace(lit_ticks=lit_ticks)
        if engine.lag is not None:
            throttle = state.throttle + (throttle - state.throttle) * self._catch_up
            state = state._replace(throttle=throttle)
        return state, throttle

    def _aim(
        self, state: ActuatorState, wanted: tuple[Array, Array] | None, seconds: Array
    ) -> tuple[ActuatorState, list[Thruster]]:
        gimbal = self._vehicle.engine.gimbal
        if gimbal is None or wanted is None:
            return state, self.engines
        x, z = slewed(gimbal, angles := [state.gimbal_x, state.gimbal_z], wanted)
        for each in self._failures:
            if each.part == "gimbal":
                x, z = select(each.is_active(seconds), angles, [x, z])
        return state._replace(gimbal_x=x, gimbal_z=z), self._swung(Vector(x, ZERO, z))

    def _swung(self, turn: Vector) -> list[Thruster]:
        forces = [turned(engine.force, turn) for engine in self.engines]
        return [
            engine._replace(force=force, torque=mount.position.vector.cross(force))
            for engine, mount, force in zip(self.engines, self._vehicle.mounts, forces, strict=True)
        ]


def each_valve(vehicle: Vehicle, valves: Sequence[Array]) -> list[Array]:
    """Of every jet, from those of the groups that fire together. Couples are not in groups."""
    if not (jets := vehicle.jets):
        return list(valves)
    groups = zip(vehicle.mixer.groups, valves, strict=True)
    by_jet = {jet: valve for group, valve in groups for jet in group}
    return [by_jet.get(jet, 0 * valves[0]) for jet in range(len(jets.nozzles))]


def slewed(gimbal: Gimbal, angles: Sequence[Array], wanted: Sequence[Array]) -> list[Array]:
    """A gimbal's angles in rad a tick later, on their way to the wanted shares of its limit."""
    xp = namespace(angles[0])
    limit = gimbal.limit_deg * DEGREE
    step = gimbal.rate_deg * (DEGREE * TICK)
    # Under the centre of mass, the thrust swings against the turn that it brings about.
    return [
        angle + xp.clip(-limit * xp.clip(share, -1, 1) - angle, -step, step)
        for angle, share in zip(angles, wanted, strict=True)
    ]


def _thruster(engine: Engine, nozzle: Nozzle) -> Thruster:
    direction = nozzle.direction.vector
    force = direction * (nozzle.scale * engine.thrust / direction.dot(direction) ** 0.5)
    torque = nozzle.position.vector.cross(force)
    return Thruster(force, torque, nozzle.scale * engine.flow, nozzle.fails_at)


def _steering_thrusters(vehicle: Vehicle) -> list[list[Thruster]]:
    """In groups that fire together."""
    x, z = Vector(1.0, ZERO, ZERO), Vector(ZERO, ZERO, 1.0)
    if sides := vehicle.side_engines:
        return [[Thruster(axis * sides.thrust, NOTHING, sides.flow)] for axis in (x, z)]
    if not vehicle.rcs:
        return []
    if not (jets := vehicle.rcs.jets):
        return [[Thruster(NOTHING, axis * vehicle.rcs.torque, ZERO)] for axis in (x, UP, z)]
    return [
        _merged([_thruster(jets, jets.nozzles[number]) for number in group])
        for group in vehicle.mixer.groups
    ]


def _merged(group: list[Thruster]) -> list[Thruster]:
    """Those that never fail act as one."""
    whole = Thruster(NOTHING, NOTHING, ZERO)
    for each in group:
        if each.fails_at is None:
            whole = Thruster(
                whole.force + each.force, whole.torque + each.torque, whole.flow + each.flow
            )
    return [whole, *(each for each in group if each.fails_at is not None)]
