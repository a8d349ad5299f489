"""A fixed number of flights side by side, flown for one segment: a few decisions."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array, select
from lowgate.compilation import campaign_jit, repeatable_jit, wide_jit
from lowgate.evaluation.navigation import NavigationTally
from lowgate.physics.vehicle import Vehicle
from lowgate.pilots.compiled import CompiledPilot
from lowgate.pilots.pilot import Pilot
from lowgate.scenarios.delay import DelayedCommand
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.loop import FlightLoop, LoopState
from lowgate.scenarios.outcomes import box_margin, margins
from lowgate.scenarios.starts import Starts, start_state
from lowgate.seeds import Stream, stream_key

LANES = 1024
DECISIONS_PER_SEGMENT = 12
FAR = (4, 16)  # target radii. A low final approach would hide a near miss further out.


class Tally(NamedTuple):
    """Kept up at each decision. The first three have a row for each of `vehicle.actuator_names`."""

    firing: Array
    firing_ticks: Array
    switchings: Array  # on or off
    # m, the least under the lowest point: while not over the target, then beyond each `FAR` circle
    clearances: list[Array]
    peak_spin: Array  # rad/s
    margins: list[Array]  # the least at any tick, to each limit of the envelope
    box_margin: Array = None  # m, the least, if there is a flight box
    navigation: NavigationTally | None = None


class Lanes(NamedTuple):
    """The flights that are under way, with the lanes along the last axis."""

    loop: LoopState
    tally: Tally
    memory: Array  # the pilot's


class Decisions(NamedTuple):
    """What each decision of a segment began from, and what it held. Time is the first axis."""

    flight: Flight
    arriving: DelayedCommand
    navigation: Array = None  # the filter's errors and σ, if there is one


@partial(jax.jit, static_argnames="memory_size")
def begin(loop: FlightLoop, starts: Starts, memory_size: int) -> Lanes:
    """Lanes at the start of these flights."""
    flown, width = disperse(loop.scenario, starts.draws), len(starts.numbers)
    state = start_state(flown, jnp.asarray(starts.values))
    zeros = jnp.zeros((len(flown.vehicle.actuator_names), width), jnp.float32)
    clearances = [flown.plant().clearance(state)] * (1 + len(FAR))
    spin = state.angular_velocity.norm()
    box = flown.limits.box
    return Lanes(
        loop.begin(state, starts.draws, starts.noise_seeds),
        Tally(
            zeros,
            zeros,
            zeros,
            clearances,
            spin,
            [*margins(flown, state).values()],
            box and box_margin(box, state),
            NavigationTally.zero(width) if loop.navigator and loop.runs_filter else None,
        ),
        jnp.zeros((memory_size, width), jnp.float32),
    )


@wide_jit
def refill(loop: FlightLoop, lanes: Lanes, starts: Starts, idle: Array) -> Lanes:
    """Begin these starts in the idle lanes."""
    return select(idle, begin(loop, starts, len(lanes.memory)), lanes)


def fly_compiled_segment(
    loop: FlightLoop, pilot: Pilot, lanes: Lanes, numbers: Array, seed: Array, sampled: bool
) -> tuple[Lanes, Decisions]:
    """It records whether or not anybody asks, so that a replay runs the very same program."""
    fly = _fly_own_code if pilot.trusted and not loop.models else _fly_users_code
    return fly(loop, pilot, lanes, numbers, seed, sampled)


def _fly(
    loop: FlightLoop, pilot: Pilot, lanes: Lanes, numbers: Array, seed: Array, sampled: bool
) -> tuple[Lanes, Decisions]:
    def draw(number: Array, tick: Array) -> Array:
        key = jax.random.fold_in(stream_key(seed, Stream.EVALUATION_ACTIONS, number), tick)
        return jax.random.uniform(key, (pilot.signature.action_size,), jnp.float32)

    def decide(lanes: Lanes, _: None) -> tuple[Lanes, Decisions]:
        now, reading = loop.observe(lanes.loop)
        noise = jax.vmap(draw, out_axes=1)(numbers, now.flight.ticks) if sampled else None
        command, memory = pilot.decide(reading, lanes.memory, noise)
        return _obey(loop, Lanes(now, lanes.tally, memory), command, pilot.trusted)

    return jax.lax.scan(decide, lanes, length=DECISIONS_PER_SEGMENT)


_fly_own_code = campaign_jit(_fly, static_argnames="sampled")
_fly_users_code = repeatable_jit(_fly, static_argnames="sampled")


def fly_host_segment(
    loop: FlightLoop, pilot: Pilot, lanes: Lanes, busy: np.ndarray
) -> tuple[Lanes, Decisions]:
    """For a pilot that JAX cannot trace. It is asked only about flights that count."""
    records = []
    for _ in range(DECISIONS_PER_SEGMENT):
        now, reading = observe(loop, lanes.loop)
        command = np.zeros((pilot.signature.command_size, len(busy)), np.float32)
        memory, asked = np.array(lanes.memory), np.flatnonzero(busy & np.asarray(now.flight.flying))
        if asked.size:
            seen = jax.tree.map(lambda row, asked=asked: np.asarray(row)[asked], reading)
            command[:, asked], memory[:, asked] = pilot.decide(seen, memory[:, asked], None)
        hardware = allocate_hardware(loop, now, pilot, command, memory, asked)
        lanes = Lanes(now, lanes.tally, memory)
        lanes, record = _obey(loop, lanes, command, pilot.trusted, hardware)
        records.append(record)
    return lanes, jax.tree.map(lambda *arrays: np.stack(arrays), *records)


def allocate_hardware(
    loop: FlightLoop, now: LoopState, pilot: Pilot, command: Array, memory: Array, indices: Array
) -> np.ndarray | None:
    """Run the pilot's own allocation, if it has one, for the lanes at `indices`.

    Returns the `hardware` of `FlightLoop.step`, and updates `memory` in place.
    """
    if not (isinstance(pilot, CompiledPilot) and pilot.allocates):
        return None
    commands = np.asarray(_preview_commands(loop, now, command))
    settings, memory[:, indices] = pilot.allocate(commands[..., indices], memory[:, indices])
    hardware = np.zeros((len(settings), memory.shape[1]), np.float32)
    hardware[:, indices] = settings
    return hardware


observe = jax.jit(FlightLoop.observe)
_preview_commands = jax.jit(FlightLoop.preview_commands)


def firing(vehicle: Vehicle, command: Array) -> Array:
    """A command as a setting from 0 to 1 for each of `vehicle.actuator_names`."""
    throttles, lift, steering = vehicle.split(command)
    rows = [*map(vehicle.engine.nearest_setting, throttles), *lift]
    return jnp.clip(jnp.stack(rows + [side for row in steering for side in (row, -row)]), 0, 1)


@partial(jax.jit, static_argnames="trusted")
def _obey(
    loop: FlightLoop, lanes: Lanes, command: Array, trusted: bool, hardware: Array = None
) -> tuple[Lanes, Decisions]:
    now = lanes.loop if trusted else loop.screen(lanes.loop, command, lanes.memory, hardware)
    before, tally, flown = now.flight, lanes.tally, loop.flown(now)

    def note(_: Array, __: Flight, after: Flight, least: list[Array]) -> tuple[Flight, list[Array]]:
        return after, list(map(jnp.minimum, least, margins(flown, after.state).values()))

    navigation = tally.navigation and tally.navigation.after(now)
    now, arriving, least = loop.step(now, command, note, tally.margins, hardware)
    on = jnp.where(before.flying, firing(flown.vehicle, arriving.command), tally.firing)
    state, box = now.flight.state, flown.limits.box
    clearance = flown.plant().clearance(state)
    radii = state.position.horizontal_norm() / flown.target.radius
    tally = Tally(
        on,
        tally.firing_ticks + on * (now.flight.ticks - before.ticks),
        tally.switchings + ((on > 0) != (tally.firing > 0)),
        [
            jnp.where(radii < circle, lowest, jnp.minimum(lowest, clearance))
            for circle, lowest in zip((1, *FAR), tally.clearances, strict=True)
        ],
        jnp.maximum(tally.peak_spin, state.angular_velocity.norm()),
        least,
        box and jnp.minimum(tally.box_margin, box_margin(box, state)),
        navigation,
    )
    decisions = Decisions(before._replace(sample=None), arriving, navigation and navigation.latest)
    return Lanes(now, tally, lanes.memory), decisions
