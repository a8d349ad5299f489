"""Gathering experience, from compiled environments and from those that step in Python."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lowgate.agents.environment import Environment, Transition
from lowgate.compilation import as_one_kernel


class Environments(NamedTuple):
    """A batch of environments between steps."""

    state: Any
    observation: Array
    running: Array  # false where the next step begins an episode

    @classmethod
    def create(cls, environment: Environment, batch: int) -> Self:
        observation = jnp.zeros((environment.observation_size, batch), jnp.float32)
        return cls(environment.initial_state(batch), observation, jnp.zeros(batch, bool))


class Decision(NamedTuple):
    """What the actor chose for a batch of environments."""

    action: Array
    log_probability: Any = None  # for a learner that needs it
    memory: Any = None  # of a recurrent actor, before it saw the observation


class Rollout(NamedTuple):
    """Time is the first axis."""

    observation: Array
    decision: Decision
    acted: Array  # false for a step that only began an episode
    reward: Array
    terminated: Array


# From (what the actor remembers, the environments, the action's noise) to its next memory too.
Act = Callable[[Any, Environments, Array], tuple[Any, Decision]]


def collect(
    environment: Environment, act: Act, memory: Any, start: Environments, noise: Array, tuning: Any
) -> tuple[Any, Environments, Rollout, Array]:
    """Take a step for each row of `noise`: the action's numbers, then the environment's.

    Returns the actor's memory, the environments, the rollout and the sum of its reports.
    """
    own = noise.shape[1] - environment.noise_size

    def step(carry: tuple[Any, Environments], noise: Array) -> tuple[Any, tuple[Rollout, Array]]:
        memory, now = carry
        memory, decision = act(memory, now, noise[:own])
        state, result = _advance(environment, now, decision.action, noise[own:], tuning)
        record = Rollout(now.observation, decision, now.running, result.reward, result.terminated)
        running = ~result.terminated & ~result.truncated
        after = Environments(state, result.observation, running)
        return (memory, after), (record, result.report.sum(-1))

    (memory, end), (rollout, reports) = scan_with(environment)(step, (memory, start), noise)
    return memory, end, rollout, reports.sum(0)


def _advance(
    environment: Environment, now: Environments, action: Array, noise: Array, tuning: Any
) -> tuple[Any, Transition]:
    def step(carry: tuple[Any, Any]) -> tuple[Any, Transition]:
        return environment.step(carry[0], action, noise, tuning)

    if not environment.compiles:
        return step((now.state, None))
    report = jnp.zeros((len(environment.report_names), len(now.running)), jnp.float32)
    blank = Transition(now.observation, report[0], now.running, now.running, report)
    return as_one_kernel(step, (now.state, blank), noise[0, 0])


def scan_with(environment: Environment) -> Callable[..., Any]:
    """`jax.lax.scan`, or its equal in Python for a loop that has to call out of JAX."""
    return jax.lax.scan if environment.compiles else _scan_on_host


def _scan_on_host(step: Callable[..., Any], carry: Any, inputs: Any) -> tuple[Any, Any]:
    outputs = []
    for item in np.asarray(inputs):
        carry, output = step(carry, item)
        outputs.append(output)
    return carry, jax.tree.map(lambda *arrays: np.stack(arrays), *outputs)


def host_noise(key: Array, shape: tuple[int, ...]) -> Any:
    """Uniform numbers for a loop in Python, drawn without compiling anything."""
    return np.random.default_rng(np.asarray(key)).random(shape, np.float32)
