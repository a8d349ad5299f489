"""Noise on the actions, and adaptive noise on the weights (Plappert et al., 2018)."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from lowgate.agents.distributions import ActionSpace
from lowgate.agents.networks import Layer
from lowgate.agents.off_policy.agent import QAgent
from lowgate.agents.off_policy.settings import ActionNoise, OffPolicySettings, ParameterNoise
from lowgate.agents.rollout import Environments
from lowgate.arrays import to_normal


class Explorer(NamedTuple):
    """What exploration remembers between steps. A field is None if no noise needs it."""

    drift: Any  # the Ornstein-Uhlenbeck process [dimensions, environments]
    actors: Any  # each environment's perturbed actor, along the first axis
    draws: Any  # how often those have been drawn

    @classmethod
    def create(cls, settings: OffPolicySettings, agent: QAgent, dimensions: int) -> Self:
        drifts = settings.action_noise and settings.action_noise.kind == "ou"
        drift = jnp.zeros((dimensions, settings.envs), jnp.float32) if drifts else None
        if not settings.parameter_noise:
            return cls(drift, None, None)
        actors = jax.tree.map(lambda a: jnp.tile(a, (settings.envs, 1, 1)), agent.actor)
        return cls(drift, actors, jnp.int32(0))


def perturb(actor: list[Layer], sigma: Array, key: Array) -> list[Layer]:
    """The actor with Gaussian noise of size `sigma` on every weight."""
    weights, unravel = ravel_pytree(actor)
    return unravel(weights + sigma * jax.random.normal(key, weights.shape, jnp.float32))


def perturbed_outputs(
    explorer: Explorer, agent: QAgent, now: Environments, sigma: Array, key: Array
) -> tuple[Explorer, Array]:
    """Each environment keeps one perturbed copy of the actor for a whole episode."""

    def redraw() -> Explorer:
        keys = jax.random.split(jax.random.fold_in(key, explorer.draws), len(now.running))
        fresh = jax.vmap(perturb, (None, None, 0))(agent.actor, sigma, keys)
        actors = jax.tree.map(
            lambda kept, new: jnp.where(now.running[:, None, None], kept, new),
            explorer.actors,
            fresh,
        )
        return explorer._replace(actors=actors, draws=explorer.draws + 1)

    def outputs(actor: list[Layer], observation: Array) -> Array:
        return replace(agent, actor=actor).outputs(observation[:, None])[:, 0]

    explorer = jax.lax.cond(now.running.all(), lambda: explorer, redraw)
    return explorer, jax.vmap(outputs, (0, 1), 1)(explorer.actors, agent.normalize(now.observation))


def adapt_sigma(
    noise: ParameterNoise, agent: QAgent, space: ActionSpace, seen: Array, sigma: Array, key: Array
) -> Array:
    """Move σ toward the one that changes the actions for `seen`, normalised, by the target."""
    perturbed = replace(agent, actor=perturb(agent.actor, sigma, key))
    change = space.mode(perturbed.outputs(seen)) - space.mode(agent.outputs(seen))
    too_far = jnp.sqrt(jnp.mean(change**2)) > noise.target
    return jnp.where(too_far, sigma / noise.factor, sigma * noise.factor)


def action_offset(
    noise: ActionNoise, explorer: Explorer, running: Array, sigma: Array, uniform: Array
) -> tuple[Explorer, Array]:
    """What to add to the action. An Ornstein-Uhlenbeck process begins each episode at zero."""
    kick = sigma * to_normal(uniform)
    if noise.kind == "gaussian":
        return explorer, kick
    drift = explorer.drift * (1 - noise.theta * noise.dt) + noise.dt**0.5 * kick
    drift = jnp.where(running, drift, 0)
    return explorer._replace(drift=drift), drift
