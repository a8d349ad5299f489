"""Environments whose values and best actions are known."""

from dataclasses import dataclass
from types import SimpleNamespace

import jax.numpy as jnp

from lowgate.agents.distributions import MultiDiscrete
from lowgate.agents.environment import Transition
from lowgate.agents.networks import NetworkSettings


@dataclass(frozen=True)
class Probe:
    """Episodes of `length` steps. It shows the time and a sign drawn for each episode."""

    reward: object  # of (time, sign, action)
    length: int = 1
    truncates: bool = False
    shows_time: bool = True
    action_space: object = MultiDiscrete((2, 3))
    hides_sign: bool = False  # after an episode's first step
    observation_size = 2
    noise_size = 1
    compiles = True
    report_names = ("reward",)

    def design(self, **network):
        return SimpleNamespace(
            network=NetworkSettings(hidden=(16,), **network),
            normalizes=True,
            observation_size=2,
            action_space=self.action_space,
        )

    def initial_state(self, batch):
        return jnp.full(batch, self.length, jnp.float32), jnp.zeros(batch, jnp.float32)

    def step(self, state, action, noise, tuning):
        time, sign = state
        running = time < self.length
        reward = jnp.where(running, self.reward(time, sign, action), 0.0)
        time = jnp.where(running, time + 1, 0)
        sign = jnp.where(running, sign, jnp.where(noise[0] < 0.5, -1.0, 1.0))
        shown = sign * (time == 0) if self.hides_sign else sign
        ended, observation = time == self.length, jnp.stack([time * self.shows_time, shown])
        flags = (ended & (not self.truncates), ended & self.truncates)
        return (time, sign), Transition(observation, reward, *flags, reward[None])
