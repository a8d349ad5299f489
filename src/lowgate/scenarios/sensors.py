"""The state as a pilot measures it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import jax.numpy as jnp

from lowgate.arrays import Array, to_normal
from lowgate.navigation.navigator import Sensed
from lowgate.navigation.settings import Errors
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, rotate
from lowgate.physics.vectors import NOTHING, Vector
from lowgate.scenarios.dispersions import BIASES
from lowgate.scenarios.schema import Scenario
from lowgate.seeds import hashed_uniform

SEED_ROWS = 2  # uniform numbers that seed a flight's noise, with 24 bits each
PIECEWISE_SEED_ROWS = 32  # or one, and 31 that take turns, so that a part can be drawn again
# Sources of noise. Each mode of a fault has its own, from the last on.
FORCE_SOURCE, NAVIGATION_SOURCE, FAULT_SOURCE = 2, 3, 2048
OWN_SOURCES = 2  # users' sensor models take these, times their most calls, from here on
MAX_NOISE_ROWS = 1024  # of one source


class Reading(NamedTuple):
    """All that a pilot is told at one decision, for a batch of landers."""

    estimate: State  # with the sensors' errors
    seconds: Array = None  # since the start of the flight
    channels: Mapping[str, Array] = {}  # whatever else is measured, by name
    sensed: Sensed | None = None  # what a navigation filter has made the estimate from
    # For flight software with its own filter: the factors that `disturbances.sensor_noise` puts on
    # its estimate of position and velocity, if any.
    estimate_gains: list[Array] | None = None
    site: Vector | None = None  # m from the target: with a lidar, the origin of `estimate`

    def undo_divert(self) -> "Reading":
        """Return this reading with the estimate's position measured from the target."""
        position = self.estimate.position + (self.site or NOTHING)
        return self._replace(estimate=self.estimate._replace(position=position))


class Noise(NamedTuple):
    """The random numbers of one reading. They follow from its flight's seed and its number."""

    seed: Array  # [SEED_ROWS or PIECEWISE_SEED_ROWS, batch]
    reading: Array

    def gaussian(self, source: int, rows: int) -> Array:
        return to_normal(self.uniform(source, rows))

    def uniform(self, source: int, rows: int) -> Array:
        """Numbers [rows, batch]. Each source has its own."""
        places = source * MAX_NOISE_ROWS + jnp.arange(math.ceil(rows / 2))[:, None]
        words = (self.seed * 2**24).astype(jnp.int32)
        key = [words[0], words[1]]
        if len(words) > SEED_ROWS:
            key[1] = jnp.take_along_axis(words, 1 + self.reading[None] % (len(words) - 1), 0)[0]
        return jnp.concatenate(hashed_uniform(key, (self.reading, places)))[:rows]


def is_noisy(scenario: Scenario) -> bool:
    """Its flights may need random numbers."""
    drawn = any(each.key == "disturbances.sensor_noise" for each in scenario.dispersions)
    proportional = drawn or scenario.disturbances.sensor_noise is not None
    buffeted = scenario.force is not None and scenario.force.noise is not None
    instruments = scenario.navigation or scenario.has_sensor_faults
    return (
        proportional or buffeted or bool(scenario.sensors.noise or scenario.models or instruments)
    )


def reading_number(scenario: Scenario, ticks: Array) -> Array:
    """The number of the latest reading. Without a sample rate, every tick has its own."""
    if (rate := scenario.sensors.rate) is None:
        return ticks
    return jnp.floor((ticks + 0.25) * (rate * TICK)).astype(jnp.int32)


def sense(flown: Scenario, truth: State, draws: Array, noise: Noise) -> State:
    """Add the scenario's biases and noise to the true state of the latest reading."""
    sensors, disturbances, state = flown.sensors, flown.disturbances, truth
    distance = truth.position.norm()
    if sensors.longest_range is not None:
        distance = jnp.minimum(distance, sensors.longest_range)
    if sensors.bias:
        state = _with_errors(state, distance, sensors.bias, draws[-len(BIASES) :])
    if sensors.noise:
        state = _with_errors(state, distance, sensors.noise, noise.gaussian(0, len(BIASES)))
    if not flown.navigation:  # else that noise is on the filter's estimate
        state = scale_estimate(state, draw_estimate_gains(flown, noise))
    if disturbances.fuel_gauge is not None:
        state = state._replace(fuel=state.fuel + disturbances.fuel_gauge * flown.vehicle.fuel)
    return state


def draw_estimate_gains(flown: Scenario, noise: Noise) -> list[Array] | None:
    """Return the factors by which `disturbances.sensor_noise` scales position and velocity."""
    if flown.disturbances.sensor_noise is None:
        return None
    return [*1 + flown.disturbances.sensor_noise * noise.gaussian(1, 6)]


def scale_estimate(state: State, gains: list[Array] | None) -> State:
    """Return `state` with its position and velocity times `gains`, if there are any."""
    if gains is None:
        return state
    rows = [value * gain for value, gain in zip(state.rows(), gains, strict=False)]
    return state._replace(position=Vector(*rows[:3]), velocity=Vector(*rows[3:]))


def _with_errors(state: State, distance: Array, sizes: Errors, normal: Array) -> State:
    position, velocity, attitude, rates = (Vector(*normal[row : row + 3]) for row in (0, 3, 6, 9))
    return State(
        state.position + position * (sizes.position + sizes.position_share * distance),
        state.velocity + velocity * sizes.velocity,
        rotate(state.attitude, attitude * (sizes.attitude_deg * DEGREE)),
        state.angular_velocity + rates * (sizes.angular_velocity_deg * DEGREE),
        state.fuel,
    )
