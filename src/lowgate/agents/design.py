"""What decides the shape and meaning of a network's inputs and outputs."""

from abc import abstractmethod
from typing import Annotated

from lowgate.agents.distributions import ActionSpace, Continuous, Deterministic, Squashed
from lowgate.agents.networks import NetworkSettings
from lowgate.files.settings import Settings, one_of

ALGORITHMS = ("ppo", "ddpg", "td3", "sac")


class Design(Settings):
    """What a trained network's inputs and outputs mean. It is stored with the weights."""

    algorithm: Annotated[str, one_of("algorithm", lambda: ALGORITHMS)] = "ppo"

    @property
    @abstractmethod
    def network(self) -> NetworkSettings: ...

    @property
    @abstractmethod
    def normalizes(self) -> bool: ...

    @property
    @abstractmethod
    def observation_size(self) -> int: ...

    @property
    @abstractmethod
    def action_space(self) -> ActionSpace: ...

    def continuous_space(self, dimensions: int) -> ActionSpace:
        if self.algorithm == "ppo":
            return Continuous(dimensions, self.network.least_spread, self.network.first_spread)
        return Squashed(dimensions) if self.algorithm == "sac" else Deterministic(dimensions)
