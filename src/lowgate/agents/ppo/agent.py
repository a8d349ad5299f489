"""An actor and a critic, with the statistics that scale their inputs and outputs."""

from dataclasses import dataclass, field, replace
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lowgate.agents.design import Design
from lowgate.agents.networks import Layer, NetworkSettings, forward, new_cell, new_layers, remember
from lowgate.agents.normalizer import Normalizer, normalize

RETURN_SCALE_RATE = 0.1  # for each update
MIN_RETURN_DEVIATION = 1e-2
RAW_CRITIC_CLIP = 5.0


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Agent:
    """All that has been learnt."""

    actor: list[Layer]
    critic: list[Layer]  # predicts (return - return_mean) / return_deviation
    normalizer: Normalizer | None
    return_mean: Array
    return_deviation: Array
    network: NetworkSettings = field(metadata={"static": True})

    @classmethod
    def create(cls, design: Design, seed: int) -> Self:
        rng, network, inputs = np.random.default_rng(seed), design.network, design.observation_size
        units = network.memory or 0
        cell = [new_cell(inputs, units, rng)] if units else []
        return cls(
            cell + new_layers(network, inputs + units, design.action_space.outputs, rng),
            new_layers(network, inputs + units, 1, rng),
            Normalizer.identity(inputs) if design.normalizes else None,
            jax.device_put(np.float32(0)),
            jax.device_put(np.float32(1)),
            network,
        )

    @property
    def raw_critic(self) -> bool:
        """ML-Agents 0.27's critic, which the thesis trained with.

        It sees raw, clipped observations, predicts in units of reward, and has its loss clipped.
        """
        return self.network.critic == "ml-agents"

    def normalize(self, observation: Array) -> Array:
        return normalize(self.normalizer, observation)

    def critic_input(self, observation: Array) -> Array:
        if self.raw_critic and self.normalizer:  # the clip is all that its normaliser does
            return jnp.clip(observation, -RAW_CRITIC_CLIP, RAW_CRITIC_CLIP)
        return self.normalize(observation)

    def value(
        self, observation: Array, memory: Array | None = None, rounded: bool = False
    ) -> Array:
        """The expected return, in units of reward. The critic shares the actor's memory."""
        critic_input = self.critic_input(observation)
        if memory is not None:
            memory = remember(self.actor[0], self.normalize(observation), memory)
            critic_input = jnp.concatenate([critic_input, memory])
        scaled = forward(self.critic, self.network, critic_input, rounded)[0]
        return scaled * self.return_deviation + self.return_mean

    def follow_returns(self, mean: Array, deviation: Array) -> Self:
        """Move toward the returns' scale, keeping every value (PopArt; van Hasselt et al., 2016).

        The critic then learns at the same pace whether rewards come in ones or in thousands.
        """
        old_mean, old_deviation = self.return_mean, self.return_deviation
        mean = old_mean + RETURN_SCALE_RATE * (mean - old_mean)
        deviation = old_deviation + RETURN_SCALE_RATE * (deviation - old_deviation)
        deviation = jnp.maximum(deviation, MIN_RETURN_DEVIATION)
        *hidden, last = self.critic
        last = Layer(
            last.weight * old_deviation / deviation,
            (last.bias * old_deviation + old_mean - mean) / deviation,
        )
        return replace(self, critic=[*hidden, last], return_mean=mean, return_deviation=deviation)
