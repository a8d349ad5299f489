"""The sensors that navigation reads, and the faults of any sensor."""

from typing import Any, NamedTuple, Self

import jax.numpy as jnp

from lowgate.arrays import Array, select
from lowgate.compilation import computed_once
from lowgate.navigation.beams import LEAST_DIP, beam_directions, range_to_ground
from lowgate.navigation.navigator import FilterState, Navigator, Sensed
from lowgate.navigation.settings import Accelerometer
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.failures import EVERY_UNIT
from lowgate.physics.rotations import DEGREE, body_axes, rotate
from lowgate.physics.vectors import Vector
from lowgate.scenarios.dispersions import drawn_vector
from lowgate.scenarios.faults import SENSORS, Strike
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import FAULT_SOURCE, NAVIGATION_SOURCE, Noise, reading_number


class Instruments(NamedTuple):
    """What sensors keep between readings, where they have faults or feed a filter."""

    ticks: Array  # of the last reading; negative before the first
    last: Sensed  # what it gave
    velocity: Vector  # the true one at that tick, from which the accelerometer integrates
    filter: FilterState | None

    @classmethod
    def at_rest(cls, state: State, navigator: Navigator | None, runs_filter: bool) -> Self:
        zeros = jnp.zeros_like(state.fuel)
        last = Sensed.from_rows(state, [zeros] * (len(navigator.channels) if navigator else 4))
        kept = navigator.at_rest(zeros) if navigator and runs_filter else None
        return cls(zeros.astype(jnp.int32) - 1, last, state.velocity, kept)


def read_instruments(
    flown: Scenario,
    navigator: Navigator | None,
    kept: Instruments,
    flight: Flight,
    state: State,
    draws: Array,
    noise: Noise,
) -> tuple[Instruments, Sensed]:
    """Add navigation's sensors and any faults to a measured `state`, if a new reading is due."""
    first, truth = kept.ticks < 0, flight.state
    due = first | (reading_number(flown, flight.ticks) > reading_number(flown, kept.ticks))
    sensed = kept.last._replace(state=state)
    if navigator:
        elapsed = jnp.where(first, 0, flight.ticks - kept.ticks) * TICK
        normal = noise.gaussian(NAVIGATION_SOURCE, 3 + 2 * navigator.beam_count)
        sensed = Sensed(
            _with_hand_over(flown, first, state, truth, draws),
            elapsed,
            _acceleration(flown, truth, kept.velocity, elapsed, draws, Vector(*normal[:3])),
            *_beams(flown, truth, normal[3:]),
        )
    last = select(first, sensed, kept.last)
    for number, strike in enumerate(flown.strikes()):
        if strike.mode.part in SENSORS:
            uniform = noise.uniform(FAULT_SOURCE + number, 2 * max(len(sensed.ranges), 2))
            uniform = computed_once(uniform)
            sensed = _faulty(strike, sensed, last, (flight.ticks + 0.5) * TICK, uniform, first)
    ticks, last, velocity = select(due, (flight.ticks, sensed, truth.velocity), kept[:3])
    after = Instruments(ticks, last, velocity, kept.filter)
    return after, last._replace(elapsed=sensed.elapsed * due)


def _with_hand_over(
    flown: Scenario, first: Array, state: State, truth: State, draws: Array
) -> State:
    """After the hand-over, a position or a velocity that no sensor measures reads zero."""
    assert flown.navigation
    changes = {}
    for name, sigmas in flown.navigation.initial_error:
        normal = drawn_vector(flown, draws, f"bias.initial_{name}")
        error = Vector(*(sigma * each for (_, sigma), each in zip(sigmas, normal, strict=True)))
        later = getattr(state, name) * (name not in flown.unmeasured)
        changes[name] = select(first, getattr(truth, name) + error, later)
    return state._replace(**changes)


def _acceleration(
    flown: Scenario, truth: State, earlier: Vector, elapsed: Array, draws: Array, normal: Vector
) -> Vector:
    """The mean since the last reading, as an inertial unit that corrects for sculling gives it."""
    errors, seconds = flown.sensors.accelerometer or Accelerometer(), jnp.maximum(elapsed, TICK)
    felt = (truth.velocity - earlier) / seconds - flown.world().gravity(truth.position)
    bias = drawn_vector(flown, draws, "bias.accelerometer") * errors.bias
    noise = normal * (errors.noise * jnp.sqrt(TICK / seconds))
    return body_axes(truth.attitude).to_body(felt) + bias + noise


def _beams(flown: Scenario, truth: State, normal: Array) -> tuple[list[Array], list[Array]]:
    """Their ranges, and their range rates as the Doppler shift gives them."""
    ranges, rates = list[Array](), list[Array]()
    if not (beams := flown.sensors.beams):
        return ranges, rates
    world, axes = flown.world(), body_axes(truth.attitude)
    high = world.surface_under(truth.position).altitude >= beams.least_height
    for number, beam in enumerate(beam_directions(beams.count, beams.angle_deg)):
        direction = axes.to_world(beam)
        length = range_to_ground(world, truth.position, direction)
        returns = high & (length <= beams.reach) & (direction.y < -2 * LEAST_DIP)
        error = (beams.range_noise + beams.range_share * length) * normal[2 * number]
        rate = beams.rate_noise * normal[2 * number + 1] - truth.velocity.dot(direction)
        ranges.append(jnp.where(returns, length + error, 0))
        rates.append(jnp.where(returns, rate, 0))
    return ranges, rates


def _faulty(
    strike: Strike, sensed: Sensed, last: Sensed, seconds: Array, uniform: Array, first: Array
) -> Sensed:
    """`uniform` has two rows for each beam, and at least four."""
    (mode, failure), part = strike, strike.failure.part
    active, share = failure.is_active(seconds) & ~first, 1.0 if mode.share is None else mode.share
    errors = (2 * uniform - 1) * (0.0 if mode.size is None else mode.size)
    if part == "beams":
        beams = []
        for number, (length, rate) in enumerate(zip(*sensed[3:], strict=True)):
            wild = (length > 0) & (uniform[2 * number] < share)
            broken = {
                "drops_out": (0 * length, 0 * rate),
                "freezes": (last.ranges[number], last.range_rates[number]),
                "goes_wild": (abs(length + wild * errors[2 * number + 1]), rate),
            }[str(mode.mode)]
            struck = active & ((failure.unit == number) | (failure.unit == EVERY_UNIT))
            beams.append(select(struck, broken, (length, rate)))
        ranges, rates = map(list, zip(*beams, strict=True))
        return sensed._replace(ranges=ranges, range_rates=rates)

    inertial = part == "accelerometer"
    readings: list[Any] = [
        s.acceleration if inertial else getattr(s.state, part) for s in (sensed, last)
    ]
    value, held = readings
    if mode.mode == "goes_wild":
        error = Vector(*errors[1:4]) * (uniform[0] < share)
        error = error * DEGREE if part in ("attitude", "angular_velocity") else error
        held = rotate(value, error) if part == "attitude" else value + error
    elif mode.mode == "drops_out" and (inertial or part == "angular_velocity"):
        held = value * 0
    value = select(active, held, value)
    if inertial:
        return sensed._replace(acceleration=value)
    return sensed._replace(state=sensed.state._replace(**{part: value}))
