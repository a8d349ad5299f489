"""An actor, and critics that value an action in a state."""

from dataclasses import dataclass, field
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lowgate.agents.design import Design
from lowgate.agents.networks import Layer, NetworkSettings, forward, new_layers
from lowgate.agents.normalizer import Normalizer, normalize
from lowgate.agents.off_policy.settings import OffPolicySettings


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class QAgent:
    """All that has been learnt."""

    actor: list[Layer]
    critics: list[list[Layer]]
    log_temperature: Array  # SAC's price of entropy
    normalizer: Normalizer | None
    network: NetworkSettings = field(metadata={"static": True})

    @classmethod
    def create(cls, design: Design, settings: OffPolicySettings, seed: int) -> Self:
        rng, network = np.random.default_rng(seed), design.network
        inputs, space = design.observation_size, design.action_space
        return cls(
            new_layers(network, inputs, space.outputs, rng),
            [
                new_layers(network, inputs + space.dimensions, 1, rng)
                for _ in range(settings.critics)
            ],
            jax.device_put(np.log(np.float32(settings.temperature))),
            Normalizer.identity(inputs) if design.normalizes else None,
            network,
        )

    def normalize(self, observation: Array) -> Array:
        return normalize(self.normalizer, observation)

    def outputs(self, normalized: Array) -> Array:
        return forward(self.actor, self.network, normalized)

    def values(self, normalized: Array, action: Array) -> Array:
        """Each critic's expected return [critics, batch], in scaled units of reward."""
        inputs = jnp.concatenate([normalized, action])
        return jnp.concatenate([forward(critic, self.network, inputs) for critic in self.critics])
