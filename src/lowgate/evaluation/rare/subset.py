"""Subset simulation (Au and Beck, 2001), for a system with several ways to fail.

A rare failure's probability is a product of likely steps. Each level keeps the tenth of its trials
that came nearest failing, and Markov chains spread them over that smaller set. Every set holds all
failures, so the margins that choose it affect the estimate's variance, and not its mean.
"""

import math

import numpy as np

from lowgate.evaluation.rare.trials import System, Trials, Weighted

CHAIN = 10  # trials; a level keeps one in this many
MAX_LEVELS = 10
ENOUGH = 0.02  # the share of failures at which another level would cost more than it gains
ACCEPTANCE = 0.35  # that the chains' steps are tuned to
EVEN_SHARE = 0.4  # of each level is spread evenly over the margins, however safe one looks


class Descent:
    """One population, from `size` plain trials down through the levels."""

    def __init__(self, system: System, rng: np.random.Generator, size: int) -> None:
        self._system, self._rng, self.size, self.levels = system, rng, size, 0
        normal = rng.standard_normal((system.normal_rows, size))
        self.now = system.try_(normal, rng.random((system.label_rows, size)))
        self._chance, self._chains = 1.0, size  # of the present set
        self._limits = np.full((len(self.now.margins), 1), np.inf)
        self._step = 0.6  # σ of a move, in standard deviations

    @property
    def has_enough(self) -> bool:
        return bool(self.now.failed.mean() >= ENOUGH)

    def descend(self, trials: int) -> bool:
        """Go down a level, on at most so many new trials. False if no margin leads anywhere."""
        limits = np.minimum(_next_limits(self.now, self._limits, 1 / CHAIN), self._limits)
        if not (inside := np.flatnonzero(_within(self.now, limits))).size:
            return False
        self._chance *= len(inside) / len(self.now.failed)
        self._limits, self.levels = limits, self.levels + 1
        # Any fair choice among those inside will do, and fewer chains may run for longer.
        self._chains = min(len(inside), 2 * self.size // CHAIN)
        chains = [self.now.take(self._rng.permutation(inside)[: self._chains])]
        for _ in range(min(trials // self._chains, 10 * CHAIN)):
            chains.append(self._moved(chains[-1]))
        self.now = Trials.join(chains)
        return True

    def _moved(self, now: Trials) -> Trials:
        """A Crank-Nicolson move keeps the inputs' distribution, so any within the set is taken."""
        rng, count = self._rng, len(now.failed)
        step = np.minimum(self._step * 2 ** rng.uniform(-1, 1, count), 1)
        kept = np.sqrt(1 - step**2)
        normal = kept * now.normal + step * rng.standard_normal(now.normal.shape)
        redrawn = rng.random(now.labels.shape) > kept
        labels = np.where(redrawn, rng.random(now.labels.shape), now.labels)
        tried = self._system.try_(normal, labels, now.family)
        accepted = _within(tried, self._limits)
        self._step = float(np.clip(self._step * math.exp(accepted.mean() - ACCEPTANCE), 0.15, 1))
        return Trials(*(np.where(accepted, new, old) for new, old in zip(tried, now, strict=True)))

    def found(self) -> Weighted:
        failures, each = self.now.take(self.now.failed), self._chance / len(self.now.failed)
        return Weighted(failures, np.full(len(failures.failed), each), self._chance / self._chains)


def _within(trials: Trials, limits: np.ndarray) -> np.ndarray:
    return trials.failed | (trials.margins < limits).any(0)


def _next_limits(now: Trials, limits: np.ndarray, share: float) -> np.ndarray:
    """A limit on each margin, such that this share of the trials fails or is under one."""
    safe = now.margins[:, ~now.failed]
    if not safe.size:
        return limits
    ordered, weights = np.sort(safe, axis=1), _weights(now, limits)
    ranks = np.array(
        [np.searchsorted(row, own, "right") for row, own in zip(ordered, safe, strict=True)]
    )
    # A trial is kept once the level is this wide, by the first of its margins to claim it.
    widths = np.where(safe < limits, ranks / weights[:, None], np.inf).min(0)
    wanted = max(share * len(now.failed) - now.failed.sum(), share * len(now.failed) / 2)
    width = np.sort(widths)[min(int(wanted), len(widths) - 1)]
    places = np.minimum(width * weights, ordered.shape[1] - 1).astype(int)
    return np.take_along_axis(ordered, places[:, None], axis=1)


def _weights(now: Trials, limits: np.ndarray) -> np.ndarray:
    """More of a level goes to the margins whose lower tails lead to zero soonest."""
    expected = np.full(len(limits), -np.inf)  # the logarithm of a count of failures
    for row, (margins, limit) in enumerate(zip(now.margins, limits, strict=True)):
        tail = np.sort(margins[(margins < limit) & ~now.failed])[: len(margins) // CHAIN]
        if len(tail) >= CHAIN and (scale := tail[-1] - tail.mean()) > 0:
            expected[row] = math.log(len(tail)) - tail[-1] / scale  # as an exponential tail
    # A tail that foretells far more failures than there are is one that the pilot rides on purpose.
    expected[expected > math.log(10 * (now.failed.sum() + 1))] = -np.inf
    if np.isinf(expected).all():
        return np.full(len(limits), 1 / len(limits))
    promise = np.exp(0.25 * (expected - expected.max()))
    return EVEN_SHARE / len(limits) + (1 - EVEN_SHARE) * promise / promise.sum()
