"""Flying many numbered flights, in memory that does not grow with their number.

A fixed number of lanes fly side by side, and a lane whose flight has ended takes the next one.
So a long flight holds up nobody, one compiled program serves every campaign size, and a flight's
result depends only on the seed and its own number.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding

from lowgate import progress
from lowgate.devices import (
    AXIS,
    accelerators,
    in_threads,
    split_last_axis,
    stop_if_cancelled,
    usable_cores,
)
from lowgate.errors import InputError
from lowgate.evaluation.lanes import (
    LANES,
    Decisions,
    Lanes,
    Tally,
    begin,
    fly_compiled_segment,
    fly_host_segment,
    refill,
)
from lowgate.hazards.survey import surveyed
from lowgate.pilots.pilot import Pilot
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.loop import FlightLoop
from lowgate.scenarios.models import models_of
from lowgate.scenarios.outcomes import FLYING
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.scenarios.settling import Settling, settle
from lowgate.scenarios.starts import Starts, evaluation_starts
from lowgate.seeds import check_seed

ACCELERATOR_LANES = 16_384  # on each device
BLOCK = 32  # flights for each lane, the most that one thread takes at a time


class Flights(NamedTuple):
    """Finished flights, as NumPy arrays."""

    starts: Starts
    last: Flight  # at its last tick
    tally: Tally
    rest: Settling | None = None  # of a lander with a gear; `last` then has its outcome too


class Segment(NamedTuple):
    """The lanes after a few decisions."""

    slots: np.ndarray  # each lane's place in the starts
    ended: np.ndarray  # the lanes whose flight has ended in this segment
    lanes: Lanes
    decisions: Decisions


def example_reading(scenario: Scenario) -> Reading:
    """The shapes of a reading in a campaign, with the channels of the scenario's sensor models."""
    loop, starts = FlightLoop.of(scenario, 1), evaluation_starts(scenario, 0, range(LANES))
    return jax.eval_shape(lambda: loop.observe(begin(loop, starts, 0).loop)[1])


@dataclass(frozen=True)
class Campaign:
    """A pilot on the numbered flights of one seed."""

    scenario: Scenario
    pilot: Pilot
    seed: int
    sampled: bool = False
    devices: tuple[Any, ...] = field(default_factory=accelerators)  # to shard the lanes over
    lanes: int = LANES  # on each core of a CPU

    def __post_init__(self) -> None:
        check_seed(self.seed)
        self.pilot.validate_scenario(self.scenario)
        models_of(self.scenario)  # refuses a missing one before any work
        if self.sampled and not self.pilot.samples:
            raise InputError("--sampled: this pilot is deterministic; evaluate a run to sample")

    @property
    def simulated_software(self) -> tuple[str, ...]:
        """The flight software in the loop that the simulator supplies to an exported pilot."""
        return self.pilot.list_missing_software(self.scenario)

    @cached_property
    def loop(self) -> FlightLoop:
        """With the scenario's numbers on the device, so that new values compile nothing."""
        period = self.pilot.signature.decision_period
        loop = FlightLoop.of(self.scenario, period, runs_filter=not self.pilot.navigates)
        return jax.device_put(jax.tree.map(np.float32, loop))

    @property
    def threads(self) -> int:
        """On a CPU each core flies its own lanes, and so never waits for another's flights."""
        return usable_cores() if self.pilot.thread_safe and not self._sharded else 1

    @property
    def width(self) -> int:
        """How many lanes fly side by side."""
        return ACCELERATOR_LANES * len(self.devices) if self._sharded else self.lanes

    @property
    def _sharded(self) -> bool:
        return bool(self.devices) and self.pilot.compiles

    def _place(self, tree: Any) -> Any:
        """Hand over arrays whose last axis is the lanes."""
        if not self._sharded:
            return jax.device_put(tree)
        mesh = Mesh(np.array(self.devices), (AXIS,))
        shardings = jax.tree.map(lambda array: NamedSharding(mesh, split_last_axis(array)), tree)
        return jax.device_put(tree, shardings)

    def starts(self, numbers: range | np.ndarray) -> Starts:
        return evaluation_starts(self.scenario, self.seed, numbers)

    def fly(self, episodes: int) -> Iterator[Flights]:
        """Flights 0 to `episodes` - 1, in order, in blocks."""
        threads = min(self.threads, math.ceil(episodes / (2 * LANES)))
        size = math.ceil(
            episodes / (threads * math.ceil(episodes / (threads * BLOCK * self.width)))
        )
        for wave in range(0, episodes, threads * size):
            firsts = range(wave, min(wave + threads * size, episodes), size)
            blocks = [range(first, min(first + size, episodes)) for first in firsts]
            yield from in_threads(lambda block: self.fly_from(self.starts(block)), blocks, threads)

    def fly_from(self, starts: Starts) -> Flights:
        starts = surveyed(self.scenario, starts)
        count, results = len(starts.numbers), None
        for slots, ended, lanes, _ in self.segments(starts):
            now = jax.tree.map(np.asarray, (lanes.loop.flight, lanes.tally))
            results = results or jax.tree.map(
                lambda a: np.empty((*a.shape[:-1], count), a.dtype), now
            )
            for result, lane in zip(*map(jax.tree.leaves, (results, now)), strict=True):
                result[..., slots[ended]] = lane[..., ended]
        assert results
        last, tally = results
        if not self.scenario.vehicle.gear:
            return Flights(starts, last, tally)
        rest = settle(self.scenario, starts.draws, last.state, last.outcome)
        return Flights(starts, last._replace(outcome=rest.outcome), tally, rest)

    def segments(self, starts: Starts) -> Iterator[Segment]:
        """Fly some `surveyed` starts until contact. The first `width` take the lanes in order."""
        loop, seed, count = self.loop, np.uint32(self.seed), len(starts.numbers)
        pilot = jax.device_put(self.pilot) if self.pilot.compiles else self.pilot
        slots, busy, started = np.zeros(self.width, np.int64), np.zeros(self.width, bool), 0
        # The first refill fills them, and so one program fewer compiles.
        shapes = begin.eval_shape(loop, starts.take(slots), pilot.signature.memory_size)
        lanes = self._place(jax.tree.map(lambda each: np.zeros(each.shape, each.dtype), shapes))
        while started < count or busy.any():
            stop_if_cancelled()
            if started < count:
                fresh = ~busy & (np.cumsum(~busy) <= count - started)
                slots[fresh] = np.arange(started, started + fresh.sum())
                busy, started = busy | fresh, started + int(fresh.sum())
                taken = self._place(starts.take(slots))
                lanes = refill(loop, lanes, taken, fresh | ~busy)
            if pilot.compiles:
                lanes, decisions = fly_compiled_segment(
                    loop, pilot, lanes, taken.numbers, seed, self.sampled
                )
            else:
                lanes, decisions = fly_host_segment(loop, pilot, lanes, busy)
            outcome = np.where(busy, lanes.loop.flight.outcome, FLYING)
            loop.raise_mistakes(outcome, lanes.loop.flight.ticks, pilot.title)
            ended = np.flatnonzero(outcome != FLYING)
            progress.count("flights", len(ended))
            yield Segment(slots, ended, lanes, decisions)
            busy[ended] = False
