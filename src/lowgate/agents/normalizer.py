"""Running mean and variance of observations."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from lowgate.arrays import namespace

CLIP = 10.0  # standard deviations


class Normalizer(NamedTuple):
    """The running moments by which observations are standardised."""

    mean: Array  # [features, 1]
    variance: Array  # [features, 1]
    samples: Array

    @classmethod
    def identity(cls, features: int) -> Self:
        zeros = np.zeros((features, 1), np.float32)
        return cls(*jax.device_put((zeros, zeros + 1, np.float32(0))))

    @property
    def scale(self) -> Array:
        return 1 / namespace(self.variance).sqrt(self.variance + 1e-8)

    def apply(self, observations: Array) -> Array:
        return namespace(observations).clip((observations - self.mean) * self.scale, -CLIP, CLIP)

    def observe(
        self, observations: Array, acted: Array, devices: str | tuple[()] = ()
    ) -> "Normalizer":
        """Take in a rollout [steps, features, batch], perhaps split over an axis of devices.

        Only the observations that were acted on count. The very first ones are placeholders.
        """
        weights = acted[:, None].astype(np.float32)
        count = jax.lax.psum(weights.sum(), devices)

        def average(values: Array) -> Array:
            total = jax.lax.psum((values * weights).sum(2).sum(0)[:, None], devices)
            return total / jnp.maximum(count, 1)

        mean = average(observations)
        return self.update(mean, average((observations - mean) ** 2), count)

    def update(self, mean: Array, variance: Array, added: Array) -> "Normalizer":
        """Take in the moments of further samples, by Chan's pairwise formula."""
        share = added / jnp.maximum(self.samples + added, 1)
        shift = mean - self.mean
        return Normalizer(
            self.mean + share * shift,
            (1 - share) * (self.variance + share * shift**2) + share * variance,
            self.samples + added,
        )


def normalize(normalizer: Normalizer | None, observations: Array) -> Array:
    return normalizer.apply(observations) if normalizer else observations
