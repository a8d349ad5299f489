"""From a wanted acceleration to commands. Learnt and classical guidance both fly through this."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lowgate.arrays import Array, namespace
from lowgate.control.disturbance import ForceEstimate, balanced_shares, blame_engines
from lowgate.control.gains import AutopilotGains, Scales
from lowgate.control.limits import Allowance, allowance
from lowgate.control.mixing import effort_count, modulate
from lowgate.control.thrust import ThrustEstimate
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, body_axes, twist_of
from lowgate.physics.vectors import NOTHING, Vector
from lowgate.physics.zero import ZERO
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

BLAME = 10  # times the thrust observer's speed, at which a torque is put down to the engines
FREE_HEADING = 0.4  # of the envelope's limit; within it, no propellant goes into the heading
STEERING_LIFT = 0.4  # of the hovering thrust, the least for a lander that steers by gimbal alone


class Memory(NamedTuple):
    """The rows of an autopilot's memory, in order. A part that is not used has none."""

    thrust: list[Array]  # a `ThrustEstimate`
    debts: list[Array]  # the modulator's
    torque: list[Array]  # the torque observer's state
    force: list[Array]  # a `ForceEstimate`
    losses: list[Array]  # of each engine that steers, as a share of its thrust


class Autopilot(NamedTuple):
    """Attitude control within the envelope, modulation, and observers of thrust and torque."""

    nominal: Scenario
    gains: AutopilotGains
    period: int  # ticks between two commands

    @property
    def _sizes(self) -> list[int]:
        vehicle, gains = self.nominal.vehicle, self.gains
        return [
            len(ThrustEstimate._fields),
            effort_count(self.nominal),
            3 * vehicle.turns,
            len(ForceEstimate._fields) * (gains.force_observer is not None),
            len(vehicle.mounts) * (vehicle.engine.steers and gains.thrust_observer is not None),
        ]

    @property
    def memory_size(self) -> int:
        return sum(self._sizes)

    def _split(self, memory: Sequence[Array]) -> Memory:
        rows = iter(memory)
        return Memory(*([next(rows) for _ in range(size)] for size in self._sizes))

    def scales(self, state: State, memory: Sequence[Array]) -> Scales:
        """Those of the nominal vehicle, with the thrust as it has been observed."""
        nominal, kept = Scales.of(self.nominal, state.fuel), self._split(memory)
        push = nominal.push * (1 + ThrustEstimate(*kept.thrust).excess)
        if kept.losses:
            push = push * sum(balanced_shares(self.nominal, kept.losses)) / len(kept.losses)
        return nominal._replace(push=push)

    def disturbance(self, memory: Sequence[Array]) -> Vector:
        """In m/s², the level force that the disturbance observer has found."""
        rows = self._split(memory).force
        return ForceEstimate(*rows).acceleration if rows else NOTHING

    def allowance(self, scales: Scales, state: State) -> Allowance:
        lag = 1 / self._pointing(scales)
        return allowance(self.nominal, self.gains, scales, state, lag, self._pulse_seconds)

    def command(
        self,
        scales: Scales,
        state: State,
        wanted: Vector,
        least_lift: Array,
        memory: Sequence[Array],
    ) -> tuple[list[Array], list[Array]]:
        """A command's rows and the next memory. `wanted` is from thrust, in m/s², world frame.

        A lander that turns trades vertical against horizontal error, but keeps `least_lift`.
        """
        xp, nominal, gains = namespace(state.fuel), self.nominal, self.gains
        kept, step = self._split(memory), self.period * TICK
        estimate, wanted = ThrustEstimate(*kept.thrust), wanted - self.disturbance(memory)
        lift, begun = xp.maximum(wanted.y, least_lift), estimate.seconds > 0
        if nominal.vehicle.turns:
            effort, rates = self._pointed(scales, state, replace(wanted, y=lift), least_lift)
            steering, steady, torque = self._torques(state, effort, rates, kept.torque, begun)
            kept = kept._replace(torque=torque)
        else:
            effort = self._effort(scales, lift)
            steering = [xp.clip(each / scales.lateral, -1.0, 1.0) for each in (wanted.x, wanted.z)]
        command, owed = modulate(nominal, [effort, *steering], kept.debts, kept.losses)
        given = effort + kept.debts[0] - owed[0]
        if kept.losses and (rate := gains.thrust_observer) is not None:
            throttles = nominal.vehicle.split(command).throttles
            share = xp.minimum(BLAME * step * rate + 0 * given, 1.0)
            losses, explained = blame_engines(
                nominal, state, kept.losses, throttles, steady, share, step
            )
            torque = [*(Vector(*kept.torque) - explained)]
            kept = kept._replace(torque=torque, losses=losses)
        if kept.force:
            thrust = body_axes(state.attitude).y * (scales.push * estimate.effort)
            if not nominal.vehicle.turns:
                thrust = Vector(steering[0], ZERO, steering[1]) * scales.lateral
            force = ForceEstimate(*kept.force).after(
                state, thrust, step, gains.force_observer, begun
            )
            kept = kept._replace(force=[*force])
        estimate = estimate.after(nominal, scales, state, given, step, gains)
        return command, [
            row for part in kept._replace(thrust=[*estimate], debts=owed) for row in part
        ]

    def burn(
        self, state: State, aim: Vector, effort: Array, memory: Sequence[Array]
    ) -> tuple[list[Array], list[Array]]:
        """As `command`, for a given share of the thrust and a unit vector to point it along."""
        kept, scales = self._split(memory), Scales.of(self.nominal, state.fuel)
        (seconds, *rest), spin = kept.thrust, self.allowance(scales, state).spin
        rates, xp = self._rates(scales, state, aim, spin), namespace(effort)
        given = self._effort(scales, effort * scales.push)
        steering, _, torque = self._torques(
            state, xp.maximum(effort, given), rates, kept.torque, seconds > 0
        )
        command, owed = modulate(self.nominal, [given, *steering], kept.debts)
        kept = kept._replace(
            thrust=[seconds + self.period * TICK, *rest], debts=owed, torque=torque
        )
        return command, [row for part in kept for row in part]

    def _pointed(
        self, scales: Scales, state: State, wanted: Vector, least_lift: Array
    ) -> tuple[Array, Vector]:
        """The share of the thrust for the present attitude, and the body rates toward a better."""
        xp, gains, lift = namespace(state.fuel), self.gains, wanted.y
        allowed = self.allowance(scales, state)
        support = xp.maximum(lift, gains.least_lift * scales.lateral)
        shrink = xp.minimum(allowed.lean * support / (wanted.horizontal_norm() + 1e-6), 1.0)
        aim = Vector(wanted.x * shrink, support, wanted.z * shrink)
        up = body_axes(state.attitude).y
        weighted = Vector(up.x, gains.lift_weight * up.y, up.z)
        thrust = weighted.dot(Vector(aim.x, lift, aim.z)) / weighted.dot(up)
        thrust = xp.where(up.y > 0, xp.maximum(thrust, least_lift / xp.maximum(up.y, 0.1)), 0.0)
        rates = self._rates(scales, state, aim * (1 / aim.norm()), allowed.spin)
        return self._effort(scales, thrust), rates

    def _effort(self, scales: Scales, thrust: Array) -> Array:
        xp, performance = namespace(thrust), capabilities(self.nominal)
        effort = xp.maximum(thrust / scales.push, performance.least_effort)
        if performance.steers_by_gimbal_alone:
            least, most = self.nominal.vehicle.engine.settings
            hovering, burning = scales.lateral / scales.push, least / most
            # It stays lit, unless it could not sink at its least throttle.
            lit = xp.where(burning < 0.9 * hovering, burning, 0.0)
            effort = xp.maximum(effort, xp.maximum(STEERING_LIFT * hovering, lit))
        return xp.minimum(effort, 1.0)

    @property
    def _pulse_seconds(self) -> float:
        """Of the shortest pulse of the rcs; the turn rate is no finer than that."""
        vehicle = self.nominal.vehicle
        if not vehicle.proportional:
            return self.period * TICK
        return max(vehicle.rcs.shortest_pulse or 0, TICK) if vehicle.rcs else 0.0

    @property
    def _rate_seconds(self) -> Any:
        """The rate loop's time constant."""
        return self.gains.rate_loop * self.period * TICK + 2 * capabilities(self.nominal).turn_delay

    def _pointing(self, scales: Scales) -> Array:
        """In rad/s for each rad of error."""
        xp = namespace(scales.response)
        return xp.minimum(self.gains.pointing / scales.response, 0.55 / self._rate_seconds)

    def _rates(self, scales: Scales, state: State, aim: Vector, fastest: Array) -> Vector:
        """The body rates that turn the thrust toward a unit vector in nearly the least time."""
        xp = namespace(state.fuel)
        envelope = self.nominal.envelope
        pointing = self._pointing(scales)
        seen = body_axes(state.attitude).to_body(aim)
        stretch = xp.sqrt(2 / (1.001 + seen.y))  # from the angle's sine to its chord

        def rate_for(error: Array, turn: Array) -> Array:
            return xp.sign(error) * closing_speed(xp.abs(error), self.gains.slew * turn, pointing)

        yaw = 0 * stretch
        if envelope and envelope.heading_deg:
            twist, free = twist_of(state.attitude), FREE_HEADING * envelope.heading_deg * DEGREE
            yaw = rate_for(xp.clip(twist, -free, free) - twist, scales.turn.y)
        turn = scales.turn
        rates = Vector(rate_for(seen.z * stretch, turn.x), yaw, rate_for(-seen.x * stretch, turn.z))
        return rates * (fastest / xp.maximum(rates.norm(), fastest))

    def _torques(
        self, state: State, effort: Array, wanted: Vector, kept: Sequence[Array], begun: Array
    ) -> tuple[list[Array], Vector, list[Array]]:
        """Follow the wanted body rates, and cancel the torque that no command accounts for.

        That torque's acceleration is estimated as z + gain·rate, with z in memory. Returns the
        commands, that estimate, and the next z.
        """
        xp, performance, seconds = namespace(effort), capabilities(self.nominal), self._rate_seconds
        rates = body_axes(state.attitude).to_body(state.angular_velocity)
        responses = performance.steering_response(xp.maximum(state.fuel, 0.0), effort)
        gain = self.gains.trim / seconds
        torques, steadies, observer = list[Array](), list[Array](), list[Array]()
        for rate, aim, response, reach, z in zip(
            rates, wanted, responses, performance.steering_reach, kept, strict=True
        ):
            if not reach:
                for rows in (torques, steadies, observer):
                    rows.append(0 * rate)
                continue
            steady = xp.where(begun, z + gain * rate, 0.0)
            torques.append(xp.clip(((aim - rate) / seconds - steady) / response, -reach, reach))
            steadies.append(steady)
            explained = steady + response * torques[-1]
            observer.append(steady - gain * (rate + explained * (self.period * TICK)))
        return torques, Vector(*steadies), observer


def closing_speed(distance: Array, braking: Any, gain: Any) -> Array:
    """The speed that `braking` stops within the distance; close in, `gain` times the distance."""
    knee = braking / gain
    return namespace(distance).sqrt(2 * braking * distance + knee**2) - knee


def command_period(nominal: Scenario) -> int:
    """The ticks between two commands: the most at which the autopilot still flies well."""
    vehicle, performance = nominal.vehicle, capabilities(nominal)
    if vehicle.proportional and not (vehicle.main_engine and vehicle.engine.throttle is None):
        sluggish = float(Scales.of(nominal, vehicle.fuel).response) > 1.5
        ticks = 10 if sluggish else 5
    else:  # one pulse of the main engine must change the speed by little
        pulse = 0.3 * performance.limits.safe_sink / performance.acceleration(0)
        if vehicle.turns and not vehicle.proportional:  # and one of the rcs the turn rate
            rate = 0.3 * performance.limits.angular_velocity_deg * DEGREE
            pulse = min(pulse, rate / max(performance.angular_acceleration(0)))
        ticks = min(max(math.floor(pulse / TICK), 2), 5)
    return max(ticks, nominal.limits.decision_ticks)
