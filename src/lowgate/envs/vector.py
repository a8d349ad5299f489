"""Many landers in one compiled step, as a Gymnasium vector environment."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from lowgate.envs.batch import Batch, spaces_of
from lowgate.envs.rendering import View, render_metadata
from lowgate.envs.task import task_for
from lowgate.scenarios.outcomes import FLYING, Outcome

LABELS = np.array([*(outcome.label for outcome in Outcome), None], object)  # `FLYING` is the last


class LanderVectorEnv(VectorEnv):
    """`options` are `recipe`, `overrides` and `continuous`."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self, num_envs: int, scenario: str | Path, render_mode: str | None = None, **options: Any
    ) -> None:
        task = task_for(scenario, **options)
        self.render_mode, self.metadata = render_mode, self.metadata | render_metadata(task)
        modes = self.metadata["render_modes"]
        self._views = [View(task, render_mode, modes) for _ in range(num_envs) if render_mode]
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = spaces_of(task)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._batch = Batch(task, num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if options and "reset_mask" in options:
            raise ValueError("flights reset themselves on the next step; leave reset_mask out")
        return self._batch.reset(self.np_random, seed, options)[0].T.copy(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observation, reward, outcome = self._batch.step(np.asarray(actions).T, self.np_random)
        ended, truncated = outcome != FLYING, outcome == Outcome.TIMEOUT
        info = {
            "outcome": LABELS[outcome.astype(int)],
            "is_success": outcome == Outcome.TOUCHDOWN,
            "_outcome": ended,
            "_is_success": ended,
        }
        return observation.T.copy(), reward.copy(), ended & ~truncated, truncated, info

    def render(self) -> Any:
        return (
            tuple(view.render(self._batch, lane) for lane, view in enumerate(self._views)) or None
        )
