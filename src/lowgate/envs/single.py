"""One lander, as a Gymnasium environment."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from lowgate.envs.batch import Batch, spaces_of
from lowgate.envs.rendering import View, render_metadata
from lowgate.envs.task import task_for
from lowgate.scenarios.outcomes import FLYING, Outcome


class LanderEnv(gymnasium.Env):
    """`options` are `recipe`, `overrides` and `continuous`."""

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(
        self, scenario: str | Path, render_mode: str | None = None, **options: Any
    ) -> None:
        task = task_for(scenario, **options)
        self.observation_space, self.action_space = spaces_of(task)
        self.render_mode, self.metadata = render_mode, self.metadata | render_metadata(task)
        self._view = View(task, render_mode, self.metadata["render_modes"]) if render_mode else None
        self._batch, self._flying = Batch(task, 1), False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._flying = True
        observation = self._batch.reset(self.np_random, seed, options)[0].flatten()
        if self.render_mode == "human":
            self.render()
        return observation, {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._flying:
            raise gymnasium.error.ResetNeeded("no flight is under way; call reset()")
        observation, reward, outcome = self._batch.step(
            np.asarray(action)[..., None], self.np_random
        )
        self._flying = outcome.item() == FLYING
        if self.render_mode == "human":
            self.render()
        if self._flying:
            return observation.flatten(), reward.item(), False, False, {}
        ending = Outcome(int(outcome.item()))
        info = {"outcome": ending.label, "is_success": ending == Outcome.TOUCHDOWN}
        truncated = ending == Outcome.TIMEOUT
        return observation.flatten(), reward.item(), not truncated, truncated, info

    def render(self) -> Any:
        return self._view.render(self._batch) if self._view else None

    def close(self) -> None:
        if self._view:
            self._view.close()
