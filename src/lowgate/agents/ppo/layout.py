"""How environments are spread over devices and shuffled into minibatches.

Environments are independent, so a block of neighbours at one step is as good a sample as any,
and moving it costs one copy. Every device holds an equal slice of every block. Each environment
draws from its own random stream, so the number of devices changes rounding and nothing else.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh

from lowgate.agents.ppo.settings import PPOSettings
from lowgate.devices import AXIS
from lowgate.seeds import hashed_uniform

BLOCKS_PER_MINIBATCH = 16  # at least
MIN_SAMPLES_PER_DEVICE = 512  # of a minibatch; with fewer, the all-reduce costs what it saves
SAMPLES_PER_PIECE = 512  # at least


@dataclass(frozen=True)
class Layout:
    """Which device holds which environments, and which of them make a minibatch."""

    settings: PPOSettings
    block: int  # environments
    mesh: Mesh

    @classmethod
    def choose(cls, settings: PPOSettings, devices: list[Any]) -> Self:
        minibatch, length = settings.minibatch, settings.sequence_length or 1
        blocks = BLOCKS_PER_MINIBATCH // min(length, 4)  # a sequence is a mix already
        block = math.gcd(settings.envs, minibatch // length, max(minibatch // length // blocks, 1))
        most = max(min(len(devices), minibatch // MIN_SAMPLES_PER_DEVICE), 1)
        used = max(count for count in range(1, most + 1) if block % count == 0)
        return cls(settings, block, Mesh(np.array(devices[:used]), (AXIS,)))

    def draw_noise(self, key: Array, rows: int) -> Array:
        """Uniform numbers [rollout steps, rows, this device's environments]."""
        numbers = jnp.arange(self.settings.envs).reshape(-1, self.mesh.size, self._slice)
        own = numbers[:, jax.lax.axis_index(AXIS)].ravel().astype(jnp.uint32)
        steps, pairs = self.settings.rollout_steps, math.ceil(rows / 2)
        places = jnp.arange(steps * pairs, dtype=jnp.uint32).reshape(steps, pairs, 1)
        halves = hashed_uniform(list(jax.random.key_data(key)), (own, places))
        return jnp.concatenate(halves, axis=1)[:, :rows]

    def into_blocks(self, array: Array) -> Array:
        """[steps, ..., environments] to [blocks, ..., this device's slice of a block].

        For a recurrent network, a block holds a sequence of steps, as its second axis.
        """
        if length := self.settings.sequence_length:
            array = array.reshape(-1, length, *array.shape[1:])
        split = jnp.moveaxis(array.reshape(*array.shape[:-1], -1, self._slice), -2, 1)
        return split.reshape(-1, *split.shape[2:])

    def shuffle(self, key: Array) -> Array:
        """Block numbers [minibatches, pieces, blocks]. A remainder sits its epoch out."""
        settings, size = self.settings, self.block * (self.settings.sequence_length or 1)
        blocks, per_minibatch = settings.batch // size, settings.minibatch // size
        order = jnp.argsort(jax.random.bits(key, (settings.epochs, blocks)), axis=1)
        pieces = self._pieces(per_minibatch)
        dealt = order[:, : blocks - blocks % per_minibatch]
        return dealt.reshape(-1, pieces, per_minibatch // pieces)

    def _pieces(self, blocks: int) -> int:
        """A CPU takes a minibatch's gradient in pieces whose activations stay in its cache."""
        if self.mesh.devices[0].platform != "cpu":
            return 1
        most = max(blocks * self._slice // SAMPLES_PER_PIECE, 1)
        return max(count for count in range(1, most + 1) if blocks % count == 0)

    @property
    def _slice(self) -> int:
        return self.block // self.mesh.size


def take_blocks(chosen: Array, blocks: Array) -> Array:
    """The blocks that each row of `chosen` numbers, joined along the samples' axis."""
    taken = blocks.at[chosen].get(mode="promise_in_bounds")
    return jnp.moveaxis(taken, 1, -2).reshape(len(chosen), *blocks.shape[1:-1], -1)


def device_mean[TreeT](tree: TreeT) -> TreeT:
    """Average over the devices, in one all-reduce however many arrays there are."""
    if jax.lax.axis_size(AXIS) == 1:
        return tree
    flat, unravel = ravel_pytree(tree)
    return unravel(jax.lax.pmean(flat, AXIS))
