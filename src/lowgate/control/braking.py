"""The braking phase, from orbit to high gate, where any of lowgate's pilots takes over.

Along the ground it asks for the steady thrust that, by the rocket equation, would stop the lander
just past the gate. Height and crossrange follow the zero-effort miss. It coasts until that takes
most of the engine. `control.braking_plan` chooses its `BrakingSettings` for a scenario.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from lowgate.arrays import Array, namespace
from lowgate.control.autopilot import Autopilot
from lowgate.control.gains import AutopilotGains
from lowgate.control.limits import tangent
from lowgate.files.settings import NonNegative, Positive, Settings
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.phases import Gate, approach_of, high_gate
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.scenarios.starts import middle_start

# Shares of the engine's greatest thrust. The rest is left for a weak engine or a heavy lander.
IGNITION = 0.88
THROTTLE_UP, THROTTLE_DOWN = 0.93, 0.84  # for an engine with a gap under its full thrust
LEVEL_SHARE = 0.95  # of the thrust, that brakes
LEAD = 0.4  # of the approach's time, by which it aims past the gate so that its gains stay finite
SMOOTHING = 2.0  # s
TILT_MARGIN = 7.0  # ° under the envelope's limit
STEEPEST = 100.0  # °

Decide = Callable[[Reading, Array], tuple[Array, Array]]


class BrakingSettings(Settings):
    """The parameters of the law. A policy stores them; one that stores none has these defaults."""

    # The fraction of the peak thrust that the law must demand before it stops coasting.
    ignition_throttle: Annotated[Positive, Field(le=1)] = IGNITION
    # The deceleration is multiplied by 1 + speed_gain·(speed / orbital speed)². This brakes early,
    # while the centrifugal acceleration carries the weight and so leaves more thrust for braking.
    speed_gain: Annotated[NonNegative, Field(le=1)] = 0
    # kg at high gate, with which training flights start; by default, an estimate.
    gate_fuel: Positive | None = None


class ThrustCommand(NamedTuple):
    """The output of the guidance, before attitude control."""

    direction: Vector  # unit vector, in the world frame
    normalized_thrust: Array  # fraction of the top of the throttle range; 0 while coasting
    at_full: Array  # true where the engine is at its `full_throttle` setting instead


class Phase(NamedTuple):
    """What the law keeps, before its autopilot's memory. The first three are 0 or 1."""

    handed_over: Array
    burning: Array
    at_full: Array
    braking: Array  # m/s², smoothed
    lift: Array


