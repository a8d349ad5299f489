"""PPO's hyperparameters."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from lowgate.agents.optimizers import OPTIMIZERS
from lowgate.agents.schedules import (
    FractionSchedule,
    NonNegativeSchedule,
    PositiveSchedule,
    Schedule,
    value_at,
)
from lowgate.files.settings import Count, Fraction, NonNegative, Positive, Settings, one_of


class Hyperparameters(NamedTuple):
    """The values of one update. They are arguments of the compiled program, not constants."""

    learning_rate: np.float32
    clip: np.float32
    entropy_weight: np.float32
    discount: np.float32
    gae_lambda: np.float32
    saturation_weight: np.float32
    entropy_target: np.float32 | None = None


class PPOSettings(Settings):
    """The `ppo` section of a recipe."""

    envs: Count = 512
    rollout_steps: Count = 64  # decisions of each environment between updates
    minibatch: Count = 2048
    epochs: Annotated[Count, Field(le=1000)] = 2
    sequence_length: Count | None = None  # decisions that a recurrent network learns from in turn
    optimizer: Annotated[str, one_of("optimizer", OPTIMIZERS.keys)] = "adam"
    learning_rate: NonNegativeSchedule = (2e-3, 0)
    clip: PositiveSchedule = (0.2,)
    clip_branches: bool = False  # each branch's ratio apart, as ML-Agents does
    entropy_weight: Schedule = (0,)
    entropy_target: Schedule | None = None  # nats; the weight then prices the squared gap to it
    discount: Fraction = 0.99
    gae_lambda: FractionSchedule = (0.95,)
    saturation_weight: NonNegative = 0  # on a continuous action's mean beyond ±1
    max_gradient_norm: Positive | None = 1  # for the actor and the critic, each
    bfloat16: bool = False  # between hidden layers, while it trains on a CPU

    @model_validator(mode="after")
    def _check_minibatch(self) -> Self:
        if self.minibatch > self.batch:
            raise ValueError(
                f"minibatch ({self.minibatch}) must be at most envs × rollout_steps ({self.batch})"
            )
        for key in ("rollout_steps", "minibatch"):
            if getattr(self, key) % (length := self.sequence_length or 1):
                raise ValueError(f"{key}: must be a multiple of sequence_length, {length}")
        return self

    @property
    def algorithm(self) -> str:
        return "ppo"

    @property
    def batch(self) -> int:
        """Decisions gathered for each update."""
        return self.envs * self.rollout_steps

    def at(self, progress: float) -> Hyperparameters:
        return Hyperparameters(
            value_at(self.learning_rate, progress),
            value_at(self.clip, progress),
            value_at(self.entropy_weight, progress),
            np.float32(self.discount),
            value_at(self.gae_lambda, progress),
            np.float32(self.saturation_weight),
            value_at(self.entropy_target, progress) if self.entropy_target else None,
        )
