"""The replay buffer: a ring of whole steps of all environments.

The step after an episode's end holds its last observation, so a transition's next observation is
always in the following row, and is not stored twice.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from lowgate.agents.rollout import Rollout


class Transitions(NamedTuple):
    """Along the last axis."""

    observation: Array
    action: Array
    reward: Array  # the discounted sum over the transition's steps
    next_observation: Array
    discount: Array  # of the next observation's value; zero after termination
    weight: Array  # 0 for a step that only reset its environment, else 1


class Replay(NamedTuple):
    """Time is the first axis and environments the second, so that a sample is one run of memory."""

    observation: Array  # [steps, environments, features]
    action: Array  # [steps, environments, dimensions]
    outcome: Array  # [steps, environments, 3]: reward, acted, terminated
    written: Array  # steps so far, including those since overwritten

    @classmethod
    def empty(cls, steps: int, envs: int, features: int, dimensions: int) -> Self:
        tables = (jnp.zeros((steps, envs, n), jnp.float32) for n in (features, dimensions, 3))
        return cls(*tables, jnp.int32(0))  # type: ignore[call-arg]

    def add(self, rollout: Rollout) -> "Replay":
        """The ring's length must be a multiple of the rollout's."""
        outcome = jnp.stack([rollout.reward, rollout.acted, rollout.terminated], 1)
        at = self.written % len(self.outcome)

        def write(table: Array, rows: Array) -> Array:
            return jax.lax.dynamic_update_slice_in_dim(table, rows.swapaxes(1, 2), at, 0)

        return Replay(
            write(self.observation, rollout.observation),
            write(self.action, rollout.decision.action),
            write(self.outcome, outcome),
            self.written + len(outcome),
        )

    def sample(self, bits: Array, steps: int, discount: ArrayLike) -> Transitions:
        """A transition of up to `steps` steps for each column of `bits`, random uint32 [2, batch].

        It ends early with its episode. A time-out keeps its discount, and so is bootstrapped.
        """
        capacity, envs, _ = self.outcome.shape
        held = jnp.minimum(self.written, capacity)
        age = (bits[0] % jnp.maximum(held - steps, 1).astype(jnp.uint32)).astype(jnp.int32)
        first, env = self.written - held + age, (bits[1] % envs).astype(jnp.int32)

        def read(table: Array, offset: Array | int) -> Array:
            return table.at[(first + offset) % capacity, env].get(mode="promise_in_bounds").T

        weight = going = read(self.outcome, 0)[1]
        total, length, factor = jnp.zeros_like(weight), jnp.zeros_like(first), jnp.ones_like(weight)
        for offset in range(steps):
            reward, acted, terminated = read(self.outcome, offset)
            going *= acted
            total += going * factor * reward
            factor = jnp.where(going, factor * discount * (1 - terminated), factor)
            length += going.astype(jnp.int32)
        return Transitions(
            read(self.observation, 0),
            read(self.action, 0),
            total,
            read(self.observation, length),
            factor,
            weight,
        )
