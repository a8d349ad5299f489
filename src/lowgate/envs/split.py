"""A wide batch of landers, stepped in equal parts on several cores."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from lowgate.devices import usable_cores
from lowgate.envs.stepper import Stepper, table_rows
from lowgate.task.environment import LanderEnvironment

# Numbers in a part's table: enough to be worth waking a thread for, and few enough for the cache.
FEWEST, MOST = 60_000, 170_000


def parts_for(task: LanderEnvironment, size: int) -> int:
    """One for each core, or more where they would be too wide. All share one compiled step."""
    numbers = size * table_rows(task)
    fitting = [n for n in range(1, numbers // FEWEST + 1) if size % n == 0] or [1]
    wanted = max(usable_cores(), numbers / MOST)
    return next((n for n in fitting if n >= wanted), fitting[-1])


class SplitStepper:
    """A `Stepper` whose tables are NumPy's."""

    def __init__(self, task: LanderEnvironment, size: int, parts: int) -> None:
        width, threads = size // parts, min(usable_cores(), parts)
        self._part, self._width = Stepper.shared(task, width), width
        self._firsts = range(0, size, width)
        self._shares = [self._firsts[n::threads] for n in range(threads)]
        self._pool = ThreadPoolExecutor(threads)
        self.ended = np.tile(np.asarray(self._part.ended), parts)

    def step(self, *inputs: np.ndarray) -> np.ndarray:
        after = np.empty_like(self.ended)

        def step_parts(firsts: range) -> None:
            for first in firsts:
                lanes = np.s_[:, first : first + self._width]
                after[lanes] = self._part.step(*(each[lanes] for each in inputs))

        others = self._pool.map(step_parts, self._shares[1:])
        step_parts(self._shares[0])
        list(others)
        after[-2], after[-1] = after[-2].min(), after[-1].max()  # they speak of the whole batch
        return after

    def campaign_noise(self, seed: int, first: int) -> np.ndarray:
        return np.hstack([self._part.campaign_noise(seed, first + n) for n in self._firsts])

    def keep(self, array: np.ndarray) -> np.ndarray:
        return array
