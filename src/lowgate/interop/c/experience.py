"""The states that a pilot meets in its own scenario, for its guard and its self-test."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.lanes import LANES, begin, observe
from lowgate.hazards.survey import surveyed
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import tilt_of, twist_of
from lowgate.pilots.pilot import Pilot
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.scenarios.start import START_VALUES
from lowgate.scenarios.starts import start_values

BANDS = 6  # of height, each with its own ranges
WIDENING = 0.25  # of each range, on both sides
# Each measure, with the least by which its range is widened.
MEASURES = {
    "position_x": 1.0,  # m
    "position_up": 1.0,
    "position_across": 1.0,
    "velocity_x": 0.5,  # m/s
    "velocity_up": 0.5,
    "velocity_across": 0.5,
    "tilt": 0.05,  # rad
    "heading": 0.05,
    "turn_rate": 0.02,  # rad/s
    "fuel": 0.1,  # kg
    "quaternion_length": 0.01,
}
ONE_SIDED = ("tilt", "turn_rate")  # none of these is too small


def measures(state: State) -> list[Array]:
    """The rows of `MEASURES`."""
    attitude, (w, x, y, z) = state.attitude, state.attitude
    length = namespace(w).sqrt(w * w + x * x + y * y + z * z)
    turning = tilt_of(attitude), twist_of(attitude), state.angular_velocity.norm()
    return [*state.position, *state.velocity, *turning, state.fuel, length]


class Experience(NamedTuple):
    """Readings from all phases of many flights, along the last axis."""

    states: np.ndarray  # the rows of `State`
    memory: np.ndarray  # the pilot's, before it decides on each

    def ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """The heights between the bands, and each band's least and most [bands, 2, measures]."""
        values = np.array(measures(State.from_rows([*self.states])))
        edges = np.geomspace(max(values[1].min(), 1), max(values[1].max(), 2), BANDS + 1)
        found = []
        for band in range(BANDS):
            # With half of each neighbour, since flights cross a band between two readings.
            below, above = np.interp([band - 0.5, band + 1.5], range(BANDS + 1), edges)
            inside = values[:, ((values[1] >= below) | (not band)) & (values[1] <= above)]
            low, high = (end(inside if inside.size else values, axis=1) for end in (np.min, np.max))
            low = np.where(np.isin(list(MEASURES), ONE_SIDED), 0, low)
            margin = np.maximum(WIDENING * (high - low), list(MEASURES.values()))
            found.append([low - margin, high + margin])
        return np.float32(edges[1:-1]), np.array(found, np.float32)


def experience_of(pilot: Pilot, nominal: Scenario) -> Experience:
    """As in training, the starts favour their ranges' ends, and a learnt pilot explores."""
    campaign = Campaign(nominal, pilot, 0, sampled=pilot.samples, devices=())
    fractions = np.random.default_rng(0).beta(0.5, 0.5, (START_VALUES, LANES))
    values = np.array(start_values(nominal.start, fractions, likely=True), np.float32)
    starts = surveyed(nominal, campaign.starts(range(LANES))._replace(values=values))
    parts = list[Any]()
    for segment in campaign.segments(starts):
        lanes = segment.lanes
        readings = np.array(observe(campaign.loop, lanes.loop)[1].estimate.rows())
        flying = np.asarray(lanes.loop.flight.flying)
        parts.append((readings[:, flying], np.asarray(lanes.memory)[:, flying]))
        if len(parts) == 1:
            first = jax.device_get(segment.decisions.flight.state).rows()
            parts.append((np.array(first)[:, 0], 0 * np.asarray(lanes.memory)))
    return Experience(*(np.hstack(each) for each in zip(*parts, strict=True)))


def first_readings(pilot: Pilot, nominal: Scenario, count: int) -> Iterator[Reading]:
    """Of one lander that keeps the velocity of its start, as NumPy's arrays."""
    campaign, period = Campaign(nominal, pilot, 0, devices=()), pilot.signature.decision_period
    now = begin(campaign.loop, campaign.starts(range(LANES)), pilot.signature.memory_size).loop
    for _ in range(count):
        now, reading = jax.device_get(observe(campaign.loop, now))
        yield jax.tree.map(lambda row: row[:1], reading)
        state, ticks, *_ = now.flight
        state = state._replace(position=state.position + state.velocity * (period * TICK))
        now = now._replace(flight=now.flight._replace(state=state, ticks=ticks + period))