class Braking(NamedTuple):
    """The law for one nominal scenario."""

    nominal: Scenario
    gate: Gate
    autopilot: Autopilot
    settings: BrakingSettings

    @property
    def memory_size(self) -> int:
        return len(Phase._fields) + self.autopilot.memory_size

    def command(self, state: State, memory: Sequence[Array]) -> tuple[list[Array], list[Array]]:
        """Return the command's components and the next memory."""
        xp, phase_size = namespace(state.fuel), len(Phase._fields)
        smoothing_weight = min(self.autopilot.period * TICK / SMOOTHING, 1.0)
        thrust, phase = self.compute_thrust(state, Phase(*memory[:phase_size]), smoothing_weight)
        components, autopilot_memory = self.autopilot.burn(
            state, thrust.direction, thrust.normalized_thrust, memory[phase_size:]
        )
        for index in range(len(self.nominal.vehicle.split(components).throttles)):
            components[index] = xp.where(thrust.at_full, 1.0, components[index])
        return components, [*phase, *autopilot_memory]

    def compute_thrust(
        self, state: State, last: Phase, smoothing_weight: Array
    ) -> tuple[ThrustCommand, Phase]:
        """Run the guidance once. It reads only the position, the velocity and the fuel.

        `smoothing_weight` is the weight of the new demand against that in `last`.
        """
        xp, nominal, performance = namespace(state.fuel), self.nominal, capabilities(self.nominal)
        braking, lift, across = self._wanted(state)
        # Nothing is smoothed at the first command, when `braking` is still zero.
        weight = xp.where(last.braking > 0, smoothing_weight, xp.ones_like(braking))
        braking, lift = (
            old + weight * (new - old) for old, new in zip(last[3:], (braking, lift), strict=True)
        )

        push = performance.acceleration(xp.maximum(state.fuel, 0.0))
        peak = self._peak(state)
        demand = xp.sqrt(braking * braking + lift * lift) / peak
        burning = (last.burning > 0) | (demand > self.settings.ignition_throttle)
        thrust, at_full = xp.minimum(demand * peak, push), demand < 0
        if performance.peak_effort > 1:
            offset = self.settings.ignition_throttle - IGNITION
            at_full = xp.where(
                last.at_full > 0, demand > THROTTLE_DOWN + offset, demand > THROTTLE_UP + offset
            )
            thrust = xp.where(at_full, peak, thrust)

        tilt = STEEPEST + 0 * lift
        if nominal.envelope and nominal.envelope.tilt_deg:
            ahead = state.position.y + 3 * xp.minimum(state.velocity.y, 0.0)
            tilt = xp.minimum(nominal.envelope.tilt_limit(ahead) - TILT_MARGIN, tilt)
        rise = tangent((90 - xp.maximum(tilt, 10.0)) * DEGREE)
        up = xp.clip(lift / thrust, rise / xp.sqrt(1 + rise * rise), 0.99)
        side = xp.clip(across / thrust, -0.1, 0.1)
        aim = Vector(-xp.sqrt(1 - up * up), up, side)
        effort = xp.where(burning, thrust / push, 0.0)
        arrived = (last.handed_over > 0) | (state.velocity.x < self.gate.speed)
        flags = [xp.astype(flag, xp.float32) for flag in (arrived, burning, at_full)]
        phase = Phase(flags[0], flags[1], flags[2], braking, lift)
        return ThrustCommand(aim / aim.norm(), effort, at_full), phase

    def _peak(self, state: State) -> Array:
        """In m/s², at the engine's greatest thrust."""
        performance = capabilities(self.nominal)
        fuel = namespace(state.fuel).maximum(state.fuel, 0.0)
        return performance.acceleration(fuel) * performance.peak_effort

    def _wanted(self, state: State) -> tuple[Array, Array, Array]:
        """In m/s² from thrust: against the motion along X, upward, and along Z."""
        xp, gate, world = namespace(state.fuel), self.gate, self.nominal.world()
        performance, (position, velocity, *_) = capabilities(self.nominal), state
        # An engine that burns nothing is taken as one with a very fast exhaust.
        exhaust = (
            LEVEL_SHARE * performance.thrust / max(performance.flow, 1e-5 * performance.thrust)
        )
        at_gate = capabilities(approach := approach_of(self.nominal))
        last = (
            LEVEL_SHARE
            * self.settings.ignition_throttle
            * at_gate.peak_effort
            * at_gate.acceleration(approach.vehicle.fuel)
        )
        speed = xp.maximum(velocity.x, gate.speed)
        room = xp.maximum(-position.x - gate.range + gate.speed**2 / (2 * last), 0.05 * gate.range)
        # Its acceleration grows as it lightens. These are the first terms of the rocket equation.
        ratio = speed / exhaust
        braking = speed * speed / (2 * room) * (1 - ratio * (1 / 3 - ratio * (1 / 12 - ratio / 60)))
        if np.any(self.settings.speed_gain):
            assert self.nominal.body
            orbital_speed_squared = self.nominal.gravity * self.nominal.body.radius
            gain = self.settings.speed_gain / orbital_speed_squared
            braking = braking * (1 + gain * speed * speed)
        reachable = xp.minimum(braking, self._peak(state))
        to_gate = exhaust / reachable * (1 - xp.exp((gate.speed - speed) / exhaust))

        lead = LEAD * 2 * gate.range / gate.speed
        to_go = to_gate + lead
        miss = gate.height - gate.sink * lead - position.y - velocity.y * to_go
        climb = 6 * miss / to_go**2 + 2 * (gate.sink + velocity.y) / to_go
        carried = world.transport_rate(position, velocity).cross(velocity) - world.gravity(position)
        across = -6 * position.z / (to_go + lead) ** 2 - 4 * velocity.z / (to_go + lead)
        return braking, climb + carried.y, across + carried.z


def braking_phase(
    nominal: Scenario, period: int, settings: BrakingSettings | None = None
) -> Braking | None:
    """Return the law for commands `period` ticks apart, or None unless it starts from orbit."""
    gate, settings = high_gate(nominal), settings or BrakingSettings()
    return gate and Braking(nominal, gate, Autopilot(nominal, AutopilotGains(), period), settings)


def get_approach(nominal: Scenario, settings: BrakingSettings | None) -> Scenario:
    """Return the scenario from high gate on, with the propellant that `settings` leave there."""
    return approach_of(nominal, settings.gate_fuel if settings else None)


def after_braking(
    braking: Braking | None, decide: Decide, reading: Reading, memory: Array
) -> tuple[Array, Array]:
    """A pilot's command and next memory, of which any braking phase has the last rows.

    Until the hand-over, `decide` keeps its first memory, and its commands go unused.
    """
    if braking is None:
        return decide(reading, memory)
    state, xp = reading.estimate, namespace(reading.estimate.fuel)
    rows = [memory[row, :] for row in range(-braking.memory_size, 0)]
    own = memory[: -braking.memory_size, :]
    command, kept = (xp.stack(each) for each in braking.command(state, rows))
    handed_over = kept[0, :] > 0
    gate = middle_start(approach_of(braking.nominal)).rows()
    seen = [
        xp.where(handed_over, row, float(at)) for row, at in zip(state.rows(), gate, strict=True)
    ]
    given, after = decide(reading._replace(estimate=State.from_rows(seen)), own)
    after = xp.concat([xp.where(handed_over, after, own), kept], axis=0)
    return xp.where(handed_over, given, command), after
