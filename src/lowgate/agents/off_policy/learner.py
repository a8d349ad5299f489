"""One off-policy iteration: cycles of exploring, storing and updating."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from lowgate.agents.design import Design
from lowgate.agents.environment import Environment
from lowgate.agents.off_policy import exploration
from lowgate.agents.off_policy.agent import QAgent
from lowgate.agents.off_policy.exploration import Explorer
from lowgate.agents.off_policy.replay import Replay, Transitions
from lowgate.agents.off_policy.settings import Hyperparameters, OffPolicySettings
from lowgate.agents.off_policy.updates import Metrics, Trainee, Training, Updater
from lowgate.agents.rollout import Decision, Environments, Rollout, collect, host_noise, scan_with


class OffPolicyState(NamedTuple):
    """All that an off-policy learner carries between iterations."""

    agent: QAgent
    training: Training
    replay: Replay
    sigma: Array  # of the parameter noise
    explorer: Explorer
    environments: Environments


class Behaviour(NamedTuple):
    """What stays the same through a rollout."""

    agent: QAgent
    written: Array
    sigma: Array
    action_sigma: Any
    key: Array


@dataclass(frozen=True)
class OffPolicy:
    """The `Learner` of a recipe's `off_policy` section."""

    memory_keys: ClassVar[str] = "off_policy.envs, replay_size, updates or minibatch"

    environment: Environment
    settings: OffPolicySettings
    steps: int  # that it will be run for, so that the replay buffer is no larger than of use

    def new_agent(self, design: Design, seed: int) -> QAgent:
        return QAgent.create(design, self.settings, seed)

    def initial_state(self, agent: QAgent) -> OffPolicyState:
        settings, environment = self.settings, self.environment
        dimensions = environment.action_space.dimensions
        return OffPolicyState(
            agent,
            self._updater.begin(agent),
            Replay.empty(self._capacity, settings.envs, environment.observation_size, dimensions),
            jnp.float32(settings.parameter_noise.sigma if settings.parameter_noise else 0),
            Explorer.create(settings, agent, dimensions),
            Environments.create(environment, settings.envs),
        )

    def place(self, state: OffPolicyState) -> OffPolicyState:
        return jax.device_put(state)

    def floats_needed(self, hidden: tuple[int, ...]) -> int:
        """An estimate. The buffer is held twice, and a cycle's minibatches are drawn together."""
        settings, environment = self.settings, self.environment
        row = environment.observation_size + 3 * environment.action_space.dimensions + 3
        perturbed = 3 * len(hidden) * max(hidden, default=row) ** 2 * bool(settings.parameter_noise)
        each_environment = (2 * self._capacity + 4 * settings.rollout_steps) * row + perturbed
        each_sample = 4 * settings.updates * row + 12 * sum(hidden)
        return settings.envs * (each_environment + sum(hidden)) + settings.minibatch * each_sample

    def iterate(
        self, state: OffPolicyState, key: Array, values: Hyperparameters, tuning: Any
    ) -> tuple[OffPolicyState, Metrics, Array]:
        """Returns the new state, the learner's metrics and the sum of the environments' reports."""
        settings, environment = self.settings, self.environment
        rows = 2 * environment.action_space.dimensions + environment.noise_size
        draw = partial(jax.random.uniform, dtype=jnp.float32)
        if not environment.compiles:
            # `_learn` writes into the buffer that it is given, and the caller keeps its state.
            state, draw = state._replace(replay=_copy(state.replay)), host_noise  # type: ignore[assignment]

        def cycle(state: OffPolicyState, keys: Array) -> tuple[OffPolicyState, Any]:
            noise = draw(keys[0], (settings.rollout_steps, rows, settings.envs))
            behaviour = Behaviour(
                state.agent, state.replay.written, state.sigma, values.action_sigma, keys[1]
            )
            act = partial(self._compiled_act, jax.device_put(behaviour))
            explorer, environments, rollout, report = collect(
                environment, act, state.explorer, state.environments, noise, tuning
            )
            (agent, training), replay, sigma, metrics = self._compiled_learn(
                (state.agent, state.training), state.replay, state.sigma, rollout, keys[2], values
            )
            after = OffPolicyState(agent, training, replay, sigma, explorer, environments)
            return after, (metrics, report)

        keys = jax.random.split(key, (settings.cycles, 3))
        state, (metrics, reports) = scan_with(environment)(cycle, state, keys)
        return state, {name: cycles.mean() for name, cycles in metrics.items()}, reports.sum(0)

    @property
    def _capacity(self) -> int:
        """Steps of all environments that the buffer holds: whole rollouts."""
        settings = self.settings
        decisions = min(settings.replay_size, self.steps)
        rollouts = math.ceil(decisions / (settings.envs * settings.rollout_steps))
        return rollouts * settings.rollout_steps

    @property
    def _updater(self) -> Updater:
        return Updater(self.settings, self.environment.action_space)

    @cached_property
    def _compiled_act(self) -> Any:
        return jax.jit(self._act)

    @cached_property
    def _compiled_learn(self) -> Any:
        return jax.jit(self._learn, donate_argnames="replay")

    def _is_warming_up(self, written: Array) -> Array:
        return written < math.ceil(self.settings.random_steps / self.settings.envs)

    def _act(
        self, behaviour: Behaviour, explorer: Explorer, now: Environments, noise: Array
    ) -> tuple[Explorer, Decision]:
        agent, settings, (own, added) = behaviour.agent, self.settings, jnp.split(noise, 2)
        if settings.parameter_noise:
            explorer, outputs = exploration.perturbed_outputs(
                explorer, agent, now, behaviour.sigma, behaviour.key
            )
        else:
            outputs = agent.outputs(agent.normalize(now.observation))
        action = self.environment.action_space.sample(outputs, own)
        if settings.action_noise:
            explorer, offset = exploration.action_offset(
                settings.action_noise, explorer, now.running, behaviour.action_sigma, added
            )
            action = jnp.clip(action + offset, -1, 1)
        action = jnp.where(self._is_warming_up(behaviour.written), 2 * own - 1, action)
        return explorer, Decision(action)

    def _learn(
        self,
        trainee: Trainee,
        replay: Replay,
        sigma: Array,
        rollout: Rollout,
        key: Array,
        values: Hyperparameters,
    ) -> tuple[Trainee, Replay, Array, Metrics]:
        settings, space, (agent, training) = self.settings, self.environment.action_space, trainee
        replay = replay.add(rollout)
        if agent.normalizer:
            agent = replace(
                agent, normalizer=agent.normalizer.observe(rollout.observation, rollout.acted)
            )
        batch_key, noise_key, sigma_key = jax.random.split(key, 3)
        batches = self._sample(agent, replay, batch_key, values)
        shape = (settings.updates, 2, space.dimensions, settings.minibatch)
        normals = jax.random.normal(noise_key, shape, jnp.float32)

        def update(trainee: Trainee, inputs: tuple[Transitions, Array]) -> tuple[Trainee, Metrics]:
            return self._updater.update(trainee, *inputs, values)

        def fit(trainee: Trainee) -> tuple[Trainee, Metrics]:
            trainee, metrics = jax.lax.scan(update, trainee, (batches, normals))
            return trainee, jax.tree.map(jnp.mean, metrics)

        def wait(trainee: Trainee) -> tuple[Trainee, Metrics]:
            return trainee, jax.tree.map(jnp.zeros_like, jax.eval_shape(fit, trainee)[1])

        early = self._is_warming_up(replay.written) | (replay.written <= settings.return_steps)
        trainee, metrics = jax.lax.cond(early, wait, fit, (agent, training))
        metrics["replay_reward"] = (batches.reward * batches.weight).mean()
        if noise := settings.parameter_noise:
            seen = batches.observation[0]
            sigma = exploration.adapt_sigma(noise, trainee[0], space, seen, sigma, sigma_key)
            metrics["parameter_sigma"] = sigma
        if settings.action_noise:
            metrics["action_sigma"] = jnp.asarray(values.action_sigma)
        return trainee, replay, sigma, metrics

    def _sample(
        self, agent: QAgent, replay: Replay, key: Array, values: Hyperparameters
    ) -> Transitions:
        """All of a cycle's minibatches, normalised, along the first axis."""
        settings = self.settings
        bits = jax.random.bits(key, (settings.updates, 2, settings.minibatch), jnp.uint32)
        batches = jax.vmap(lambda b: replay.sample(b, settings.return_steps, values.discount))(bits)
        return batches._replace(
            observation=agent.normalize(batches.observation),
            next_observation=agent.normalize(batches.next_observation),
        )


_copy = jax.jit(partial(jax.tree.map, jnp.copy))
