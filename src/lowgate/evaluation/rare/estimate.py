"""Spending a budget of trials on the probability of a rare failure.

Margins can guide a sampler to failures, which gives an estimate and a lower bound. They cannot show
that no other failure exists: a region that no margin points to is found by chance alone. So the
upper bound always comes from unguided, stratified trials, which get at least half of the budget.
"""

from typing import NamedTuple

import numpy as np

from lowgate.evaluation.rare.importance import Sampler
from lowgate.evaluation.rare.strata import Strata, StratifiedSample, enumerate_strata, sample_strata
from lowgate.evaluation.rare.subset import CHAIN, MAX_LEVELS, Descent
from lowgate.evaluation.rare.trials import System, Trials, Weighted

PLAIN, STRATIFIED, ENUMERATION = "plain Monte Carlo", "stratified Monte Carlo", "enumeration"
IMPORTANCE, SUBSET = "importance sampling", "subset simulation"
MIN_TRIALS = 5000
TRIALS_PER_STRATUM = 100  # of the budget, which limits the number of strata
# Fractions of the budget:
SCREENING_FRACTION = 0.02  # the first stratified sample
SCOUT_FRACTION = 0.025  # each level of the scout
ROUND_FRACTION = 0.035  # each adaptive round of importance sampling
GUIDED_FRACTION = 0.5  # all that precedes the main stratified sample
ROUND_COUNT = 3
RESOLVED_FAILURES = 3  # in the screening sample, with which a stratum needs no guided sampling
MIN_SCOUT_FAILURES = 5  # independent ones, with which the scout shows that its method works
SUFFICIENT_FAILURES = 100  # expected among unguided trials, with which no guided ones are run
TAIL = 0.025  # the error probability at each end of the interval


class Estimate(NamedTuple):
    """A probability of failure."""

    method: str
    failures: Weighted  # their weights add up to the estimate
    interval: tuple[float, float]  # 95%
    plain: StratifiedSample  # the unguided trials
    plain_interval: tuple[float, float]
    guided_interval: tuple[float, float] | None = None  # omits failures that no margin points to


def estimate_failures(system: System, budget: int, rng: np.random.Generator) -> Estimate:
    """Estimate from at most `budget` trials, which is at least `MIN_TRIALS`."""
    if system.is_finite and system.table_size <= budget:
        strata = Strata.from_inputs(system.discrete_inputs, budget // system.table_size)
        if strata.is_complete:
            plain = enumerate_strata(system, strata)
            rate = min(plain.get_failures().rate, 1.0)
            return Estimate(ENUMERATION, plain.get_failures(), (rate, rate), plain, (rate, rate))

    strata = Strata.from_inputs(system.discrete_inputs, budget // TRIALS_PER_STRATUM)
    screening = sample_strata(system, strata, int(SCREENING_FRACTION * budget), rng)
    failure_counts = np.bincount(screening.indices, screening.trials.failed)
    resolved = failure_counts >= np.minimum(np.bincount(screening.indices), RESOLVED_FAILURES)
    guided = None
    if screening.get_failures(resolved).rate * budget < SUFFICIENT_FAILURES:
        remainder = system.exclude_region(lambda normal: strata.test_membership(normal, resolved))
        guided = _run_guided_sampling(remainder, budget, rng)
    plain = screening.merge_with(sample_strata(system, strata, budget - system.spent, rng))

    interval = plain.compute_interval(TAIL)
    method = STRATIFIED if len(resolved) > 1 else PLAIN
    estimate = Estimate(method, plain.get_failures(), interval, plain, interval)
    return _add_guided_result(estimate, *guided, resolved) if guided else estimate


def _add_guided_result(
    estimate: Estimate, method: str, guided: Weighted, resolved: np.ndarray
) -> Estimate:
    """Combine with the failures of `guided`, which lie outside the `resolved` strata."""
    known = estimate.plain.get_failures(resolved)
    failures = Weighted(
        Trials.join([known.failures, guided.failures]),
        np.concatenate([known.weights, guided.weights]),
        guided.unseen,
    )
    # Either lower bound may be the one reported, so each gets half of the error probability.
    plain_low, high = estimate.plain.compute_interval(TAIL / 2)[0], estimate.interval[1]
    if not estimate.interval[0] <= failures.rate <= high:  # the unguided trials contradict it
        return estimate._replace(interval=(plain_low, high))
    return estimate._replace(
        method=method,
        failures=failures,
        interval=(max(plain_low, failures.compute_interval(TAIL / 2)[0]), high),
        guided_interval=failures.compute_interval(TAIL),
    )


def _run_guided_sampling(
    system: System, budget: int, rng: np.random.Generator
) -> tuple[str, Weighted] | None:
    """Scout with a small subset simulation, then run the more efficient method on new trials.

    Returns None if the scout finds no failure, or if unguided trials will find enough.
    """
    spent_before, limit = system.spent, int(GUIDED_FRACTION * budget)
    scout = Descent(system, rng, int(SCOUT_FRACTION * budget))
    while scout.levels < MAX_LEVELS and not scout.has_enough and scout.descend(scout.size):
        pass
    scouted, scout_cost = scout.found(), system.spent - spent_before
    if not scout.levels or not 0 < scouted.rate * (budget - system.spent) <= SUFFICIENT_FAILURES:
        return None

    sampler, round_size = Sampler(system, scout.now, rng), int(ROUND_FRACTION * budget)
    effective_count = 0.0
    for _ in range(ROUND_COUNT):
        effective_count += sampler.sample(round_size).independent
        if not effective_count and scouted.independent > MIN_SCOUT_FAILURES:
            break
    if effective_count / (ROUND_COUNT * round_size) > scouted.independent / scout_cost:
        method, result = IMPORTANCE, sampler.sample(limit - system.spent)
    else:
        method, result = SUBSET, _run_subset_simulation(system, limit, scout.levels, rng)
    return (method, result) if result.rate else (SUBSET, scouted)


def _run_subset_simulation(
    system: System, limit: int, level_count: int, rng: np.random.Generator
) -> Weighted:
    """Descend at most `level_count` levels, until `system.spent` reaches `limit`."""
    main = Descent(system, rng, int((limit - system.spent) / (1 + level_count * (1 - 1 / CHAIN))))
    for remaining in range(level_count, 0, -1):
        is_last = remaining == 1 or main.has_enough
        if not main.descend((limit - system.spent) // (1 if is_last else remaining)) or is_last:
            break
    return main.found()
