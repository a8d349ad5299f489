"""What the training loop needs of a learning algorithm, and which one a recipe's settings mean."""

from typing import Any, Protocol

from jax import Array

from lowgate.agents.design import Design
from lowgate.agents.environment import Environment
from lowgate.agents.networks import Layer
from lowgate.agents.normalizer import Normalizer
from lowgate.agents.off_policy.learner import OffPolicy
from lowgate.agents.off_policy.settings import OffPolicySettings
from lowgate.agents.ppo.learner import PPO
from lowgate.agents.ppo.settings import PPOSettings

LearnerSettings = PPOSettings | OffPolicySettings


class TrainedAgent(Protocol):
    """All that has been learnt, as a pytree. These two parts of it make the policy."""

    @property
    def actor(self) -> list[Layer]: ...

    @property
    def normalizer(self) -> Normalizer | None: ...


class Learner(Protocol):
    """Its state is a named tuple of arrays with an `agent` and `environments`: the checkpoint."""

    @property
    def memory_keys(self) -> str:
        """The recipe's keys that lower its use of memory, for a message."""

    def new_agent(self, design: Design, seed: int) -> TrainedAgent: ...

    def initial_state(self, agent: Any) -> Any: ...

    def place(self, state: Any) -> Any:
        """Put a state on the devices where `iterate` leaves it."""

    def floats_needed(self, hidden: tuple[int, ...]) -> int:
        """An estimate of one iteration's memory, for layers of these widths."""

    def iterate(
        self, state: Any, key: Array, values: Any, tuning: Any
    ) -> tuple[Any, dict[str, Array], Array]:
        """Gather a batch and learn from it: the next state, metrics, and the sum of the reports."""


def learner_for(environment: Environment, settings: LearnerSettings, steps: int) -> Learner:
    """For a stage of `steps` decisions."""
    if isinstance(settings, PPOSettings):
        return PPO(environment, settings)
    return OffPolicy(environment, settings, steps)
