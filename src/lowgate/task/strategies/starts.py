"""Where training episodes begin."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from lowgate.arrays import select
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, from_euler
from lowgate.physics.vectors import Vector
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.start import START_VALUES, Start
from lowgate.scenarios.starts import start_state, start_values
from lowgate.scenarios.touchdown import Touchdown
from lowgate.task.strategies.settings import Strategies

OFF_ROWS = 0.1  # of each range


class StartMemory(NamedTuple):
    """What each environment remembers of its starts. A field is None if no strategy needs it."""

    fractions: Any  # the current episode's place in the start ranges
    failed_fractions: Any  # that of the last one that failed
    episode: Any  # the current one's number, from 1


@dataclass(frozen=True)
class Starter:
    """It draws training starts, as the strategies shift them."""

    scenario: Scenario
    strategies: Strategies

    @property
    def noise_size(self) -> int:
        return START_VALUES + 1

    def initial_memory(self, batch: int) -> StartMemory:
        middle = jnp.full((START_VALUES, batch), 0.5, jnp.float32)
        fractions = middle if self.strategies.hard_starts else None
        counts = self.strategies.fso or self.strategies.stagger
        return StartMemory(fractions, fractions, jnp.zeros(batch, jnp.int32) if counts else None)

    def is_forced(self, memory: StartMemory) -> Any:
        """Where the episode is one of FSO's."""
        fso = self.strategies.fso
        return memory.episode % (fso.period + 1) == 0 if fso else False

    def is_staggered(self, memory: StartMemory) -> Any:
        """Where the episode began with part of its time already gone."""
        return self.strategies.stagger and memory.episode == 1

    def note_failures(self, memory: StartMemory, failed: Array) -> StartMemory:
        return memory._replace(
            failed_fractions=select(failed, memory.fractions, memory.failed_fractions)
        )

    def sample_fractions(self, memory: StartMemory, noise: Array) -> Array:
        """Return the next start's fractions of the start ranges, as the strategies bias them."""
        strategies = self.strategies
        uniform, choice = noise[:START_VALUES], noise[START_VALUES]
        fractions = uniform
        if strategies.edge_starts:
            centred = 2 * uniform - 1
            toward_edges = 0.5 + 0.5 * jnp.sign(centred) * (1 - abs(centred) ** 3)
            fractions = jnp.where(choice < strategies.edge_starts, toward_edges, fractions)
        if hard := strategies.hard_starts:
            nearby = jnp.clip(memory.failed_fractions + hard.jitter * (2 * uniform - 1), 0, 1)
            fractions = jnp.where(choice >= 1 - hard.share, nearby, fractions)
        return fractions

    def draw(
        self, memory: StartMemory, noise: Array, scale: Array
    ) -> tuple[State, Array, StartMemory]:
        """A next start for every environment, with the ticks already gone. `scale` is RIP's."""
        strategies, fractions = self.strategies, self.sample_fractions(memory, noise)
        uniform, choice = noise[:START_VALUES], noise[START_VALUES]
        if strategies.hard_starts:
            memory = memory._replace(fractions=fractions)
        biased = bool(strategies.edge_starts or strategies.hard_starts)
        values = start_values(self.scenario.start, fractions, likely=biased)
        if biased and self.scenario.start.file:
            values = _between_rows(self.scenario.start, values, uniform)
        state = start_state(self.scenario, values)
        if strategies.rip:
            state = _scaled_start(self.scenario, values, scale)
        if memory.episode is not None:
            memory = memory._replace(episode=memory.episode + 1)
        if strategies.fso:
            state = select(self.is_forced(memory), successful_state(self.scenario, noise), state)
        gone = (choice * self.scenario.limits.ticks).astype(jnp.int32)
        return state, jnp.where(self.is_staggered(memory), gone, 0), memory


def _between_rows(start: Start, values: list[Array], uniform: Array) -> list[Array]:
    """A file's rows are what evaluation flies, so training moves off them, within their ranges."""
    return [
        jnp.clip(value + OFF_ROWS * (high - low) * (2 * uniform[row] - 1), low, high)
        if low < high
        else value
        for row, (value, (low, high)) in enumerate(zip(values, start.ranges, strict=True))
    ]


def _scaled_start(scenario: Scenario, values: list[Array], scale: Array) -> State:
    """Every start value times `scale`, but for the height, which shrinks toward a clear one."""
    state = start_state(scenario, [value * scale for value in values])
    clear = scenario.vehicle.reach
    position = replace(state.position, y=state.position.y + (1 - scale) * clear)
    return state._replace(position=position, fuel=state.fuel * scale)


def successful_state(scenario: Scenario, noise: Array) -> State:
    """A state drawn from within the touchdown limits, with any amount of fuel."""
    vehicle, limits = scenario.vehicle, (scenario.touchdown or Touchdown()).safe
    signed = 2 * noise - 1

    def in_disc(radius: float, row: int, y: Array) -> Vector:
        length, bearing = radius * jnp.sqrt(noise[row]), math.pi * signed[row + 2]
        return Vector(length * jnp.cos(bearing), y, length * jnp.sin(bearing))

    turning = DEGREE if vehicle.turns else 0
    state = State(
        position=in_disc(scenario.target.radius, 0, jnp.zeros_like(noise[1])),
        velocity=in_disc(limits.horizontal_speed, 3, limits.vertical_speed * signed[4]),
        attitude=from_euler(Vector(*signed[6:9]) * (limits.tilt_deg * turning)),
        angular_velocity=Vector(*signed[9:12]) * (limits.angular_velocity_deg * turning),
        fuel=vehicle.fuel * noise[12],
    )
    contact, highest = -scenario.plant().clearance(state), vehicle.rest_height + limits.height
    height = contact + (highest - contact) * noise[1]
    return state._replace(position=replace(state.position, y=height))
