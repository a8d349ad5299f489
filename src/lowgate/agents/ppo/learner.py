"""One PPO iteration, rollout and update together."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.sharding import NamedSharding, PartitionSpec

from lowgate.agents.advantages import generalized_advantages
from lowgate.agents.design import Design
from lowgate.agents.distributions import Continuous, MultiDiscrete
from lowgate.agents.environment import Environment
from lowgate.agents.networks import Layer, act, forward, remember
from lowgate.agents.optimizers import OPTIMIZERS
from lowgate.agents.ppo.agent import Agent
from lowgate.agents.ppo.layout import Layout, device_mean, take_blocks
from lowgate.agents.ppo.losses import Samples, actor_loss, critic_loss
from lowgate.agents.ppo.settings import Hyperparameters, PPOSettings
from lowgate.agents.rollout import Decision, Environments, Rollout, collect, host_noise
from lowgate.devices import AXIS, split_last_axis, usable_devices

Metrics = dict[str, Any]


class PPOState(NamedTuple):
    """All that PPO carries between iterations."""

    agent: Agent
    optimizer: tuple[optax.OptState, optax.OptState]  # the actor's and the critic's
    environments: Environments
    memory: Array | None = None  # of a recurrent actor, [units, environments]


@dataclass(frozen=True)
class PPO:
    """The `Learner` of a recipe's `ppo` section."""

    memory_keys: ClassVar[str] = "ppo.envs, rollout_steps or minibatch"

    environment: Environment
    settings: PPOSettings
    devices: tuple[Any, ...] = ()  # all of JAX's, if empty

    @property
    def layout(self) -> Layout:
        return Layout.choose(self.settings, list(self.devices or usable_devices()))

    def new_agent(self, design: Design, seed: int) -> Agent:
        return Agent.create(design, seed)

    def initial_state(self, agent: Agent) -> PPOState:
        units = agent.network.memory
        return PPOState(
            agent,
            (self._optimizer.init(agent.actor), self._optimizer.init(agent.critic)),
            Environments.create(self.environment, self.settings.envs),
            jnp.zeros((units, self.settings.envs), jnp.float32) if units else None,
        )

    def place(self, state: PPOState) -> PPOState:
        """Put a state where `iterate` leaves it, so that the second call compiles nothing."""
        mesh = self.layout.mesh
        shardings = jax.tree.map(lambda spec: NamedSharding(mesh, spec), _partition(state))
        return jax.device_put(state, shardings)

    def floats_needed(self, hidden: tuple[int, ...]) -> int:
        """An estimate. A rollout is held raw, normalised and in blocks, and activations twice."""
        settings, environment = self.settings, self.environment
        each = 4 * environment.observation_size + 3 * (environment.noise_size + settings.epochs)
        return settings.batch * each + 4 * sum(hidden) * max(settings.minibatch, settings.envs)

    def iterate(
        self, state: PPOState, key: Array, values: Hyperparameters, tuning: Any
    ) -> tuple[PPOState, Metrics, Array]:
        """Returns the new state, the learner's metrics and the sum of the environments' reports."""
        if self.environment.compiles:
            split, whole = _partition(state), PartitionSpec()
            shared = self._share(self._iterate_share, (split, *[whole] * 3), (split, whole, whole))
            return shared(state, key, values, tuning)
        shape = (self.settings.rollout_steps, self._space.dimensions, self.settings.envs)
        agent, start = jax.device_get((state.agent, state.environments))
        actor, noise = partial(self._compiled_act, jax.device_put(agent)), host_noise(key, shape)
        _, end, rollout, report = collect(self.environment, actor, None, start, noise, tuning)
        state, metrics = self._compiled_learn(
            state._replace(environments=end), rollout, key, values
        )
        return state, metrics, report

    @property
    def _space(self) -> MultiDiscrete | Continuous:
        assert isinstance(self.environment.action_space, MultiDiscrete | Continuous)
        return self.environment.action_space

    @cached_property
    def _compiled_act(self) -> Any:
        return jax.jit(self._act)

    @cached_property
    def _compiled_learn(self) -> Any:
        def learn(state: PPOState, rollout: Rollout, key: Array, values: Hyperparameters) -> Any:
            split, whole = _partition(state), PartitionSpec()
            inputs = (split, jax.tree.map(split_last_axis, rollout), whole, whole)
            return self._share(self._learn, inputs, (split, whole))(state, rollout, key, values)

        return jax.jit(learn)

    def _share(self, function: Callable[..., Any], inputs: Any, outputs: Any) -> Any:
        mesh = self.layout.mesh
        return jax.shard_map(
            function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False
        )

    @property
    def _optimizer(self) -> optax.GradientTransformation:
        limit = self.settings.max_gradient_norm
        clip = optax.clip_by_global_norm(limit) if limit else optax.identity()
        return optax.chain(clip, OPTIMIZERS[self.settings.optimizer]())

    def _act(
        self, agent: Agent, memory: Any, now: Environments, noise: Array
    ) -> tuple[Any, Decision]:
        seen = agent.normalize(now.observation)
        outputs, after = act(agent.actor, agent.network, seen, memory, self.settings.bfloat16)
        action = self._space.sample(outputs, noise)
        log_probability, _ = self._space.log_probability_and_entropy(outputs, action)
        if not self.settings.clip_branches:
            log_probability = log_probability.sum(0)
        after = None if memory is None else after * now.running  # an episode begins with none
        return after, Decision(action, log_probability, memory)

    def _iterate_share(
        self, state: PPOState, key: Array, values: Hyperparameters, tuning: Any
    ) -> tuple[PPOState, Metrics, Array]:
        environment, start = self.environment, state.environments
        noise_key, shuffle_key = jax.random.split(key)
        noise = self.layout.draw_noise(noise_key, self._space.dimensions + environment.noise_size)
        actor = partial(self._act, state.agent)
        memory, end, rollout, report = collect(
            environment, actor, state.memory, start, noise, tuning
        )
        state = state._replace(environments=end, memory=memory)
        state, metrics = self._learn(state, rollout, shuffle_key, values)
        return state, metrics, jax.lax.psum(report, AXIS)

    def _learn(
        self, state: PPOState, rollout: Rollout, key: Array, values: Hyperparameters
    ) -> tuple[PPOState, Metrics]:
        layout = self.layout
        agent, samples, value = _estimate(state, rollout, values, self.settings.bfloat16)
        blocks, order = jax.tree.map(layout.into_blocks, samples), layout.shuffle(key)
        if blocks.memory is not None:
            blocks = blocks._replace(memory=blocks.memory[:, 0])
        agent, optimizer, metrics = self._fit(agent, state.optimizer, blocks, order, values)
        if agent.normalizer:
            agent = replace(
                agent, normalizer=agent.normalizer.observe(rollout.observation, rollout.acted, AXIS)
            )
        metrics = device_mean(metrics | {"value_estimate": value})
        metrics |= {"clip": values.clip, "entropy_weight": values.entropy_weight}
        return state._replace(agent=agent, optimizer=optimizer), metrics

    def _fit(
        self, agent: Agent, optimizer: Any, blocks: Samples, order: Array, values: Hyperparameters
    ) -> tuple[Agent, Any, Metrics]:
        def loss(networks: tuple[Any, Any], batch: Samples) -> tuple[Array, Metrics]:
            layers = networks[0]
            if batch.memory is not None:
                batch, layers = _recalled(layers[0], batch), layers[1:]
            seen = batch.observation if batch.critic_input is None else batch.critic_input
            actor = forward(layers, agent.network, batch.observation, self.settings.bfloat16)
            critic = forward(networks[1], agent.network, seen, self.settings.bfloat16)
            policy_loss, metrics = actor_loss(self._space, actor, batch, values)
            value_loss = critic_loss(critic, batch, values)
            return policy_loss + value_loss, metrics | {"value_loss": value_loss}

        def descend(carry: Any, chosen: Array) -> tuple[Any, Metrics]:
            networks, optimizer = carry
            # Inside the next loop, XLA would fuse this into the losses and not vectorise them.
            pieces = jax.tree.map(partial(take_blocks, chosen), blocks)

            def add(total: Any, piece: Samples) -> tuple[Any, Metrics]:
                gradients, metrics = jax.grad(loss, has_aux=True)(networks, piece)
                return optax.tree.add_scale(total, 1 / len(chosen), gradients), metrics

            gradients, metrics = jax.lax.scan(add, optax.tree.zeros_like(networks), pieces)
            updates = map(self._optimizer.update, device_mean(gradients), optimizer)
            directions, optimizer = zip(*updates, strict=True)
            networks = optax.tree.add_scale(networks, -values.learning_rate, directions)
            return (networks, optimizer), metrics

        carry = ((agent.actor, agent.critic), optimizer)
        ((actor, critic), optimizer), metrics = jax.lax.scan(descend, carry, order)
        return (
            replace(agent, actor=actor, critic=critic),
            optimizer,
            jax.tree.map(jnp.mean, metrics),
        )


