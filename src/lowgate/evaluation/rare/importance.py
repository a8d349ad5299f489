"""Importance sampling from a Gaussian mixture that is fitted to the failures so far.

Unlike a Markov chain, it loses nothing where the least change of a start gives another flight, as
it does for an on/off pilot. But it cannot steer the labels, and so not the noise.
"""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lowgate.evaluation.rare.trials import System, Trials, Weighted

FITTED = 600  # trials, from which a mixture is fitted
LEAST_VARIANCE = 0.7  # at a half or less, a weight could have no finite variance
NEAR = 0.03  # the share of the trials that counts as near misses of one margin
# Of the trials: about the failures, about the likeliest near misses, about the scout's, and plain.
SHARES = (0.4, 0.48, 0.1, 0.02)


class Mixture(NamedTuple):
    """Gaussians with diagonal covariances, each in a row."""

    shares: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def fitted(
        cls, trials: Trials, weights: np.ndarray, count: int, rng: np.random.Generator
    ) -> Self:
        """One for each of `count` clusters. It is standard wherever its trials may be."""
        from scipy.cluster.vq import kmeans2  # here, since it is slow to import

        # One heavy trial must not take the whole fit.
        weights = np.minimum(
            weights, np.sqrt(len(weights)) * weights.mean() / 4 + np.median(weights)
        )
        trials = trials.take(rng.choice(len(weights), FITTED, p=weights / weights.sum()))
        points = trials.normal.T
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of an empty cluster
            count = min(count, len(np.unique(points[:, 0])))
            clusters = kmeans2(points, count, minit="++", seed=rng)[1]
        parts = []
        for inside in (clusters == number for number in np.unique(clusters)):
            sizes = np.unique(trials.family[inside], return_counts=True)[1]
            worth = sizes.sum() ** 2 / (sizes**2).sum() + 1  # in independent trials
            mean = _shrunk(points[inside].mean(0), 1 / worth)
            excess = ((points[inside] - mean) ** 2).mean(0) - 1
            variance = np.maximum(1 + _shrunk(excess, 2 / worth), LEAST_VARIANCE)
            parts.append((inside.mean(), mean, variance))
        return cls(*map(np.array, zip(*parts, strict=True)))

    @classmethod
    def blend(cls, parts: Sequence[Self], shares: Sequence[float] | None = None) -> Self:
        weighted = zip(parts, shares or [1] * len(parts), strict=True)
        scaled = (part._replace(shares=part.shares * share) for part, share in weighted)
        whole = cls(*map(np.concatenate, zip(*scaled, strict=True)))
        return whole._replace(shares=whole.shares / whole.shares.sum())

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        chosen = rng.choice(len(self.shares), count, p=self.shares)
        noise = rng.standard_normal((count, self.means.shape[1]))
        return (self.means[chosen] + np.sqrt(self.variances[chosen]) * noise).T

    def ratios(self, normal: np.ndarray) -> np.ndarray:
        """Each Gaussian's density over the standard one's, as [Gaussians, trials]."""
        precisions = 1 / self.variances
        constant = self.means**2 / self.variances + np.log(self.variances)
        twice = (1 - precisions) @ normal**2 + 2 * (self.means * precisions) @ normal
        return np.exp(np.minimum((twice - constant.sum(1)[:, None]) / 2, 600))

    def density(self, normal: np.ndarray) -> np.ndarray:
        """Over the standard Gaussian's. A trial's weight is its inverse."""
        pieces = np.array_split(normal, normal.shape[1] // 10_000 + 1, axis=1)
        return np.concatenate([self.shares @ self.ratios(piece) for piece in pieces])

    def aimed_at(self, failures: np.ndarray, weights: np.ndarray) -> Self:
        """With the shares that make these failures' weights least, and so the variance."""
        ratios, shares = self.ratios(failures), self.shares
        for _ in range(30):
            density = shares @ ratios + 1
            shares = shares * np.sqrt(ratios @ (weights / density / density) + 1e-300)
            shares /= shares.sum()
        return self._replace(shares=0.9 * shares + 0.1 * self.shares)


def _shrunk(estimate: np.ndarray, error_variance: float) -> np.ndarray:
    """Toward zero, and to zero where it could be chance."""
    return estimate * np.maximum(1 - 2 * error_variance / (estimate**2 + 1e-12), 0)


class Sampler:
    """It starts from a scout's last level, which must hold a failure, and learns in each round."""

    def __init__(self, system: System, scouted: Trials, rng: np.random.Generator) -> None:
        self._system, self._rng = system, rng
        self._known, self._weights = scouted, np.ones(len(scouted.failed))
        self._scouted = Mixture.fitted(scouted, self._weights, 8, rng)
        self._rounds: list[tuple[Mixture, Trials]] = []

    def sample(self, count: int) -> Weighted:
        """The failures among so many new trials, whose weights owe nothing to the earlier ones."""
        if self._rounds:
            self._pool()
        mixture, rng = self._proposal(), self._rng
        labels = rng.random((self._system.label_rows, count))
        trials = self._system.try_(mixture.draw(count, rng), labels)
        self._rounds.append((mixture, trials))
        weights = 1 / (count * mixture.density(trials.normal))
        return Weighted(
            trials.take(trials.failed), weights[trials.failed], float(np.median(weights))
        )

    def _pool(self) -> None:
        """Weigh all rounds as draws from one mixture, which tames the early ones' weights."""
        mixtures, parts = zip(*self._rounds, strict=True)
        if (known := Trials.join(parts)).failed.any():
            whole = Mixture.blend(mixtures, [len(each.failed) for each in parts])
            self._known, self._weights = known, 1 / whole.density(known.normal)

    def _proposal(self) -> Mixture:
        """Near misses are many, so a fit to them is sound where one to the failures is not."""
        known, weights = self._known, self._weights

        def fit(chosen: np.ndarray, *counts: int) -> list[Mixture]:
            return [
                Mixture.fitted(known.take(chosen), weights[chosen], n, self._rng) for n in counts
            ]

        landed, near = np.flatnonzero(~known.failed), [self._scouted]
        for margins in known.margins[:, landed] if landed.size else ():
            near += fit(landed[np.argsort(margins)[: math.ceil(NEAR * len(landed))]], 1, 3)
        failures, nothing = known.failed, np.zeros((1, self._system.normal_rows))
        parts = (
            Mixture.blend(fit(failures, 1, 2, 4)),
            Mixture.blend(near).aimed_at(known.normal[:, failures], weights[failures]),
            self._scouted,
            Mixture(np.ones(1), nothing, nothing + 1),
        )
        return Mixture.blend(parts, SHARES)
