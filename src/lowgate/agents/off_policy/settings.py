"""The off-policy learners' hyperparameters."""

import math
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from lowgate.agents.optimizers import OPTIMIZERS
from lowgate.agents.schedules import NonNegativeSchedule, value_at
from lowgate.files.settings import Count, Fraction, NonNegative, Positive, Settings, Whole, one_of

UPDATES_PER_ITERATION = 400  # at least; they outweigh the one copy of the replay buffer in each


class Hyperparameters(NamedTuple):
    """The values of one iteration. They are arguments of the compiled program, not constants."""

    learning_rate: np.float32
    critic_learning_rate: np.float32
    action_sigma: np.float32
    discount: np.float32
    tau: np.float32


class ActionNoise(Settings):
    """Exploration by noise that is added to each action."""

    kind: Annotated[str, one_of("kind of noise", lambda: ("gaussian", "ou"))] = "gaussian"
    sigma: NonNegativeSchedule = (0.1,)  # actions span -1 to 1
    # Ornstein-Uhlenbeck only: x ← x - θ·x·dt + σ·√dt·N(0, 1)
    theta: NonNegative = 0.15
    dt: Positive = 0.01


class ParameterNoise(Settings):
    """Exploration by noise on the actor's weights, drawn for each episode."""

    sigma: Positive = 0.1  # of the weights, at first
    target: Positive = 0.1  # the RMS change of the action that σ adapts to
    factor: Annotated[Positive, Field(ge=1)] = 1.01  # by which σ moves after each cycle


class OffPolicySettings(Settings):
    """The `off_policy` section of a recipe."""

    algorithm: Annotated[str, one_of("algorithm", lambda: ("ddpg", "td3", "sac"))]
    envs: Count = 16
    rollout_steps: Count = 16  # decisions of each environment in a cycle
    updates: Annotated[Count, Field(le=100_000)] = 64  # that end the cycle
    minibatch: Count = 256
    replay_size: Count = 1_000_000  # decisions
    random_steps: Whole = 0  # decisions taken at random before the first update
    return_steps: Annotated[Count, Field(le=100)] = 1  # rewards in a target, before it bootstraps
    optimizer: Annotated[str, one_of("optimizer", OPTIMIZERS.keys)] = "adam"
    learning_rate: NonNegativeSchedule = (1e-3,)
    critic_learning_rate: NonNegativeSchedule = (1e-3,)
    discount: Fraction = 0.99
    tau: Fraction = 0.01  # the targets' share of the way to the networks, for each update
    reward_scale: Positive = 1
    saturation_weight: NonNegative = 0  # a cost on the actor's squared outputs before tanh
    action_noise: ActionNoise | None = None
    parameter_noise: ParameterNoise | None = None
    # TD3 only
    actor_delay: Annotated[Count, Field(le=100)] = 2
    target_noise: NonNegative = 0.2
    target_noise_clip: NonNegative = 0.5
    # SAC only
    temperature: Positive = 0.1  # at first

    @model_validator(mode="after")
    def _check_replay(self) -> Self:
        least = self.envs * (self.rollout_steps + self.return_steps)
        if self.replay_size < least:
            raise ValueError(f"replay_size must be at least {least}, to hold one cycle; raise it")
        return self

    @property
    def critics(self) -> int:
        return 1 if self.algorithm == "ddpg" else 2

    @property
    def cycles(self) -> int:
        """In each iteration."""
        return math.ceil(UPDATES_PER_ITERATION / self.updates)

    @property
    def batch(self) -> int:
        """Decisions gathered in each iteration."""
        return self.cycles * self.envs * self.rollout_steps

    def at(self, progress: float) -> Hyperparameters:
        return Hyperparameters(
            value_at(self.learning_rate, progress),
            value_at(self.critic_learning_rate, progress),
            value_at(self.action_noise.sigma if self.action_noise else (0,), progress),
            np.float32(self.discount),
            np.float32(self.tau),
        )
