"""One stage of a recipe, compiled."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lowgate.agents.learner import TrainedAgent, learner_for
from lowgate.compilation import compile_for_throughput
from lowgate.errors import InputError
from lowgate.seeds import Stream, stream_key
from lowgate.training.history import REWARD, Row
from lowgate.training.manifest import Manifest
from lowgate.training.recipe import StagePlan

MAX_BATCH_BYTES = 8 * 2**30
MAX_WEIGHT = 1e4  # trained weights stay near 1; past this, they have blown up even if still finite

LearnerState = Any  # see `Learner`

# ML-Agents' TensorBoard tags, where it has one.
TAGS = {
    "policy_loss": "Losses/Policy Loss",
    "value_loss": "Losses/Value Loss",
    "entropy": "Policy/Entropy",
    "kl": "Policy/Approximate KL",
    "value_estimate": "Policy/Extrinsic Value Estimate",
    "learning_rate": "Policy/Learning Rate",
    "clip": "Policy/Epsilon",
    "entropy_weight": "Policy/Beta",
    "temperature": "Policy/Entropy Coeff",
    "action_sigma": "Exploration/Action Sigma",
    "parameter_sigma": "Exploration/Parameter Sigma",
    "replay_reward": "Replay/Reward",
}


class Iteration(NamedTuple):
    """The result of one update."""

    state: LearnerState
    healthy: bool
    metrics: Row
    episodes: float  # that ended during it
    episode_totals: Row


class StageTrainer:
    """A stage's learner on its environment."""

    def __init__(self, manifest: Manifest, plan: StagePlan, index: int) -> None:
        self.plan, self._seed, self._index = plan, manifest.seed, index
        self.design, self.environment = manifest.design, manifest.environment(plan)
        self.learner = learner_for(self.environment, plan.learner, plan.steps)
        self._check_memory()

    def new_agent(self) -> TrainedAgent:
        return self.learner.new_agent(self.design, self._seed)

    def initial_state(self, agent: TrainedAgent) -> LearnerState:
        return self.learner.place(jax.jit(self.learner.initial_state)(jax.device_get(agent)))

    def iterations(self, state: LearnerState, first: int) -> Iterator[Iteration]:
        """The rest of the stage."""
        run = self._compiled_iterations if self.environment.compiles else self._host_iterations
        with self.environment.opened(self.plan.learner.envs, self._seed, self._index, first):
            yield from run(state, first)

    def _compiled_iterations(self, state: LearnerState, first: int) -> Iterator[Iteration]:
        """Each is started before the last one is reported."""
        # Ahead of time: a state that changed its type would fail here, not recompile unseen.
        iterate = compile_for_throughput(self._iterate, state, *self._arguments(first))
        results = iterate(state, *self._arguments(first))
        for number in range(first, self.plan.iterations):
            state, metrics, report = results
            if number + 1 < self.plan.iterations:
                results = iterate(state, *self._arguments(number + 1))
            yield self._summarize(state, *jax.device_get((metrics, report)))

    def _host_iterations(self, state: LearnerState, first: int) -> Iterator[Iteration]:
        """Episodes that were running at a checkpoint cannot go on, and count as cut short."""
        between = state.environments._replace(running=np.zeros(self.plan.learner.envs, bool))
        state = state._replace(environments=jax.device_get(between))
        for number in range(first, self.plan.iterations):
            state, *results = self._iterate(state, *self._arguments(number))
            yield self._summarize(state, *jax.device_get(results))

    def _arguments(self, number: int) -> tuple[Any, Any, Any]:
        progress = number / self.plan.iterations
        counters = np.array([self._seed, self._index, number], np.uint32)
        return counters, self.plan.learner.at(progress), self.environment.tuning_at(progress)

    def _iterate(self, state: Any, counters: Array, values: Any, tuning: Any) -> tuple[Any, ...]:
        state, metrics, report = self.learner.iterate(state, _key(counters), values, tuning)
        metrics |= {"learning_rate": values.learning_rate, "healthy": _is_sane(state.agent)}
        return state, metrics, report

    def _summarize(self, state: LearnerState, metrics: Row, report: np.ndarray) -> Iteration:
        healthy = bool(metrics["healthy"] and np.isfinite([*metrics.values(), *report]).all())
        tagged = {tag: float(metrics[name]) for name, tag in TAGS.items() if name in metrics}
        totals = self.environment.read_report(report)
        totals["Policy/Extrinsic Reward"] = totals[REWARD]
        return Iteration(state, healthy, tagged, totals.pop("episodes"), totals)

    def _check_memory(self) -> None:
        needed = 4 * self.learner.floats_needed(self.design.network.hidden)
        if needed > MAX_BATCH_BYTES:
            raise InputError(
                f"an update would need about {needed / 2**30:,.0f} GiB, and the limit is "
                f"{MAX_BATCH_BYTES // 2**30} GiB; lower {self.learner.memory_keys}"
            )


@jax.jit
def _key(counters: Array) -> Array:
    seed, stage, number = counters
    return jax.random.key_data(jax.random.fold_in(stream_key(seed, Stream.TRAINING, stage), number))


@jax.jit
def _is_sane(agent: TrainedAgent) -> Array:
    actor, whole = (
        jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(part)])
        for part in (agent.actor, agent)
    )
    return (abs(actor) < MAX_WEIGHT).all() & jnp.isfinite(whole).all()
