"""The flight loop: sensors, delay, allocation, physics and outcome rules, closed around a pilot.

Training, campaigns, telemetry, the cockpit and the Gymnasium environments all drive this one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array, select
from lowgate.errors import InputError
from lowgate.navigation.navigator import Navigator, Sensed
from lowgate.physics.actuators import TICK, ActuatorState, Demand
from lowgate.physics.allocation import Allocation, Latched
from lowgate.physics.dynamics import Load, Plant, PlantState, Residual, State
from lowgate.physics.gear import is_too_steep
from lowgate.physics.hardware import Hardware, count_hardware
from lowgate.physics.vectors import NOTHING, Vector
from lowgate.scenarios.delay import DelayedCommand, empty_queue, send
from lowgate.scenarios.dispersions import disperse, drawn_vector
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.instruments import Instruments, read_instruments
from lowgate.scenarios.models import Model, models_of
from lowgate.scenarios.outcomes import FLYING, Outcome, judge
from lowgate.scenarios.precision import needs_compensation
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import (
    FORCE_SOURCE,
    OWN_SOURCES,
    Noise,
    Reading,
    draw_estimate_gains,
    is_noisy,
    reading_number,
    scale_estimate,
    sense,
)

# It is given a tick's number within the decision, the flights before and after it, and its own
# notes so far. It returns the flights to go on from, and its notes.
type TickHook[NotesT] = Callable[[Array, Flight, Flight, NotesT], tuple[Flight, NotesT]]


class Mistake(IntEnum):
    """Compiled code cannot raise. So a user's mistake ends its flight with one of these."""

    NOT_FINITE = FLYING - 1
    OUT_OF_RANGE = FLYING - 2
    FRACTION = FLYING - 3
    INVALID_HARDWARE = FLYING - 4
    FIRST_MODEL = FLYING - 5  # and one less for each later model


_COMPLAINTS = {
    Mistake.NOT_FINITE: "a number that is not finite",
    Mistake.OUT_OF_RANGE: "a command out of range (0 to 1 for thrust, and -1 to 1 for steering)",
    Mistake.FRACTION: "a fraction, and this vehicle's engines are on or off (round the "
    "commands, or set vehicle.commands: proportional)",
    Mistake.INVALID_HARDWARE: "a setting that the hardware does not have (a throttle is 0 to 1, "
    "alike for engines that do not steer; a jet is 0 or 1; a couple or side engine is -1, 0 or 1)",
}


class LoopState(NamedTuple):
    """A batch of flights between two decisions. A field that nothing needs is None."""

    flight: Flight
    draws: Array | None  # of `draw_names`
    noise_seed: Array | None  # of the sensors and the unknown force
    queue: Array | None  # of delayed commands
    instruments: Instruments | None = None
    scanned: Array | None = None  # where the lidar's map has arrived


