"""Conventions for arrays.

The batch is always the last axis, so each component of a quantity is one contiguous row. Code
that a pilot runs calls `namespace(...)` instead of `jax.numpy`: the same lines then compile
under JAX and record an ONNX graph under ndonnx.
"""

from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.special
import numpy as np
import scipy.special

# An array of JAX, NumPy or ndonnx; or a plain number, which stands for the whole batch.
type Array = Any


def namespace(array: Any) -> Any:
    """The array-API library that `array` belongs to. Python's own numbers get NumPy."""
    return np if isinstance(array, int | float) else array.__array_namespace__()


def select[TreeT](condition: jax.Array, chosen: TreeT, otherwise: TreeT) -> TreeT:
    """Choose between two trees of arrays, for each member of the batch."""
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, otherwise)


def to_normal(uniform: Array) -> Array:
    """Standard Gaussian numbers from uniform ones on [0, 1). NumPy's reach further out."""
    if isinstance(uniform, jax.Array):
        return jax.scipy.special.ndtri(jnp.maximum(uniform, 2**-24))
    least = np.finfo(uniform.dtype).epsneg
    return scipy.special.ndtri(np.clip(uniform, least, 1 - least))


def to_truncated_normal(uniform: Array, low: Array, high: Array) -> Array:
    """The same, between two numbers of standard deviations."""
    special = jax.scipy.special if isinstance(uniform, jax.Array) else scipy.special
    below, above = (special.ndtr(1.0 * end) for end in (low, high))
    xp, share = namespace(uniform), below + (above - below) * uniform
    return xp.clip(to_normal(xp.minimum(share, 1 - xp.finfo(share.dtype).epsneg)), low, high)
