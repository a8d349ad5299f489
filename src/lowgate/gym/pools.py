"""Numbered copies of an environment, of which any subset can take a step."""

import importlib.util
import warnings
from typing import Any, NamedTuple, Protocol, SupportsIndex

import numpy as np

from lowgate.devices import usable_cores
from lowgate.gym.instance import Instance, Result
from lowgate.gym.scenario import GymScenario

# The arguments with which Gymnasium itself registers these, and which EnvPool's copies build in.
STOCK_ARGUMENTS = {
    "LunarLanderContinuous-v3": {"continuous": True},
    "BipedalWalkerHardcore-v3": {"hardcore": True},
}


class Steps(NamedTuple):
    """The batch is the first axis, as in Gymnasium."""

    observation: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Pool(Protocol):
    """Copies of one environment."""

    def step(self, copies: np.ndarray, actions: np.ndarray) -> Steps:
        """A copy with no running episode ignores its action and begins one, for no reward."""

    def close(self) -> None: ...


class GymnasiumPool:
    """Unlike Gymnasium's vector environments, it can leave copies out of a step."""

    def __init__(self, scenario: GymScenario, seeds: list[int]) -> None:
        self.copies = [Instance(scenario, seed) for seed in seeds]
        self._running = [False] * len(seeds)
        self._seeds: list[int | None] = list(seeds)  # until each is used

    def step(self, copies: np.ndarray, actions: np.ndarray) -> Steps:
        rows = [self._step(copy, action) for copy, action in zip(copies, actions, strict=True)]
        kinds = (np.float32, np.float64, bool, bool)
        return Steps(*map(np.array, zip(*rows, strict=True), kinds))

    def reset(self, copy: SupportsIndex, seed: int | None = None) -> np.ndarray:
        """Begin an episode. Without a seed, the copy goes on with its own random numbers."""
        observation = self.copies[copy].reset(self._seeds[copy] if seed is None else seed)
        self._running[copy], self._seeds[copy] = True, None
        return observation

    def close(self) -> None:
        for each in reversed(self.copies):  # the first puts the caller's generator back
            each.close()

    def _step(self, copy: int, action: Any) -> Result:
        if not self._running[copy]:
            return Result(self.reset(copy), 0.0, False, False)
        result = self.copies[copy].step(action)
        self._running[copy] = not (result.terminated or result.truncated)
        return result


class EnvPool:
    """EnvPool's C++ copy of a Gymnasium environment."""

    def __init__(self, scenario: GymScenario, seeds: list[int]) -> None:
        import envpool

        with warnings.catch_warnings(action="ignore"):  # about its own spaces' precision
            self._pool = envpool.make_gymnasium(
                scenario.id,
                num_envs=len(seeds),
                num_threads=usable_cores(),
                seed=seeds,
                max_episode_steps=scenario.spec.max_episode_steps,
            )
            _ = self._pool.observation_space, self._pool.action_space  # made on first use

    @staticmethod
    def offers(scenario: GymScenario) -> bool:
        """Of all that can be registered or passed, EnvPool takes only the time limit."""
        spec = scenario.spec
        own = str(spec.entry_point).startswith("gymnasium.envs.") and spec.max_episode_steps
        same = spec.kwargs | scenario.options == STOCK_ARGUMENTS.get(spec.id, {})
        if not (own and same) or spec.additional_wrappers:
            return False
        if not importlib.util.find_spec("envpool"):
            return False
        import envpool

        return scenario.id in envpool.list_all_envs()

    def step(self, copies: np.ndarray, actions: np.ndarray) -> Steps:
        actions = np.ascontiguousarray(
            actions, np.float32 if actions.dtype.kind == "f" else np.int32
        )
        observation, *rest, _ = self._pool.step(actions, copies.astype(np.int32))
        return Steps(observation.astype(np.float32, copy=False), *rest)

    def close(self) -> None:
        self._pool.close()
