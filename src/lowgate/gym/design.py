"""How a network is connected to a Gymnasium environment."""

from functools import cached_property
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field

from lowgate.agents.design import Design
from lowgate.agents.distributions import ActionSpace, MultiDiscrete
from lowgate.agents.networks import NetworkSettings
from lowgate.arrays import namespace
from lowgate.errors import InputError
from lowgate.files.settings import Count, Settings, Whole
from lowgate.gym.scenario import GymScenario


class GymPolicySettings(Settings):
    """The keys of a recipe that fix a network's inputs and shape. A policy stores them."""

    normalize: bool = True  # observations, by running statistics
    network: NetworkSettings = Field(default_factory=NetworkSettings)


class Spaces(Settings):
    """An environment's observations and actions. An action is flattened; its bounds are closed."""

    observation_size: Count
    discrete: bool
    action_shape: tuple[Whole, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    @classmethod
    def of(cls, env: gymnasium.Env, name: str) -> Self:
        seen, actions = env.observation_space, env.action_space
        if not isinstance(seen, spaces.Box) or len(seen.shape) != 1:
            raise InputError(
                f"{name}: its observations are {seen!s:.100}, and lowgate needs a vector; register "
                "it with the gymnasium.wrappers.FlattenObservation wrapper"
            )
        low: Any
        high: Any
        match actions:
            case spaces.Box() if actions.is_bounded() and actions.dtype.kind == "f":
                low, high = actions.low, actions.high
            case spaces.Discrete():
                low, high = actions.start, actions.start + actions.n - 1
            case spaces.MultiDiscrete():
                low, high = actions.start, actions.start + actions.nvec - 1
            case spaces.MultiBinary():
                low, high = np.zeros(actions.shape), np.ones(actions.shape)
            case _:
                raise InputError(
                    f"{name}: its actions are {actions!s:.100}; wrap it so that they are Discrete, "
                    "MultiDiscrete, MultiBinary or a Box of real numbers with finite bounds"
                )
        return cls(
            observation_size=seen.shape[0],
            discrete=not isinstance(actions, spaces.Box),
            action_shape=np.shape(low),
            low=np.ravel(low).tolist(),
            high=np.ravel(high).tolist(),
        )

    @property
    def _float32_bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Rounded inward, so that an action at either bound is within a float64 space."""
        exact = np.array([self.low, self.high])
        (low, high), (lowest, highest) = exact.astype(np.float32), exact
        return (
            np.where(low < lowest, np.nextafter(low, high), low),
            np.where(high > highest, np.nextafter(high, low), high),
        )

    def to_actions(self, action: Any) -> Any:
        """A learner's action [dimensions, batch] as the environment's [batch, *action_shape].

        Choices count from the lowest, and -1 to 1 spans a Box, with anything beyond it clipped.
        """
        xp = namespace(action)
        low, high = map(xp.asarray, self._float32_bounds)
        if self.discrete:
            actions = xp.astype(action.T + low, xp.int64)
        else:
            actions = xp.minimum(xp.maximum(low + (high - low) * (action.T + 1) / 2, low), high)
        return xp.reshape(actions, (-1, *self.action_shape))


class GymDesign(Design):
    """A network's link to a Gymnasium environment."""

    scenario: GymScenario
    spaces: Spaces
    settings: GymPolicySettings

    @classmethod
    def create(cls, scenario: GymScenario, settings: GymPolicySettings, algorithm: str) -> Self:
        with scenario.make() as env:
            found = Spaces.of(env, scenario.name)
        if found.discrete and algorithm != "ppo":
            raise InputError(
                f"{scenario.name}: its actions are discrete, and {algorithm} needs continuous "
                "ones; use --recipe ppo"
            )
        return cls(algorithm=algorithm, scenario=scenario, spaces=found, settings=settings)

    @property
    def network(self) -> NetworkSettings:
        return self.settings.network

    @property
    def normalizes(self) -> bool:
        return self.settings.normalize

    @property
    def observation_size(self) -> int:
        return self.spaces.observation_size

    @cached_property
    def action_space(self) -> ActionSpace:
        bounds = zip(self.spaces.low, self.spaces.high, strict=True)
        if self.spaces.discrete:
            return MultiDiscrete(tuple(int(high - low) + 1 for low, high in bounds))
        return self.continuous_space(len(self.spaces.low))
