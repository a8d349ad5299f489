"""Separate random streams, so that no seed lets evaluation meet a training start."""

from collections.abc import Sequence
from enum import IntEnum
from numbers import Integral

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from lowgate.errors import InputError

MAX_SEED = 2**32 - 1


class Stream(IntEnum):
    """The uses of one seed."""

    TRAINING = 1
    EVALUATION_STARTS = 2
    EVALUATION_ACTIONS = 3
    EVALUATION_SENSORS = 4
    SEARCH = 5
    RARE = 6


def stream_key(seed: ArrayLike, stream: Stream, index: ArrayLike) -> jax.Array:
    """The key of one item (an update, a flight) of a stream."""
    return jax.random.fold_in(jax.random.fold_in(jax.random.key(seed), int(stream)), index)


def check_seed(seed: int) -> None:
    if not (isinstance(seed, Integral) and 0 <= seed <= MAX_SEED):
        raise InputError(f"seed {seed!r:.40}: choose a whole number from 0 to {MAX_SEED}")


def gymnasium_seeds(seed: tuple[int, ...], stream: Stream, numbers: range) -> list[int]:
    """Seeds for `reset`, within int32: even ones for training, and odd ones for evaluation."""
    first = int(np.random.SeedSequence([*seed, stream]).generate_state(1)[0])
    return [2 * ((first + number) % 2**30) + (stream != Stream.TRAINING) for number in numbers]


def hashed_uniform(key: Sequence[jax.Array], counters: Sequence[jax.Array]) -> list[jax.Array]:
    """Two arrays of numbers on [0, 1), from a key and a counter of two words each.

    This is Threefry-2x32 (Salmon et al., 2011), as in JAX. JAX's own runs its rounds in a loop on a
    CPU, which inside an environment's kernel costs a tenth of a training.
    """
    first, second, x, y = (word.astype(jnp.uint32) for word in (*key, *counters))
    keys = first, second, first ^ second ^ np.uint32(0x1BD11BDA)
    x, y = x + first, y + second
    for group in range(1, 6):
        for bits in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            x = x + y
            y = ((y << bits) | (y >> (32 - bits))) ^ x
        x, y = x + keys[group % 3], y + keys[(group + 1) % 3] + group
    return [(word >> 8).astype(jnp.int32) / 2**24 for word in (x, y)]
