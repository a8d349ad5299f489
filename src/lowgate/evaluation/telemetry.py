"""Flights of a campaign flown again, tick by tick."""

import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.lanes import LANES, Decisions
from lowgate.evaluation.navigation import COLUMNS as NAVIGATION_COLUMNS
from lowgate.evaluation.records import STATE_COLUMNS, Records
from lowgate.hazards.survey import Scan, scan_of, surveyed
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import STATE_SIZE
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.loop import FlightLoop, LoopState
from lowgate.scenarios.outcomes import Outcome
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.settling import settle
from lowgate.scenarios.starts import Starts


class Telemetry(NamedTuple):
    """One flight, with a column for its start and for each tick after it."""

    number: int
    outcome: Outcome
    flown: Scenario  # with this flight's draws
    states: np.ndarray  # the rows of `State`, true rather than sensed
    commands: np.ndarray  # as they reach the actuators for the next tick; zero from contact on
    navigation: np.ndarray | None = None  # the filter's errors and σ at its latest reading
    scan: Scan | None = None
    settling_ticks: int = 0  # the last ones, on its gear

    @property
    def flown_ticks(self) -> int:
        """Until contact, or whatever else ended it in the air."""
        return self.states.shape[1] - 1 - self.settling_ticks

    @property
    def seconds(self) -> np.ndarray:
        return np.arange(self.states.shape[1]) * TICK

    def table(self) -> Records:
        names = ("seconds", *STATE_COLUMNS, *self.flown.vehicle.command_names)
        columns = [self.seconds.astype(np.float32), *self.states, *self.commands]
        found = dict(zip(names, columns, strict=True))
        if self.navigation is not None:
            found |= zip(NAVIGATION_COLUMNS, self.navigation, strict=True)
        return found


def trace(campaign: Campaign, starts: Starts) -> list[Telemetry]:
    """For up to `LANES` flights. Each decision's state, and the last, have the campaign's bits."""
    count, period = len(starts.numbers), campaign.pilot.signature.decision_period
    starts, parts = surveyed(campaign.scenario, starts), []
    for segment in campaign.segments(starts):
        parts.append(jax.tree.map(lambda a: np.asarray(a)[..., :count].copy(), segment.decisions))
    decisions: Decisions = jax.tree.map(lambda *arrays: np.concatenate(arrays), *parts)
    last = jax.tree.map(lambda a: np.asarray(a)[..., :count], segment.lanes.loop.flight)
    outcomes = last.outcome
    afterward = dict.fromkeys(range(count), np.zeros((STATE_SIZE, 0), np.float32))
    if campaign.scenario.vehicle.gear:
        outcomes = settle(campaign.scenario, starts.draws, last.state, outcomes, afterward).outcome

    def taken(numbers: np.ndarray, lane: int) -> Decisions:
        return jax.tree.map(lambda array: array[numbers, ..., lane].T, decisions)

    def one(lane: int) -> Telemetry:
        ticks, draws = int(last.ticks[lane]), starts.draws[:, lane]
        seed = starts.noise_seeds[:, [lane]]
        # Decisions take the place of the batch, and each is flown on from its recorded state.
        numbers = np.arange(math.ceil(ticks / period))
        chunks = np.resize(numbers, (math.ceil(len(numbers) / LANES), LANES))
        pieces = [_fill_in(campaign.loop, draws, seed, taken(chunk, lane)) for chunk in chunks]
        states, commands = (np.hstack(part)[:, :ticks] for part in zip(*pieces, strict=True))
        end = np.hstack([np.array(last.state.rows())[:, [lane]], afterward[lane]])
        readings = np.minimum(np.arange(ticks + len(end.T)) // period, numbers[-1])
        return Telemetry(
            int(starts.numbers[lane]),
            Outcome(outcomes[lane]),
            disperse(campaign.scenario, draws.tolist()),
            np.hstack([states, end]),
            np.pad(commands, ((0, 0), (0, len(end.T)))),
            taken(readings, lane).navigation,
            scan_of(campaign.scenario, starts.take(np.array([lane]))),
            len(afterward[lane].T),
        )

    return [one(lane) for lane in range(count)]


@jax.jit
def _fill_in(loop: FlightLoop, draws: Array, seed: Array, decisions: Decisions) -> list[Array]:
    """The state before each tick of each decision, and its command, as [rows, ticks]."""
    flight, arriving, _ = decisions

    def note(tick: Array, before: Flight, after: Flight, tables: list[Array]) -> tuple[Flight, Any]:
        rows = jnp.stack(before.state.rows()), arriving.at(tick)
        return after, [table.at[tick].set(row) for table, row in zip(tables, rows, strict=True)]

    sizes = STATE_SIZE, len(arriving.command)
    blank = [jnp.zeros((loop.period, rows, len(flight.ticks)), jnp.float32) for rows in sizes]
    _, tables = loop.hold(LoopState(flight, draws, seed, None), arriving, note, blank)
    return [jnp.moveaxis(table, 0, -1).reshape(table.shape[1], -1) for table in tables]
