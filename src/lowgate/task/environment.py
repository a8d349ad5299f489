"""A scenario as a batch of training environments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.agents.distributions import ActionSpace
from lowgate.agents.environment import Transition
from lowgate.agents.schedules import value_at
from lowgate.arrays import Array, select
from lowgate.compilation import sum_of_rows
from lowgate.physics.actuators import TICK
from lowgate.scenarios.dispersions import disperse, draw_names, draws_at
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.loop import FlightLoop, LoopState, Mistake
from lowgate.scenarios.outcomes import ON_THE_GEAR, Outcome
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import SEED_ROWS, is_noisy
from lowgate.scenarios.start import START_VALUES
from lowgate.scenarios.starts import apply_vehicle_columns, start_state
from lowgate.task.design import PolicyDesign
from lowgate.task.rewards.settings import Rewards
from lowgate.task.rewards.term import Step, Term
from lowgate.task.strategies.limits import ENDINGS, limit_rotation, tighten
from lowgate.task.strategies.rescues import rescue
from lowgate.task.strategies.settings import Strategies
from lowgate.task.strategies.starts import Starter, StartMemory


class Episodes(NamedTuple):
    """A batch of training episodes between two decisions."""

    loop: LoopState
    frames: Array | None  # the observer's memory; None when empty, which XLA could not shard
    starts: StartMemory
    returns: Array  # [reward terms, batch], so far
    rescues: list[Array]  # of each kind, so far
    controls: list[Array]  # their memory


class Tuning(NamedTuple):
    """What changes as training goes on."""

    reward_weights: Array
    start_scale: Array


@dataclass(frozen=True)
class LanderEnvironment:
    """The flight loop, with a recipe's observations, rewards and training aids around it."""

    compiles: ClassVar[bool] = True

    design: PolicyDesign
    rewards: Rewards
    strategies: Strategies
    extra_terms: tuple[tuple[str, Term], ...] = ()
    scenario: Scenario = field(init=False)  # as trained on, with any training-only limits
    loop: FlightLoop = field(init=False)

    def __post_init__(self) -> None:
        scenario, period = tighten(self.design.approach, self.strategies), self._period
        object.__setattr__(self, "scenario", scenario)
        if self.strategies.soft_envelope:
            scenario = scenario.model_copy(update={"envelope": None})
        loop = FlightLoop.of(scenario, period, self.strategies.fuel_overdraft)
        object.__setattr__(self, "loop", loop)

    @property
    def terms(self) -> dict[str, Term]:
        return self.rewards.terms | dict(self.extra_terms)

    @property
    def observation_size(self) -> int:
        return self.design.observation_size

    @property
    def action_space(self) -> ActionSpace:
        return self.design.action_space

    @property
    def noise_size(self) -> int:
        return sum(self._noise_rows)

    @property
    def report_names(self) -> list[str]:
        return [
            "episodes",
            "Environment/Cumulative Reward",
            "Environment/Episode Length",
            "Flight/Seconds",
            "Flight/Fuel Used",
            *(f"Outcomes/{name}" for name in (*self._endings, "dirty_touchdown")),
            *(f"Rewards/{name}" for name in self.terms),
            *(f"Rescues/{name}" for name in self._rescued_events),
            *map(str, self.loop.models),
        ]

    def read_report(self, report: np.ndarray) -> dict[str, float]:
        totals = dict(zip(self.report_names, report.tolist(), strict=True))
        for number, model in enumerate(self.loop.models):
            if totals.pop(str(model)):
                self.loop.raise_mistakes([Mistake.FIRST_MODEL - number])
        return totals

    @contextmanager
    def opened(self, batch: int, *seed: int) -> Iterator[None]:
        """There is nothing to open, since `Episodes` is the whole state."""
        yield

    def tuning_at(self, progress: float) -> Tuning:
        weights = [value_at(term.weight, progress) for term in self.terms.values()]
        rip = self.strategies.rip
        return Tuning(np.array(weights), np.float32(rip.scale_at(progress) if rip else 1))

    def initial_state(self, batch: int) -> Episodes:
        def zeros(*rows: int) -> Array:
            return jnp.zeros((*rows, batch), jnp.float32)

        scenario, remembered = self.scenario, self.design.observer.memory_size
        draws = draws_at(scenario, zeros(len(draw_names(scenario))) + 0.5)
        lowest = [zeros() + low for low, _ in scenario.start.ranges]
        now = self.loop.begin(start_state(scenario, lowest), draws, zeros(SEED_ROWS))
        return Episodes(
            now._replace(flight=now.flight.ended(True, Outcome.TIMEOUT)),
            zeros(remembered) if remembered else None,
            self._starter.initial_memory(batch),
            zeros(len(self.terms)),
            [zeros() for _ in self._rescued_events],
            [zeros() for _ in range(self.design.controls.memory_size)],
        )

    def step(
        self, episodes: Episodes, action: Array, noise: Array, tuning: Tuning
    ) -> tuple[Episodes, Transition]:
        running = episodes.loop.flight.flying
        continued, reward = self._continue(episodes, action, tuning)
        episodes = select(running, continued, self._begin(episodes, noise, tuning))

        now, reading = self.loop.observe(episodes.loop)
        observation, frames = self.design.observe(reading, episodes.frames, episodes.controls)
        episodes = episodes._replace(loop=now, frames=frames)
        truncated = now.flight.outcome == int(Outcome.TIMEOUT)
        terminated = ~now.flight.flying & ~truncated
        report = self._report(episodes, self.loop.flown(now).vehicle.fuel * tuning.start_scale)
        return episodes, Transition(
            observation, jnp.where(running, reward, 0), terminated, truncated, report
        )

    def try_out(self, batch: int = 16) -> None:
        """Trace a step, so that a mistake in a user's function shows before any work."""

        def first_step() -> tuple[Episodes, Transition]:
            rows = self.action_space.dimensions, self.noise_size
            action, noise = (jnp.zeros((count, batch)) for count in rows)
            return self.step(self.initial_state(batch), action, noise, self.tuning_at(0))

        jax.eval_shape(first_step)

    def noise_for(self, fractions: Array, draws: Array, noise_seed: Array) -> Array:
        """The noise with which a step begins the flights of `evaluation_noise`."""
        padding = jnp.zeros_like(fractions[: self._starter.noise_size - START_VALUES])
        return jnp.concatenate([fractions, padding, draws, noise_seed])[: self.noise_size]

    def _continue(
        self, episodes: Episodes, action: Array, tuning: Tuning
    ) -> tuple[Episodes, Array]:
        now, controls, step, terms = self._fly(episodes, action)
        rewards, rescued = terms * tuning.reward_weights[:, None], list[Array]()
        if self.strategies.dut:
            flight, rescued = rescue(self.loop.flown(now), self.strategies.dut, now.flight)
            now = now._replace(flight=flight)
        return episodes._replace(
            loop=now,
            controls=controls,
            starts=self._starter.note_failures(episodes.starts, step.failed),
            returns=episodes.returns + rewards,
            rescues=[count + new for count, new in zip(episodes.rescues, rescued, strict=True)],
        ), sum_of_rows(rewards)

    def _begin(self, ended: Episodes, noise: Array, tuning: Tuning) -> Episodes:
        start_noise, draw_noise, noise_seed = jnp.split(noise, np.cumsum(self._noise_rows[:-1]))
        fractions = self._starter.sample_fractions(ended.starts, start_noise)
        draws = apply_vehicle_columns(self.scenario, fractions, draws_at(self.scenario, draw_noise))
        starter = Starter(disperse(self.scenario, draws), self.strategies)
        state, ticks, starts = starter.draw(ended.starts, start_noise, tuning.start_scale)
        now = self.loop.begin(state, draws, noise_seed)
        now = now._replace(flight=now.flight._replace(ticks=ticks))
        return jax.tree.map(jnp.zeros_like, ended)._replace(loop=now, starts=starts)

    @cached_property
    def _starter(self) -> Starter:
        return Starter(self.scenario, self.strategies)

    @property
    def _period(self) -> int:
        return self.design.settings.decision_period

    @property
    def _noise_rows(self) -> tuple[int, int, int]:
        """For a new episode's start, its draws and its sensors' seed."""
        seed_rows = SEED_ROWS * is_noisy(self.scenario)
        return self._starter.noise_size, len(draw_names(self.scenario)), seed_rows

    @property
    def _endings(self) -> list[str]:
        """An episode ends at first contact, so it never comes to what a gear can add."""
        return [name for name in ENDINGS if name not in ON_THE_GEAR]

    @property
    def _rescued_events(self) -> list[str]:
        return list(self.strategies.dut.by_event) if self.strategies.dut else []

    def _fly(self, episodes: Episodes, action: Array) -> tuple[LoopState, list[Array], Step, Array]:
        """Hold an action for one decision. Returns the unweighted terms [terms, batch] too."""
        plant = self.loop.flown(episodes.loop).plant()
        terms = self.terms
        strategies = self.strategies

        def on_tick(
            _: Array, before: Flight, after: Flight, earned: dict[str, Array]
        ) -> tuple[Flight, dict[str, Array]]:
            if strategies.rotation_limit:
                after = limit_rotation(strategies.rotation_limit, after)
            if strategies.fso:
                landed = before.ended(True, Outcome.TOUCHDOWN)
                after = select(self._starter.is_forced(episodes.starts), landed, after)
            step, flew = Step(self.scenario, before, after, plant), after.ticks > before.ticks
            return after, {
                name: earned[name] + jnp.where(flew, terms[name](step), 0) for name in earned
            }

        def obey(_: Any, carry: tuple[LoopState, list[Array], Any]) -> Any:
            now, memory, earned = carry
            now, reading = self.loop.observe(now)
            command, memory = controls.command(action, reading.estimate, memory)
            now, _, earned = self.loop.step(now, jnp.stack(command), on_tick, earned)
            return now, memory, earned

        zeros = {name: jnp.zeros_like(action[0]) for name in terms if terms[name].every_tick}
        controls, first = self.design.controls, (episodes.loop, episodes.controls, zeros)
        now, memory, earned = (
            jax.lax.fori_loop(0, controls.hold, obey, first)
            if controls.hold > 1
            else obey(0, first)
        )
        step = Step(self.scenario, episodes.loop.flight, now.flight, plant)
        rows = [earned[name] if name in earned else terms[name](step) for name in terms]
        return now, memory, step, jnp.stack(rows)

    def _report(self, episodes: Episodes, first_fuel: Array) -> Array:
        flight = episodes.loop.flight
        fuel = flight.state.fuel
        aided = (fuel < self.scenario.fuel_reserve) | (sum(episodes.rescues) > 0)
        dirty = aided & (flight.outcome == int(Outcome.TOUCHDOWN))
        ending = jnp.where(dirty, len(ENDINGS), flight.outcome)
        totals = [
            jnp.ones_like(fuel),
            sum_of_rows(episodes.returns),
            jnp.ceil(flight.ticks / (self._period * self.design.controls.hold)),
            flight.ticks * TICK,
            first_fuel - fuel,
        ]
        report = jnp.concatenate(
            [
                jnp.stack(totals),
                ending == np.c_[[*map(ENDINGS.index, self._endings), len(ENDINGS)]],
                episodes.returns,
                *(count[None] for count in episodes.rescues),
            ]
        )
        starter, starts = self._starter, episodes.starts
        artificial = starter.is_forced(starts) | starter.is_staggered(starts)
        broken = flight.outcome == Mistake.FIRST_MODEL - np.arange(len(self.loop.models))[:, None]
        return jnp.concatenate([jnp.where(flight.flying | artificial, 0, report), broken])
