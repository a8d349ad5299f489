"""Generalised advantage estimation (Schulman et al., 2016)."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


def generalized_advantages(
    rewards: Array,
    values: Array,
    terminated: Array,
    acted: Array,
    discount: ArrayLike,
    gae_lambda: ArrayLike,
) -> Array:
    """A[t] = δ[t] + γ·λ·A[t+1], with δ[t] = r[t] + γ·V[t+1] - V[t].

    Time is the first axis, and `values` has one more row than the rest. V[t+1] is zero after
    termination. A step that only resets its environment (`acted` is false) has no advantage,
    which also stops the sum at the end of every episode.
    """
    errors = rewards + discount * jnp.where(terminated, 0, values[1:]) - values[:-1]

    def accumulate(later: Array, step: tuple[Array, Array]) -> tuple[Array, Array]:
        error, counts = step
        advantage = jnp.where(counts, error + discount * gae_lambda * later, 0)
        return advantage, advantage

    return jax.lax.scan(accumulate, jnp.zeros_like(values[0]), (errors, acted), reverse=True)[1]