def _static() -> Any:
    return field(metadata={"static": True})


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FlightLoop:
    """A scenario in motion. As a pytree its leaves are the scenario's numbers."""

    scenario: Scenario
    period: int = _static()  # ticks for which each command is held
    models: tuple[Model, ...] = _static()
    holds_readings: bool = _static()  # a decision can fall between two readings
    compensates: bool = _static()  # for rounding in the running sums
    overdraft: bool = _static()  # a training aid; see `Plant.tick`
    navigator: Navigator | None = None  # it has no leaves
    runs_filter: bool = field(default=True, metadata={"static": True})  # else the pilot has its own

    @classmethod
    def of(
        cls, scenario: Scenario, period: int, overdraft: bool = False, runs_filter: bool = True
    ) -> Self:
        readings = round((scenario.sensors.rate or 0) * period * TICK, 6)
        holds = bool(readings % 1) or any(d.key == "sensors.rate" for d in scenario.dispersions)
        models, compensates = models_of(scenario), needs_compensation(scenario)
        navigator = scenario.navigator()  # it takes its readings at the decisions themselves
        return cls(
            scenario,
            period,
            models,
            holds and not navigator,
            compensates,
            overdraft,
            navigator,
            runs_filter,
        )

    def flown(self, now: LoopState) -> Scenario:
        """The scenario with each flight's own draws."""
        return disperse(self.scenario, now.draws)

    def begin(self, state: State, draws: Array | None, noise_seed: Array) -> LoopState:
        """Flights at their first tick, with cold engines and no command under way."""
        vehicle, zeros = self.scenario.vehicle, jnp.zeros_like(state.fuel)
        ticks = zeros.astype(jnp.int32)
        flight = Flight(
            state,
            ticks,
            jnp.full_like(ticks, FLYING),
            ActuatorState.at_rest(vehicle, zeros),
            Allocation(vehicle).at_rest(zeros),
            Residual.zero(zeros) if self.compensates else None,
            state if self.holds_readings else None,
        )
        instrumented = self.navigator or self.scenario.has_sensor_faults
        return LoopState(
            flight,
            draws if draws is not None and len(draws) else None,
            noise_seed if is_noisy(self.scenario) else None,
            empty_queue(self.scenario, self.period, len(vehicle.channels), len(zeros)),
            Instruments.at_rest(state, self.navigator, self.runs_filter) if instrumented else None,
            self.scenario.lidar and zeros > 0,
        )

    def observe(self, now: LoopState) -> tuple[LoopState, Reading]:
        """What the pilot is told. Asking twice gives the same estimate."""
        flown, flight = self.flown(now), now.flight
        truth = flight.state if flight.sample is None else flight.sample
        noise = Noise(now.noise_seed, reading_number(flown, flight.ticks))
        reading = Reading(sense(flown, truth, now.draws, noise), flight.ticks * TICK, {})
        navigator, instruments = self.navigator, now.instruments
        names = navigator.channels if navigator else []
        if instruments:
            instruments, sensed = read_instruments(
                flown, navigator, instruments, flight, reading.estimate, now.draws, noise
            )
            channels = dict(zip(names, sensed.rows(), strict=False))
            reading = Reading(sensed.state, reading.seconds, channels)
        for number, model in enumerate(self.models):
            if model.kind == "sensor":
                reading = model.read(flown, reading, truth, noise, OWN_SOURCES + number)
                flight = flight.ended(~_is_finite(reading), Mistake.FIRST_MODEL - number)
        if navigator and instruments:
            sensed = Sensed.from_rows(reading.estimate, [reading.channels[name] for name in names])
            reading = reading._replace(
                sensed=sensed, estimate_gains=draw_estimate_gains(flown, noise)
            )
            if instruments.filter:
                filter_state, estimate = navigator.cycle(instruments.filter, sensed)
                instruments = instruments._replace(filter=filter_state)
                reading = reading._replace(
                    estimate=scale_estimate(estimate, reading.estimate_gains)
                )
        now = now._replace(flight=flight, instruments=instruments)
        return self._diverted(now, reading) if flown.lidar else (now, reading)

    def _diverted(self, now: LoopState, reading: Reading) -> tuple[LoopState, Reading]:
        """Once the map has arrived, the pilot is told its position from the chosen site."""
        lidar = self.scenario.lidar
        assert lidar
        scanned = now.scanned | (now.flight.state.position.y <= lidar.height)
        aim = drawn_vector(self.scenario, now.draws, "site") * (
            ~scanned if lidar.rehearsal else scanned
        )
        estimate = reading.estimate._replace(position=reading.estimate.position - aim)
        return now._replace(scanned=scanned), reading._replace(estimate=estimate, site=aim)

    def step[NotesT](
        self,
        now: LoopState,
        command: Array,
        hook: TickHook[NotesT] | None = None,
        notes: Any = None,
        hardware: Array = None,
    ) -> tuple[LoopState, DelayedCommand, NotesT]:
        """Fly one decision of a command [channels, batch].

        `hardware`, as in `DelayedCommand`, takes the place of the simulator's allocation.
        Also returns what reached the actuators, and the hook's last notes.
        """
        queue, arriving = send(self.flown(now), now.queue, command, self.period)
        arriving = arriving._replace(hardware=hardware)
        flight, notes = self.hold(now, arriving, hook, notes)
        return now._replace(flight=flight, queue=queue), arriving, notes

    def preview_commands(self, now: LoopState, command: Array) -> Array:
        """Return what `step` would pass to the allocation, as [ticks, channels, batch]."""
        _, arriving = send(self.flown(now), now.queue, command, self.period)
        return jnp.stack([arriving.at(tick) for tick in range(self.period)])

    def _split_hardware(self, hardware: Array, tick: Array | slice) -> Hardware:
        """Return the settings at `tick` of the decision."""
        table = hardware.reshape(self.period, -1, hardware.shape[-1])[tick]
        rows = jnp.unstack(table, axis=-2)
        return Hardware.from_rows(count_hardware(self.scenario.vehicle), rows)

    def hold[NotesT](
        self,
        now: LoopState,
        arriving: DelayedCommand,
        hook: TickHook[NotesT] | None = None,
        notes: Any = None,
    ) -> tuple[Flight, NotesT]:
        """The part of `step` that follows the delay."""
        flown, rows = self.flown(now), arriving.unstacked()
        plant = flown.plant()

        def tick(number: Array, carry: tuple[Flight, NotesT]) -> tuple[Flight, NotesT]:
            before, notes = carry
            if arriving.hardware is None:
                allocation = Allocation(flown.vehicle)
                latched, demand = allocation.demand(before.latched, rows.at(number), before.ticks)
            else:
                latched = before.latched
                demand = self._split_hardware(arriving.hardware, number).to_demand(flown.vehicle)
            after = self._tick(flown, plant, before, latched, demand, now.noise_seed)
            return hook(number, before, after, notes) if hook else (after, notes)

        flight, notes = jax.lax.fori_loop(0, self.period, tick, (now.flight, notes))
        legs = flown.vehicle.legs
        if (
            flown.ground
            and flown.vehicle.turns
            and legs
            and len(legs.footpads) > 2
            and not legs.gear
        ):
            tips = (flight.outcome == int(Outcome.TOUCHDOWN)) & is_too_steep(plant, flight.state)
            flight = flight._replace(
                outcome=jnp.where(tips, int(Outcome.TIPPED_OVER), flight.outcome)
            )
        return flight, notes

    def _tick(
        self,
        flown: Scenario,
        plant: Plant,
        flight: Flight,
        latched: Latched,
        demand: Demand,
        seed: Array,
    ) -> Flight:
        outside = Load(_unknown_force(flown, Noise(seed, flight.ticks)))
        for number, model in enumerate(self.models):
            if model.kind == "force":
                load = model.load(flown, flight.state, flight.ticks * TICK)
                flight = flight.ended(~_is_finite(load), Mistake.FIRST_MODEL - number)
                outside = Load(outside.force + load.force, outside.torque + load.torque)

        before = PlantState(flight.state, flight.actuators, flight.residual)
        moved = plant.tick(before, demand, flight.ticks, outside, self.overdraft), latched
        (state, actuators, residual), latched = select(
            flight.flying, moved, (before, flight.latched)
        )
        ticks, sample = flight.ticks + flight.flying, flight.sample
        verdict = judge(flown, plant, state, ticks, self.overdraft)
        outcome = jnp.where(flight.flying, verdict, flight.outcome)
        if sample is not None:
            read = reading_number(flown, ticks) > reading_number(flown, flight.ticks)
            sample = select(read, state, sample)
        return Flight(state, ticks, outcome, actuators, latched, residual, sample)

    def screen(
        self, now: LoopState, command: Array, memory: Array, hardware: Array = None
    ) -> LoopState:
        """End the flights for which a pilot has given what the vehicle cannot take."""
        finite = jnp.isfinite(command).all(0) & jnp.isfinite(memory).all(0)
        flight = now.flight.ended(~finite, Mistake.NOT_FINITE)
        for row, channel in zip(command, self.scenario.vehicle.channels, strict=True):
            flight = flight.ended(
                (row < channel.least) | (row > channel.most), Mistake.OUT_OF_RANGE
            )
            flight = flight.ended(channel.whole & (row % 1 != 0), Mistake.FRACTION)
        if hardware is not None:
            settings = self._split_hardware(hardware, slice(None))
            is_valid = jnp.stack(settings.list_conditions(self.scenario.vehicle)).all((0, 1))
            flight = flight.ended(~is_valid, Mistake.INVALID_HARDWARE)
        return now._replace(flight=flight)

    def raise_mistakes(self, outcome: Array, ticks: Array = None, pilot: str = "the pilot") -> None:
        """Report the first `Mistake` among some flights' outcomes, if there is one."""
        for lane in np.flatnonzero(np.asarray(outcome) < FLYING)[:1]:
            code = int(outcome[lane])
            when = "" if ticks is None else f"{int(ticks[lane]) * TICK:.2f} s into a flight, "
            culprit = pilot
            if code <= Mistake.FIRST_MODEL:
                culprit, code = str(self.models[Mistake.FIRST_MODEL - code]), Mistake.NOT_FINITE
            raise InputError(f"{culprit}: {when}it gave {_COMPLAINTS[Mistake(code)]}")


def _unknown_force(flown: Scenario, noise: Noise) -> Vector:
    if not (force := flown.force):
        return NOTHING
    steady = Vector(force.x, force.y, force.z)
    if force.noise is None:
        return steady
    return steady + Vector(*noise.gaussian(FORCE_SOURCE, 3)) * force.noise


def _is_finite(tree: Any) -> Array:
    arrays = [leaf for leaf in jax.tree.leaves(tree) if isinstance(leaf, jax.Array)]
    return reduce(jnp.logical_and, map(jnp.isfinite, arrays))
