"""Action spaces, each with the distribution that a network's outputs describe on it.

Actions are float32 arrays of shape [dimensions, batch], and `sample` takes noise of that shape,
uniform on [0, 1).
"""

import math
from dataclasses import dataclass
from functools import reduce

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lowgate.arrays import namespace, to_normal

# Standard deviations of a Gaussian action; the first is that of an output of zero.
LEAST_SPREAD, FIRST_SPREAD, MOST_SPREAD = 0.03, 0.6, 4.5


@dataclass(frozen=True)
class MultiDiscrete:
    """Independent choices; an action holds the index of each.

    Every branch gets as many logits as the widest one, so that one softmax serves them all.
    """

    sizes: tuple[int, ...]

    @property
    def dimensions(self) -> int:
        return len(self.sizes)

    @property
    def outputs(self) -> int:
        return len(self.sizes) * max(self.sizes)

    def logits(self, outputs: Array) -> Array:
        """[branches, widest branch, batch], with the choices that a branch lacks ruled out."""
        xp = namespace(outputs)
        lacking = np.arange(max(self.sizes)) >= np.array(self.sizes)[:, None]
        penalty = xp.asarray(np.float32(-1e9) * lacking[..., None])
        return xp.reshape(outputs, (*lacking.shape, -1)) + penalty

    def mode(self, outputs: Array) -> Array:
        xp = namespace(outputs)
        return xp.astype(xp.argmax(self.logits(outputs), axis=1), xp.float32)

    def sample(self, outputs: Array, noise: Array) -> Array:
        """Invert each branch's cumulative distribution."""
        weights = jnp.exp(self._shifted_logits(outputs))
        index = cumulative = jnp.zeros_like(noise)
        level = noise * weights.sum(1)
        for choice in range(max(self.sizes) - 1):
            cumulative += weights[:, choice]
            index += level >= cumulative
        return jnp.minimum(index, np.array(self.sizes, np.float32)[:, None] - 1)

    def log_probability_and_entropy(self, outputs: Array, action: Array) -> tuple[Array, Array]:
        """Of each branch. Written so that it takes one logarithm, not one for each choice."""
        logits = self._shifted_logits(outputs)
        weights, choices = jnp.exp(logits), np.arange(max(self.sizes))[:, None]
        total, chosen = weights.sum(1), jnp.where(action[:, None] == choices, logits, 0).sum(1)
        log_total, mean = jnp.log(total), (weights * logits).sum(1) / total
        return chosen - log_total, log_total - mean

    def _shifted_logits(self, outputs: Array) -> Array:
        """With each branch's largest at zero. XLA is slow to reduce so short an axis to that."""
        logits = self.logits(outputs)
        choices = jnp.split(jax.lax.stop_gradient(logits), max(self.sizes), axis=1)
        return logits - reduce(jnp.maximum, choices)


@dataclass(frozen=True)
class Continuous:
    """Independent Gaussians: the outputs are the means, then the spreads."""

    dimensions: int
    least_spread: float = LEAST_SPREAD
    first_spread: float = FIRST_SPREAD

    @property
    def outputs(self) -> int:
        return 2 * self.dimensions

    def mode(self, outputs: Array) -> Array:
        return outputs[: self.dimensions, :]

    def sample(self, outputs: Array, noise: Array) -> Array:
        mean, log_deviation = _gaussian(outputs, self.least_spread, self.first_spread)
        return mean + jnp.exp(log_deviation) * to_normal(noise)

    def log_probability_and_entropy(self, outputs: Array, action: Array) -> tuple[Array, Array]:
        """Of each dimension."""
        mean, log_deviation = _gaussian(outputs, self.least_spread, self.first_spread)
        log_scale = log_deviation + 0.5 * math.log(2 * math.pi)
        deviations = (action - mean) * jnp.exp(-log_deviation)
        return -(0.5 * deviations**2 + log_scale), log_scale + 0.5


def _gaussian(
    outputs: Array, least_spread: float = LEAST_SPREAD, first_spread: float = FIRST_SPREAD
) -> tuple[Array, Array]:
    """The means and the log standard deviations."""
    mean, spread = jnp.split(outputs, 2)
    # Smoothly within limits, or a weight on entropy would push it without end.
    middle, reach = (math.log(MOST_SPREAD * least_spread**sign) / 2 for sign in (1, -1))
    offset = math.atanh((math.log(first_spread) - middle) / reach)
    return mean, middle + reach * jnp.tanh(spread / reach + offset)


@dataclass(frozen=True)
class Deterministic:
    """One action within ±1 for each output, by tanh."""

    dimensions: int

    @property
    def outputs(self) -> int:
        return self.dimensions

    def mode(self, outputs: Array) -> Array:
        return namespace(outputs).tanh(outputs[: self.dimensions, :])

    def sample(self, outputs: Array, noise: Array) -> Array:
        return self.mode(outputs)


@dataclass(frozen=True)
class Squashed:
    """Independent Gaussians through tanh: the outputs are the means, then the spreads."""

    dimensions: int

    @property
    def outputs(self) -> int:
        return 2 * self.dimensions

    def mode(self, outputs: Array) -> Array:
        return Deterministic(self.dimensions).mode(outputs)

    def sample(self, outputs: Array, noise: Array) -> Array:
        return self.sample_with_log_probability(outputs, to_normal(noise))[0]

    def sample_with_log_probability(self, outputs: Array, normal: Array) -> tuple[Array, Array]:
        """Both are differentiable in the outputs. `normal` is standard Gaussian noise."""
        mean, log_deviation = _gaussian(outputs)
        raw = mean + jnp.exp(log_deviation) * normal
        log_slope = 2 * (math.log(2) - raw - jax.nn.softplus(-2 * raw))  # log(1 - tanh²)
        log_density = -0.5 * (normal**2 + math.log(2 * math.pi)) - log_deviation - log_slope
        return jnp.tanh(raw), log_density.sum(0)


ActionSpace = MultiDiscrete | Continuous | Deterministic | Squashed
