"""Confidence intervals of a probability."""

import numpy as np
from scipy.special import betaincinv, gammaincinv

QUADRATURE_POINTS = 2000
BISECTION_STEPS = 50


def exact_interval(successes: int, trials: int, tail: float = 0.025) -> tuple[float, float]:
    """The Clopper-Pearson interval, with an error probability of `tail` at each end."""
    failures = trials - successes
    low = betaincinv(successes, failures + 1, tail) if successes else 0
    high = betaincinv(successes + 1, failures, 1 - tail) if failures else 1
    return float(low), float(high)


def compute_weighted_interval(
    rate: float, variance: float, max_weight: float, tail: float = 0.025
) -> tuple[float, float]:
    """The gamma interval of a weighted sum of rare counts (Fay and Feuer, 1997).

    The upper end allows for one more event of `max_weight`. That event is added as an exponential
    variable, since matching moments would understate it beside a precisely known `rate`.
    """
    levels = np.append(tail, (np.arange(QUADRATURE_POINTS) + 0.5) / QUADRATURE_POINTS)
    scale = variance / rate if variance else 0.0
    quantiles = gammaincinv(rate / scale, levels) * scale if scale else np.full_like(levels, rate)
    below, above = 0.0, quantiles[-1] - 2 * np.log(tail) * max_weight
    for _ in range(BISECTION_STEPS):
        middle = (below + above) / 2
        exceedance = np.exp(np.minimum(quantiles[1:] - middle, 0) / max_weight).mean()
        below, above = (middle, above) if exceedance > tail else (below, middle)
    return min(float(quantiles[0]), 1.0), min(float(above), 1.0)
