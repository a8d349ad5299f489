"""Training episodes flown again by the policies that a run kept along the way."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from lowgate.physics.actuators import TICK
from lowgate.pilots.policy import Policy
from lowgate.scenarios.flight import Flight
from lowgate.task.environment import LanderEnvironment, Tuning
from lowgate.task.strategies.limits import ENDINGS
from lowgate.training.manifest import LanderManifest
from lowgate.training.run import Run

EPISODES = 8


class Track(NamedTuple):
    """One episode, with an entry for each decision."""

    seconds: np.ndarray
    position: np.ndarray  # [3, decisions]
    speed: np.ndarray
    fuel: np.ndarray
    ending: str
    rescues: int


def fly_snapshots(run: Run) -> Iterator[tuple[int, list[Track]]]:
    """Each snapshot's step and episodes: sampled, and under the strategies of that moment."""
    manifest, first_step = run.manifest(), 0
    if not isinstance(manifest, LanderManifest):
        return
    for stage in manifest.recipe.plan():
        strategies = stage.recipe.strategies.model_copy(update={"stagger": False})  # whole episodes
        environment = LanderEnvironment(manifest.design, stage.recipe.rewards, strategies)
        fly = jax.jit(partial(_fly, environment))
        for step, path in run.snapshots().items():
            if first_step < step <= first_step + stage.steps:
                tuning = environment.tuning_at((step - first_step) / stage.steps)
                recorded = jax.device_get(fly(Policy.load(path), tuning))
                yield (
                    step,
                    [
                        _track(*jax.tree.map(lambda a, e=e: a[:, e], recorded))
                        for e in range(EPISODES)
                    ],
                )
        first_step += stage.steps


def _fly(environment: LanderEnvironment, policy: Policy, tuning: Tuning) -> Any:
    space = environment.action_space

    def step(carry: Any, key: jax.Array) -> Any:
        episodes, observation, memory = carry
        noise = jax.random.uniform(key, (space.dimensions + environment.noise_size, EPISODES))
        action, memory = policy.choose_with(observation, memory, noise[: space.dimensions])
        memory = None if memory is None else memory * episodes.loop.flight.flying
        episodes, result = environment.step(episodes, action, noise[space.dimensions :], tuning)
        return (episodes, result.observation, memory), (episodes.loop.flight, episodes.rescues)

    # A rescue cuts its decision short, so an episode can take more than ticks / period of them.
    decisions = 2 * environment.scenario.limits.ticks // policy.signature.decision_period + 2
    blank = np.zeros((environment.observation_size, EPISODES), np.float32)
    keys = jax.random.split(jax.random.key(0), decisions)
    memory = (units := policy.design.network.memory) and np.zeros((units, EPISODES), np.float32)
    return jax.lax.scan(step, (environment.initial_state(EPISODES), blank, memory), keys)[1]


def _track(flight: Flight, rescues: list[np.ndarray]) -> Track:
    last = int(np.argmin(flight.flying)) or len(flight.ticks) - 1
    state = jax.tree.map(lambda array: array[: last + 1], flight.state)
    return Track(
        np.asarray(flight.ticks[: last + 1]) * TICK,
        np.array([*state.position]),
        state.velocity.norm(),
        state.fuel,
        "flying" if flight.flying[last] else ENDINGS[flight.outcome[last]],
        int(sum(count[last] for count in rescues)),
    )
