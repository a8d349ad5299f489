"""A Gymnasium environment as a batch of training environments."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, ClassVar

import numpy as np

from lowgate.agents.distributions import ActionSpace
from lowgate.agents.environment import Transition
from lowgate.gym.design import GymDesign
from lowgate.gym.pools import EnvPool, GymnasiumPool, Pool
from lowgate.seeds import Stream, gymnasium_seeds

# With fewer copies, handing a step to EnvPool's threads costs more than it saves.
MIN_ENVPOOL_COPIES = 4


class GymEnvironment:
    """It keeps its own state, which no checkpoint can hold; `opened` begins new episodes."""

    compiles: ClassVar[bool] = False
    noise_size = 0

    def __init__(self, design: GymDesign, action_repeat: int, envpool: bool) -> None:
        self.design, self._action_repeat, self._envpool = design, action_repeat, envpool
        self._pool: Pool
        self._totals: np.ndarray  # the rows of the report, so far

    @property
    def observation_size(self) -> int:
        return self.design.observation_size

    @property
    def action_space(self) -> ActionSpace:
        return self.design.action_space

    @property
    def report_names(self) -> list[str]:
        return ["episodes", "Environment/Cumulative Reward", "Environment/Episode Length"]

    def tuning_at(self, progress: float) -> None:
        return None

    def initial_state(self, batch: int) -> None:
        return None

    def read_report(self, report: np.ndarray) -> dict[str, float]:
        return dict(zip(self.report_names, report.tolist(), strict=True))

    @contextmanager
    def opened(self, batch: int, *seed: int) -> Iterator[None]:
        scenario, seeds = self.design.scenario, gymnasium_seeds(seed, Stream.TRAINING, range(batch))
        fast = self._envpool and batch >= MIN_ENVPOOL_COPIES and EnvPool.offers(scenario)
        self._pool = EnvPool(scenario, seeds) if fast else GymnasiumPool(scenario, seeds)
        self._totals = np.zeros((len(self.report_names), batch), np.float32)
        with closing(self._pool):
            yield

    def step(self, state: None, action: Any, noise: Any, tuning: None) -> tuple[None, Transition]:
        actions, totals = self.design.spaces.to_actions(np.asarray(action)), self._totals
        running = totals[0] > 0
        result = self._pool.step(np.arange(len(actions)), actions)
        observation, reward, terminated, truncated = map(np.array, result)
        for _ in range(self._action_repeat - 1):
            going = np.flatnonzero(running & ~terminated & ~truncated)
            if not going.size:
                break
            more = self._pool.step(going, actions[going])
            observation[going], terminated[going] = more.observation, more.terminated
            truncated[going] = more.truncated
            reward[going] += more.reward
        totals[0] = 1
        totals[1] += reward
        totals[2] += running
        ended = terminated | truncated
        report, self._totals = totals * ended, totals * ~ended
        rows: Any = (observation.T, reward.astype(np.float32), terminated, truncated, report)
        return None, Transition(*rows)
