"""A batch of landers behind NumPy arrays."""

from functools import cached_property, lru_cache
from typing import Any

import jax
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from lowgate.agents.distributions import MultiDiscrete
from lowgate.envs.split import SplitStepper, parts_for
from lowgate.envs.stepper import RESULT_ROWS, Stepper, unpack
from lowgate.errors import InputError
from lowgate.evaluation.scoring import MAX_EPISODES
from lowgate.files.settings import LARGEST
from lowgate.scenarios.outcomes import FLYING
from lowgate.seeds import check_seed
from lowgate.task.environment import Episodes, LanderEnvironment

Result = tuple[np.ndarray, np.ndarray, np.ndarray]  # observation, reward and outcome; batch last


def spaces_of(task: LanderEnvironment) -> tuple[spaces.Box, spaces.Space]:
    """One lander's observation space and action space."""
    observations = spaces.Box(-LARGEST, LARGEST, (task.observation_size,), np.float32)
    if isinstance(task.action_space, MultiDiscrete):
        return observations, spaces.MultiDiscrete(np.array(task.action_space.sizes))
    return observations, spaces.Box(-1, 1, (task.action_space.dimensions,), np.float32)


class Batch:
    """The step after a flight's end ignores its action, and begins the next flight."""

    def __init__(self, task: LanderEnvironment, size: int) -> None:
        self._task, self._size = task, size
        self._noise_shape, self._action_shape = (
            (rows, size) for rows in (task.noise_size, task.action_space.dimensions)
        )
        self._observed = slice(-RESULT_ROWS - task.observation_size, -RESULT_ROWS)
        self._table: Any = None
        self._noise: Any = None
        self._any_ended, self._has_models = True, bool(task.loop.models)
        few_actions = size == 1 and isinstance(task.action_space, MultiDiscrete)
        self._hand_over = self._familiar if few_actions else _as_floats
        self._on_device = lru_cache(256)(self._to_device)
        self.action: Any = None  # the latest

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes the flights as NumPy arrays, and none of the compiled programs."""
        arrays = {name: getattr(self, name) for name in ("_table", "_noise", "action")}
        state = jax.tree.map(np.array, arrays) | {"_any_ended": self._any_ended}
        return type(self), (self._task, self._size), state

    @cached_property
    def _stepper(self) -> Any:
        """Made on first use, since a vector environment builds one copy only for its spaces."""
        task, size = self._task, self._size
        part_count = parts_for(task, size)
        return (
            SplitStepper(task, size, part_count) if part_count > 1 else Stepper.shared(task, size)
        )

    @property
    def episodes(self) -> Episodes:
        if self._table is None:
            raise ResetNeeded("there is no flight to render; call reset() first")
        return unpack(self._task, np.asarray(self._table))

    def reset(
        self, rng: np.random.Generator, seed: int | None, options: dict[str, Any] | None
    ) -> Result:
        """With the option `flight`, begin the flights of `evaluate --seed` from that number on."""
        self._table, self._any_ended = self._stepper.ended, True
        if (first := (options or {}).get("flight")) is not None:
            if first not in range(MAX_EPISODES):
                raise InputError(f"options: flight must be from 0 to {MAX_EPISODES - 1:,}")
            check_seed(seed or 0)
            self._noise, self._any_ended = self._stepper.campaign_noise(seed or 0, first), False
        return self.step(np.zeros(self._action_shape), rng)

    def step(self, action: np.ndarray, rng: np.random.Generator) -> Result:
        """`action` is [dimensions, batch]."""
        if self._table is None:
            raise ResetNeeded("there is no flight to step; call reset() first")
        if action.shape == self._action_shape:
            stepper = self._stepper
            if self._any_ended:  # kept on the device, since only a new flight reads it
                self._noise = stepper.keep(self._fresh_noise(rng))
            self.action = self._hand_over(action)
            table = stepper.step(self._table, self.action, self._noise)
            rows = np.asarray(table)
            if rows.item(-2, 0):
                self._table, self._any_ended = table, rows.item(-1)
                if self._has_models:
                    self._task.loop.raise_mistakes(rows[-3])
                return rows[self._observed], rows[-4], rows[-3]
        raise ValueError(f"not in the action space {spaces_of(self._task)[1]}: {action.T!s:.200}")

    def _fresh_noise(self, rng: np.random.Generator) -> np.ndarray:
        """Random numbers for the landers whose flights have ended, and zeros for the others."""
        noise = np.zeros(self._noise_shape, np.float32)
        ended = np.flatnonzero(np.asarray(self._table)[-3] != FLYING)
        noise[:, ended] = rng.random((len(noise), len(ended)), np.float32)
        return noise

    def _familiar(self, action: np.ndarray) -> Any:
        """One lander has only a few dozen discrete actions, so each goes to the device once."""
        return self._on_device(action.tobytes(), action.dtype)

    def _to_device(self, content: bytes, kind: np.dtype) -> Any:
        return self._stepper.keep(_as_floats(np.frombuffer(content, kind)[:, None]))


def _as_floats(action: np.ndarray) -> np.ndarray:
    return action.astype(np.float32, order="C")
