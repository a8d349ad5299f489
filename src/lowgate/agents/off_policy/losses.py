"""The objectives. DDPG is TD3 with one critic and no smoothing; SAC adds a price on entropy."""

import jax.numpy as jnp
from jax import Array

from lowgate.agents.distributions import ActionSpace, Squashed
from lowgate.agents.off_policy.agent import QAgent
from lowgate.agents.off_policy.replay import Transitions
from lowgate.agents.off_policy.settings import OffPolicySettings


def _act(space: ActionSpace, outputs: Array, normal: Array) -> tuple[Array, Array]:
    """The action to be valued, and minus its log probability if it was sampled."""
    if isinstance(space, Squashed):
        action, log_probability = space.sample_with_log_probability(outputs, normal)
        return action, -log_probability
    return space.mode(outputs), jnp.zeros_like(outputs[0])


def value_targets(
    settings: OffPolicySettings,
    space: ActionSpace,
    target: QAgent,
    batch: Transitions,
    normal: Array,
) -> Array:
    """r + γ·(min Q'(s', a') - α·log π(a' | s')), for normalised observations."""
    action, surprise = _act(space, target.outputs(batch.next_observation), normal)
    if settings.algorithm == "td3":
        limit = settings.target_noise_clip
        action = jnp.clip(action + jnp.clip(settings.target_noise * normal, -limit, limit), -1, 1)
    value = target.values(batch.next_observation, action).min(0)
    value += jnp.exp(target.log_temperature) * surprise
    return settings.reward_scale * batch.reward + batch.discount * value


def critic_loss(agent: QAgent, batch: Transitions, targets: Array) -> Array:
    """The critics' mean squared error against the targets."""
    return jnp.mean((agent.values(batch.observation, batch.action) - targets) ** 2 * batch.weight)


def actor_loss(
    settings: OffPolicySettings, space: ActionSpace, agent: QAgent, seen: Array, normal: Array
) -> tuple[Array, Array]:
    """-Q(s, π(s)) + α·log π, with the entropy beside it."""
    outputs = agent.outputs(seen)
    action, surprise = _act(space, outputs, normal)
    values = agent.values(seen, action)
    value = values.min(0) if settings.algorithm == "sac" else values[0]
    saturation = settings.saturation_weight * jnp.mean(outputs[: space.dimensions] ** 2)
    entropy = surprise.mean()
    return saturation - value.mean() - jnp.exp(agent.log_temperature) * entropy, entropy
