"""The training loop. Between compiled iterations it only logs and saves."""

import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import jax

from lowgate.agents.learner import TrainedAgent
from lowgate.errors import DivergenceError
from lowgate.training.checkpoint import (
    Position,
    inherit_agent,
    read_checkpoint,
    save_checkpoint,
    save_policy,
)
from lowgate.training.history import REWARD, Row
from lowgate.training.manifest import Manifest
from lowgate.training.run import Run
from lowgate.training.stage import Iteration, LearnerState, StageTrainer

CHECKPOINT_SECONDS = 5
SLOW_SAVE_SECONDS = 0.2  # a save that takes longer stretches that interval in proportion
LOG_ROWS = 200
SNAPSHOTS = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)  # shares of the training at which a policy is kept


class Progress(NamedTuple):
    """What `on_progress` is told."""

    step: int
    total_steps: int
    # Of the latest training episodes, which explore:
    success_rate: float | None  # None on a Gymnasium environment
    return_mean: float | None


class Trainer:
    """It takes a run through its stages."""

    def __init__(self, run: Run, manifest: Manifest) -> None:
        self._run, self._manifest = run, manifest
        plans = enumerate(manifest.recipe.plan())
        self._stages = [StageTrainer(manifest, plan, index) for index, plan in plans]
        self._total_steps = sum(stage.plan.steps for stage in self._stages)
        self._position = Position()
        self._next_save = 0.0
        self._state: LearnerState

    @property
    def rows(self) -> list[Row]:
        """The metrics so far."""
        return self._position.history.rows

    def untrained_agent(self) -> TrainedAgent:
        return self._stages[0].new_agent()

    def first_agent(self) -> TrainedAgent:
        agent, source = self.untrained_agent(), self._manifest.initialized_from
        return inherit_agent(Run(Path(source)), self._manifest.design, agent) if source else agent

    def start(self, agent: TrainedAgent) -> None:
        self._state = self._stages[0].initial_state(agent)

    def restore(self) -> None:
        file, self._position = read_checkpoint(self._run)
        stage = self._stages[self._position.stage]
        template = jax.eval_shape(stage.learner.initial_state, stage.new_agent())
        self._state = stage.learner.place(file.restore(template))

    def finish(self, on_progress: Callable[[Progress], None]) -> None:
        """Train to the end. Ctrl-C and divergence both save the last good state first."""
        from lowgate.training.event_log import EventLog  # here, since it is slow to import

        position = self._position
        began = time.monotonic() - position.seconds
        self._save()
        with (
            _deferred_interrupt() as interrupted,
            closing(EventLog(self._run, position.history.rows)) as board,
            closing(self._iterations()) as iterations,
        ):
            on_progress(self._progress())
            for iteration in iterations:
                step_before = position.step
                self._accept(iteration, time.monotonic() - began)
                if self._row_is_due(step_before):
                    board.write(position.close_row())
                    on_progress(self._progress())
                self._keep_snapshot(step_before)
                if interrupted.is_set():
                    break
                if time.monotonic() >= self._next_save:
                    self._save()
            self._save()

    def _iterations(self) -> Generator[Iteration, None, None]:
        position = self._position
        while position.step < self._total_steps:
            if position.iteration == self._stages[position.stage].plan.iterations:
                position.stage, position.iteration = position.stage + 1, 0
                self._state = self._stages[position.stage].initial_state(self._state.agent)
            yield from self._stages[position.stage].iterations(self._state, position.iteration)

    def _accept(self, iteration: Iteration, seconds: float) -> None:
        position = self._position
        if not iteration.healthy:
            self._save()
            raise DivergenceError(
                f"training diverged after {position.step:,} steps, and {self._run.folder} keeps "
                "the last good policy; lower the learning_rate or the reward weights"
            )
        self._state = iteration.state
        position.iteration += 1
        position.step += self._stages[position.stage].plan.learner.batch
        position.episodes += round(iteration.episodes)
        position.seconds = seconds
        position.history.add(iteration.metrics, 1)
        position.history.add(iteration.episode_totals, iteration.episodes)

    def _row_is_due(self, step_before: int) -> bool:
        position, total = self._position, self._total_steps
        stage_ended = position.iteration == self._stages[position.stage].plan.iterations
        return stage_ended or step_before * LOG_ROWS // total < position.step * LOG_ROWS // total

    def _keep_snapshot(self, step_before: int) -> None:
        step = self._position.step
        if any(step_before < share * self._total_steps <= step for share in SNAPSHOTS):
            save_policy(self._run.snapshot_path(step), self._manifest, self._state.agent)

    def _progress(self) -> Progress:
        def latest(name: str) -> float | None:
            rows = reversed(self._position.history.rows)
            return next((row[name] for row in rows if name in row), None)

        scores = map(latest, ("Outcomes/touchdown", REWARD))
        return Progress(self._position.step, self._total_steps, *scores)

    def _save(self) -> None:
        began = time.monotonic()
        save_checkpoint(self._run, self._manifest, self._state, self._position)
        now = time.monotonic()
        # A large replay buffer takes long to write.
        self._next_save = now + CHECKPOINT_SECONDS * max(1, (now - began) / SLOW_SAVE_SECONDS)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Hold a first Ctrl-C back until the block ends; a second one acts at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def hold_back(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, hold_back)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        raise KeyboardInterrupt
