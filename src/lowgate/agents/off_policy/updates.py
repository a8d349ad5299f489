"""Gradient steps on replayed transitions, many to a compiled loop."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from lowgate.agents.distributions import ActionSpace
from lowgate.agents.networks import Layer
from lowgate.agents.off_policy.agent import QAgent
from lowgate.agents.off_policy.losses import actor_loss, critic_loss, value_targets
from lowgate.agents.off_policy.replay import Transitions
from lowgate.agents.off_policy.settings import Hyperparameters, OffPolicySettings
from lowgate.agents.optimizers import OPTIMIZERS

Metrics = dict[str, Array]


class Training(NamedTuple):
    """What an update changes, beside the agent."""

    target_actor: list[Layer]
    target_critics: list[list[Layer]]
    actor_optimizer: optax.OptState
    critic_optimizers: list[optax.OptState]
    updates: Array


Trainee = tuple[QAgent, Training]


@dataclass(frozen=True)
class Updater:
    """One gradient step of the critics, and of the actor when it is due."""

    settings: OffPolicySettings
    space: ActionSpace

    def begin(self, agent: QAgent) -> Training:
        init = self._optimizer.init
        critics = [init(critic) for critic in agent.critics]
        return Training(agent.actor, agent.critics, init(agent.actor), critics, jnp.int32(0))

    def update(
        self, trainee: Trainee, batch: Transitions, normal: Array, values: Hyperparameters
    ) -> tuple[Trainee, Metrics]:
        """`batch` is normalised, and `normal` is Gaussian noise [2, dimensions, batch]."""
        trainee, metrics = self._update_critics(trainee, batch, normal[0], values)

        def update_actor() -> tuple[Trainee, Array]:
            return self._update_actor(trainee, batch.observation, normal[1], values)

        if self.settings.algorithm == "td3":
            due = trainee[1].updates % self.settings.actor_delay == 0
            trainee, entropy = jax.lax.cond(due, update_actor, lambda: (trainee, jnp.float32(0)))
        else:
            trainee, entropy = update_actor()
        if self.settings.algorithm == "sac":
            metrics |= {"entropy": entropy, "temperature": jnp.exp(trainee[0].log_temperature)}
        return trainee, metrics

    @property
    def _optimizer(self) -> optax.GradientTransformation:
        return OPTIMIZERS[self.settings.optimizer]()

    def _descend(self, layers: Any, gradients: Any, state: Any, rate: Any) -> tuple[Any, Any]:
        direction, state = self._optimizer.update(gradients, state)
        return optax.tree.add_scale(layers, -rate, direction), state

    def _update_critics(
        self, trainee: Trainee, batch: Transitions, normal: Array, values: Hyperparameters
    ) -> tuple[Trainee, Metrics]:
        agent, training = trainee
        actor = agent.actor if self.settings.algorithm == "sac" else training.target_actor
        target = replace(agent, actor=actor, critics=training.target_critics)
        targets = value_targets(self.settings, self.space, target, batch, normal)
        loss, gradients = jax.value_and_grad(
            lambda critics: critic_loss(replace(agent, critics=critics), batch, targets)
        )(agent.critics)
        steps = [
            self._descend(*parts, values.critic_learning_rate)
            for parts in zip(agent.critics, gradients, training.critic_optimizers, strict=True)
        ]
        critics, states = map(list, zip(*steps, strict=True))
        training = training._replace(critic_optimizers=states, updates=training.updates + 1)
        value = targets.mean() / self.settings.reward_scale
        return (replace(agent, critics=critics), training), {
            "value_loss": loss,
            "value_estimate": value,
        }

    def _update_actor(
        self, trainee: Trainee, seen: Array, normal: Array, values: Hyperparameters
    ) -> tuple[Trainee, Array]:
        (agent, training), settings, space = trainee, self.settings, self.space
        gradients, entropy = jax.grad(
            lambda actor: actor_loss(settings, space, replace(agent, actor=actor), seen, normal),
            has_aux=True,
        )(agent.actor)
        actor, optimizer = self._descend(
            agent.actor, gradients, training.actor_optimizer, values.learning_rate
        )
        agent = replace(agent, actor=actor)
        if settings.algorithm == "sac":
            # Toward an entropy of -1 nat a dimension. The clip bounds the step, as Adam would.
            excess = jnp.clip(entropy + space.dimensions, -1, 1)
            log_temperature = agent.log_temperature - values.learning_rate * excess
            agent = replace(agent, log_temperature=log_temperature)
        training = training._replace(
            target_actor=optax.incremental_update(actor, training.target_actor, values.tau),
            target_critics=optax.incremental_update(
                agent.critics, training.target_critics, values.tau
            ),
            actor_optimizer=optimizer,
        )
        return (agent, training), entropy
