"""PPO's objectives."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from lowgate.agents.distributions import Continuous, MultiDiscrete
from lowgate.agents.ppo.settings import Hyperparameters


class Samples(NamedTuple):
    """Decisions to learn from, along the last axis."""

    observation: Array  # normalised
    action: Array
    log_probability: Array  # under the policy that acted; with `clip_branches`, of each branch
    advantage: Array  # standardised over the rollout
    value_target: Array  # in the critic's own units
    weight: Array  # 0 for a step that only reset its environment, else 1
    memory: Array | None = None  # of a recurrent actor, at the start of each sequence
    # Only for ML-Agents' critic:
    critic_input: Array | None = None
    old_value: Array | None = None


def actor_loss(
    space: MultiDiscrete | Continuous, outputs: Array, samples: Samples, values: Hyperparameters
) -> tuple[Array, dict[str, Array]]:
    """-min(ρ·A, clip(ρ)·A) - β·entropy, where ρ is the ratio of the action's probabilities."""
    log_probability, entropies = space.log_probability_and_entropy(outputs, samples.action)
    by_branch = samples.log_probability.ndim > samples.weight.ndim
    log_probability = log_probability if by_branch else log_probability.sum(0)
    # No sample of use moves this far, and an infinite ratio would poison every weight.
    log_ratio = jnp.minimum(log_probability - samples.log_probability, 10)
    ratio = jnp.exp(log_ratio)
    clipped = jnp.clip(ratio, 1 - values.clip, 1 + values.clip)
    surrogate = jnp.minimum(ratio * samples.advantage, clipped * samples.advantage)
    terms = {"policy_loss": -surrogate, "kl": ratio - 1 - log_ratio}
    if by_branch:
        terms = {name: term.sum(0) for name, term in terms.items()}
    terms["entropy"] = entropies.sum(0)
    means = {name: jnp.mean(term * samples.weight) for name, term in terms.items()}
    bonus = means["entropy"]
    if values.entropy_target is not None:
        bonus = -((bonus - values.entropy_target * jnp.mean(samples.weight)) ** 2)
    loss = means["policy_loss"] - values.entropy_weight * bonus
    if isinstance(space, Continuous):
        # Far past a limit all samples act alike, so nothing else would bring the mean back.
        excess = jnp.maximum(abs(space.mode(outputs)) - 1, 0)
        loss += values.saturation_weight * jnp.mean((excess**2).sum(0) * samples.weight)
    return loss, means


def critic_loss(outputs: Array, samples: Samples, values: Hyperparameters) -> Array:
    """The squared error. Given old values, moving further than ε from them gains nothing."""
    errors = (outputs[0] - samples.value_target) ** 2
    if (old := samples.old_value) is not None:
        held_back = old + jnp.clip(outputs[0] - old, -values.clip, values.clip)
        errors = jnp.maximum(errors, (held_back - samples.value_target) ** 2)
    return jnp.mean(errors * samples.weight)
