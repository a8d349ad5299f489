"""What every reward term shares."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

from jax import Array

from lowgate.agents.schedules import Schedule
from lowgate.files.settings import Settings
from lowgate.physics.dynamics import Plant
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.schema import Scenario
from lowgate.task.strategies.limits import happened


class Step(NamedTuple):
    """A stretch of flight to reward: one decision, or one tick."""

    scenario: Scenario  # as trained on, with any training-only limits
    before: Flight
    after: Flight
    plant: Plant  # as flown, with this episode's draws

    def happened(self, event: str) -> Array:
        return happened(event, self.scenario, self.after)

    @property
    def failed(self) -> Array:
        """A time-out is no failure here: the learner bootstraps through it."""
        return ~(self.after.flying | self.happened("touchdown") | self.happened("timeout"))


class Term(Settings):
    """A reward term. In a recipe, a bare number or schedule stands for its weight."""

    every_tick: ClassVar[bool] = False  # otherwise once for each decision

    weight: Schedule = (1,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return data if isinstance(data, dict | Term) else {"weight": data}

    @abstractmethod
    def __call__(self, step: Step) -> Array:
        """The reward before weighting."""
