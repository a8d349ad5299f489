"""What a learner needs of an environment."""

from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from jax import Array

from lowgate.agents.distributions import ActionSpace


class Transition(NamedTuple):
    """The result of one step of a batch of environments."""

    observation: Array  # [features, batch]; an episode's last one if it has just ended
    reward: Array
    terminated: Array  # nothing follows this state
    truncated: Array  # cut short: what would have followed still has value
    report: Array  # [statistics, batch], for the caller to add up


class Environment(Protocol):
    """A batch of environments.

    The step after an episode's end ignores its action and returns the first observation of the
    next episode, like Gymnasium's next-step autoreset. So the critic sees the true last
    observation of a truncated episode at no extra cost.
    """

    compiles: ClassVar[bool]  # JAX can trace `step`; otherwise it keeps its own state, in Python

    @property
    def observation_size(self) -> int: ...

    @property
    def action_space(self) -> ActionSpace: ...

    @property
    def noise_size(self) -> int:
        """How many random numbers each environment needs for a step."""

    @property
    def report_names(self) -> list[str]:
        """The rows of a step's report, which is zero except where an episode has just ended."""

    def read_report(self, report: np.ndarray) -> dict[str, float]:
        """The sum of some steps' reports, by name. It raises if they tell of a user's mistake."""

    def opened(self, batch: int, *seed: int) -> AbstractContextManager[None]:
        """A block within which it may be stepped, for an environment that keeps its own state."""

    def tuning_at(self, progress: float) -> Any:
        """The values that change as training goes from 0 to 1, such as reward weights."""

    def initial_state(self, batch: int) -> Any:
        """Environments whose first step will begin an episode; the batch is the last axis."""

    def step(self, state: Any, action: Array, noise: Array, tuning: Any) -> tuple[Any, Transition]:
        """`noise` is [noise_size, batch], uniform on [0, 1)."""
