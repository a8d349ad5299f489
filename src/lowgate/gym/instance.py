"""One copy of a Gymnasium environment, held to its contract."""

import math
import random
from typing import Any, NamedTuple

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from lowgate.errors import InputError
from lowgate.gym.scenario import GymScenario
from lowgate.user_code import blame


class Result(NamedTuple):
    """What a step gave."""

    observation: np.ndarray
    reward: float
    terminated: bool
    truncated: bool


class Instance:
    """Whatever the environment does wrong becomes one line that names it.

    An environment may draw from NumPy's global generator, so each copy gets one of its own there.
    Python's `random` is seeded with each seeded reset, and put back on closing.
    """

    def __init__(self, scenario: GymScenario, seed: int, **options: Any) -> None:
        self._name, self._python_state = scenario.name, random.getstate()
        self._seed_globals(seed)
        self.env = self._call("making it", scenario.make, disable_env_checker=True, **options)
        self._shape = self.env.observation_space.shape
        self._action_type = self.env.action_space.dtype
        self.info: dict[str, Any] = {}  # of the last step

    def reset(self, seed: int | None = None) -> np.ndarray:
        """Begin an episode. Without a seed, it goes on with its own random numbers."""
        if seed is not None:
            self._seed_globals(seed)
        match self._call("reset", self.env.reset, seed=seed):
            case (observation, dict()):
                return self._checked(observation)
        raise InputError(f"{self._name}: reset must return (observation, info)")

    def step(self, action: np.ndarray) -> Result:
        given = self._call("step", self.env.step, action.astype(self._action_type))
        try:
            observation, reward, terminated, truncated, self.info = given
            reward = reward if isinstance(reward, float) else float(np.asarray(reward).item())
            result = Result(observation, reward, bool(terminated), bool(truncated))
        except (TypeError, ValueError):
            raise InputError(f"{self._name}: {_STEP_CONTRACT}") from None
        if not isinstance(self.info, dict):
            raise InputError(f"{self._name}: {_STEP_CONTRACT}")
        if not math.isfinite(reward):
            raise InputError(f"{self._name}: step gave a reward of {reward}; it must be finite")
        return result._replace(observation=self._checked(observation))

    def close(self) -> None:
        self.env.close()
        random.setstate(self._python_state)

    def _seed_globals(self, seed: int) -> None:
        self._generator = np.random.PCG64([seed, 1])  # not the stream of `env.np_random`
        random.seed(seed)

    def _call(self, what: str, function: Any, *arguments: Any, **keywords: Any) -> Any:
        callers = get_bit_generator()
        set_bit_generator(self._generator)
        try:
            return function(*arguments, **keywords)
        except InputError:
            raise
        except Exception as error:
            # Gymnasium's own wrappers are the first to unpack a step's result.
            if what == "step" and "to unpack (expected 5" in str(error):
                raise InputError(f"{self._name}: {_STEP_CONTRACT}") from error
            raise blame(f"{self._name}: {what} failed", error) from error
        finally:
            set_bit_generator(callers)

    def _checked(self, observation: Any) -> np.ndarray:
        try:
            row = np.array(observation, np.float32)
        except (TypeError, ValueError):
            row = np.empty(0, np.float32)
        if row.shape != self._shape or not np.isfinite(row).all():
            raise InputError(
                f"{self._name}: an observation must be finite numbers of shape {self._shape}, "
                f"as its space says, not {' '.join(str(observation).split()):.100}"
            )
        return row


_STEP_CONTRACT = (
    "step must return (observation, reward, terminated, truncated, info), with one number as the "
    "reward and a dictionary as the info"
)
