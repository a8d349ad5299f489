"""A batch of landers as one table, and the compiled step from one table to the next.

Each array that enters or leaves a compiled call costs microseconds, which is most of a single
lander's step. So all results share one table, which goes back in as the next step's state. It stays
on the CPU, where the caller's arrays are: a GPU takes longer to fetch them than a CPU to step.
"""

from functools import cache
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from lowgate.agents.distributions import MultiDiscrete
from lowgate.compilation import as_one_kernel, compile_for_throughput, keeping_programs
from lowgate.devices import AXIS, on_cpu
from lowgate.scenarios.starts import sample_reset_noise
from lowgate.task.environment import Episodes, LanderEnvironment

# After the episodes and the observation: the reward, the outcome, whether all actions were legal,
# and whether any flight has ended.
RESULT_ROWS = 4


class Stepper:
    """The compiled programs for one task and one number of landers."""

    def __init__(self, task: LanderEnvironment, size: int) -> None:
        self._task, self._size = task, size
        cpu = NamedSharding(Mesh(jax.devices("cpu")[:1], AXIS), PartitionSpec())
        blank = np.zeros((task.observation_size + RESULT_ROWS, size), np.float32)

        def step(table: Array, action: Array, noise: Array) -> Array:
            def update(now: Array) -> Array:
                one = 1 + 0 * now[-1]  # or XLA moves a new flight's work out of the kernel
                return _step(task, now, one * action, one * noise)

            with on_cpu():
                return as_one_kernel(update, table, noise[0, 0])

        # To the device, several times as quickly as by `device_put`.
        self.keep = jax.jit(lambda array: array, in_shardings=cpu, out_shardings=cpu)
        with keeping_programs():
            # The table of flights that have ended, from which the next step begins new ones.
            self.ended = jax.jit(
                lambda: _pack((task.initial_state(size), blank)), out_shardings=cpu
            )()
            rows = task.action_space.dimensions, task.noise_size
            inputs = (jax.ShapeDtypeStruct((n, size), np.float32, sharding=cpu) for n in rows)
            self.step = compile_for_throughput(step, self.ended, *inputs)

    @classmethod
    @cache
    def shared(cls, task: LanderEnvironment, size: int) -> Self:
        return cls(task, size)

    def campaign_noise(self, seed: int, first: int) -> Array:
        """The noise that begins a campaign's flights, from number `first` on."""
        numbers = np.arange(first, first + self._size, dtype=np.uint32)
        with on_cpu():
            return self._task.noise_for(*sample_reset_noise(self._task.scenario, seed, numbers))


def _step(task: LanderEnvironment, table: Array, action: Array, noise: Array) -> Array:
    episodes, result = task.step(unpack(task, table), action, noise, task.tuning_at(0))
    # Any real number will do for a continuous action, which is clipped.
    legal, flight = ~jnp.isnan(action), episodes.loop.flight
    if isinstance(task.action_space, MultiDiscrete):
        legal = jnp.floor(action) % np.array(task.action_space.sizes)[:, None] == action
    flags = [jnp.full_like(result.reward, flag) for flag in (legal.all(), ~flight.flying.all())]
    return _pack((episodes, result.observation, result.reward, flight.outcome, flags))


def _pack(tree: Any) -> Array:
    """Counts stay exact in float32, since no flight has 2²⁴ ticks."""
    rows = [leaf.reshape(-1, leaf.shape[-1]) for leaf in jax.tree.leaves(tree)]
    return jnp.concatenate(rows, dtype=jnp.float32)


def unpack(task: LanderEnvironment, table: Any) -> Episodes:
    """The episodes at the top of a table."""
    shapes, structure = _layout(task)
    leaves, row = [], 0
    for shape in shapes:
        rows = shape.size
        leaves.append(table[row : row + rows].reshape(*shape.shape[:-1], -1).astype(shape.dtype))
        row += rows
    return jax.tree.unflatten(structure, leaves)


def table_rows(task: LanderEnvironment) -> int:
    return sum(shape.size for shape in _layout(task)[0]) + task.observation_size + RESULT_ROWS


@cache
def _layout(task: LanderEnvironment) -> tuple[list[Any], Any]:
    return jax.tree.flatten(jax.eval_shape(lambda: task.initial_state(1)))