def _partition(state: PPOState) -> Any:
    whole: Any = PartitionSpec()
    return PPOState(whole, whole, *jax.tree.map(split_last_axis, tuple(state[2:])))


def _recalled(cell: Layer, sequences: Samples) -> Samples:
    """Sequences as single samples, whose inputs end with the memory that `cell` now gives them."""

    def step(memory: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
        memory = remember(cell, now[0], memory)
        return memory * now[1], memory

    def joined(array: Array) -> Array:
        return jnp.moveaxis(array, 0, -2).reshape(*array.shape[1:-1], -1)

    assert sequences.memory is not None
    _, memories = jax.lax.scan(step, sequences.memory, (sequences.observation, sequences.weight))
    samples, memories = jax.tree.map(joined, (sequences._replace(memory=None), memories))
    inputs = samples.observation, samples.critic_input
    seen, by_critic = jax.tree.map(lambda each: jnp.concatenate([each, memories]), inputs)
    return samples._replace(observation=seen, critic_input=by_critic)


def _estimate(
    state: PPOState, rollout: Rollout, values: Hyperparameters, rounded: bool
) -> tuple[Agent, Samples, Array]:
    """Turn a rollout into samples, time first. Also gives the rescaled agent and its mean value."""
    agent, acted = state.agent, rollout.acted
    observations, memories = jax.tree.map(
        lambda steps, last: jnp.concatenate([steps, last[None]]),
        (rollout.observation, rollout.decision.memory),
        (state.environments.observation, state.memory),
    )
    estimates = jax.lax.map(
        lambda now: agent.value(now[0], now[1], rounded), (observations, memories)
    )
    advantages = generalized_advantages(
        rollout.reward, estimates, rollout.terminated, acted, values.discount, values.gae_lambda
    )
    returns, weight = advantages + estimates[:-1], acted.astype(jnp.float32)

    def average(array: Array) -> Array:
        total, count = device_mean(((array * weight).sum((1, 2)), weight.sum()))
        return (total / jnp.maximum(count, 1e-3))[:, None, None]

    both = jnp.stack([returns, advantages])
    mean = average(both)
    deviation = jnp.sqrt(average((both - mean) ** 2))
    if not agent.raw_critic:
        agent = agent.follow_returns(mean[0, 0, 0], deviation[0, 0, 0])
    samples = Samples(
        agent.normalize(observations)[:-1],
        rollout.decision.action,
        rollout.decision.log_probability,
        (advantages - mean[1]) / (deviation[1] + 1e-8),
        (returns - agent.return_mean) / agent.return_deviation,
        weight,
        rollout.decision.memory,
    )
    if agent.raw_critic:
        samples = samples._replace(
            critic_input=agent.critic_input(rollout.observation), old_value=estimates[:-1]
        )
    return agent, samples, estimates.mean()
