"""`evaluate --rare` against known answers, and against ten million plain flights."""

import math

import numpy as np
from commands import score
from scipy.special import ndtr, ndtri
from tables import each, row

from lowgate.evaluation.rare.estimate import estimate_failures
from lowgate.evaluation.rare.trials import DiscreteInput, System
from lowgate.scenarios.loading import scenario_names

REPEATS, LEAST_COVERED = 100, 90
BUDGET = 100_000
ROUNDING = 1e-9  # relative, of an exact answer


def plane(chance):
    """Four of twelve inputs add up, beside five margins that lead nowhere."""

    def run(normal, _):
        margin = -ndtri(chance) - normal[:4].sum(0) / 2
        return np.vstack([margin, 9 - normal[4:9]]), margin < 0

    return System(run, 12)


def two_ways(chance):
    """Each has its own margin, of another shape, beside one that every trial rides."""

    def run(normal, _):
        first = -ndtri(0.6 * chance) - normal[0]
        second = -np.expm1((normal[1:3].sum(0) / math.sqrt(2) + ndtri(0.4 * chance)) / 2)
        return np.vstack([first, second, abs(normal[3])]), (first < 0) | (second < 0)

    return System(run, 8)


def both_ends(chance):
    """Two ways to fail behind one margin."""

    def run(normal, _):
        margin = -ndtri(chance / 2) - abs(normal[:1])
        return margin, margin[0] < 0

    return System(run, 4)


def corner(chance):
    """Three uniform inputs near their ends, and then only one trial in ten fails, by luck."""

    def run(normal, labels):
        margin = ndtr(normal[:3]).sum(0) / (60 * chance) ** (1 / 3) - 1
        return (margin + labels[0])[None], (margin < 0) & (labels[0] < 0.1)

    return System(run, 6, 1)


def noise(chance):
    """Nothing but 31 pieces of noise add up."""

    def run(_, labels):
        margin = -ndtri(chance) - ndtri(labels).sum(0) / math.sqrt(31)
        return margin[None], margin < 0

    return System(run, 1, 31)


def create_silent_system(is_failure, **options):
    """Create a system whose margins are all safe, and say nothing of `is_failure`."""

    def run(normal, labels):
        return 9 - normal[:2], is_failure(normal, labels)

    return System(run, 4, 2, **options)


def rare_fault(chance):
    """A fault mode is fatal, and has these odds."""
    mode = DiscreteInput.from_odds(3, [1 - chance, chance])
    return create_silent_system(
        lambda normal, _: ndtr(normal[3]) >= 1 - chance, discrete_inputs=[mode]
    )


def fault_unit(chance):
    """A fault mode is fatal on one unit of 16, and with one value of a `one_of` of 5."""
    mode = DiscreteInput.from_odds(3, [1 - 80 * chance, 80 * chance])
    unit = DiscreteInput.from_odds(2, [1] * 16)._replace(condition=(mode, 1))

    def is_failure(normal, _):
        value, unit, mode = ndtr(normal[1:])
        return (mode >= 1 - 80 * chance) & (unit * 16 // 1 == 7) & (value * 5 // 1 == 2)

    inputs = [mode, unit, DiscreteInput.from_odds(1, [1] * 5)]
    return create_silent_system(is_failure, discrete_inputs=inputs)


def fault_onset(chance):
    """A fault in half of the trials is fatal in a narrow window of its onset."""
    return create_silent_system(
        lambda normal, _: (normal[3] > 0) & (abs(ndtr(normal[2]) - 0.6) < chance),
        discrete_inputs=[DiscreteInput.from_odds(3, [1, 1])],
    )


def cliff(chance):
    """A narrow range of one continuous input fails."""
    return create_silent_system(lambda normal, _: abs(ndtr(normal[2]) - 0.3) < chance / 2)


def cliff_and_plane(chance):
    """A margin leads to a tenth of the failures, and away from the cliff that holds the rest."""

    def run(normal, _):
        margin = -ndtri(0.1 * chance) - normal[:1]
        return margin, (margin[0] < 0) | (abs(ndtr(normal[1]) - 0.3) < 0.45 * chance)

    return System(run, 4)


def silent_noise(chance):
    """One noise seed in so many fails."""
    return create_silent_system(lambda _, labels: labels[1] < chance)


def start_file(chance):
    """One row of a noise-free file fails. A file within the budget is enumerated."""
    rows = round(1 / chance)
    return create_silent_system(
        lambda _, labels: labels[0] * rows // 1 == 1234, table_size=rows, is_finite=True
    )


def noisy_start_file(chance):
    """One row of 5000 can fail, and the noise decides."""
    return create_silent_system(
        lambda _, labels: (labels[0] * 5000 // 1 == 1234) & (labels[1] < 5000 * chance),
        table_size=5000,
    )


PROBLEMS = (
    *(plane, two_ways, both_ends, corner, noise, rare_fault, fault_unit, fault_onset),
    *(cliff, cliff_and_plane, silent_noise, start_file, noisy_start_file),
)


def measure_coverage(problem, chance, repeats=REPEATS, budget=BUDGET):
    """Return how many intervals cover `chance`, and the median estimate and upper end over it."""
    results = []
    for repeat in range(repeats):
        estimate = estimate_failures(problem(chance), budget, np.random.default_rng([1972, repeat]))
        results.append((*estimate.interval, estimate.failures.rate))
    low, high, rate = np.array(results).T / chance
    covered = (low <= 1 + ROUNDING) & (high >= 1 - ROUNDING)
    return int(covered.sum()), np.median(rate), np.median(high)


def known_answers(_):
    for problem in PROBLEMS:
        results = [measure_coverage(problem, chance) for chance in (1e-4, 1e-5, 1e-7)]
        covered, rates, highs = zip(*results, strict=True)
        cells = each(covered, ".0f"), each(rates, ".2f"), each(highs, ".3g")
        yield row(
            "known-answers", f"`{problem.__name__}`", ..., *cells, met=min(covered) >= LEAST_COVERED
        )


def failure_rates(_):
    for name in scenario_names():
        found = score("evaluate", name, BUDGET, "--rare")
        low, high = found["failure_interval"]
        yield row("rare", f"`{name}`", *_with_interval(found["failure_rate"], low, high))


def ten_million(_):
    found, rare = score("evaluate", "6dof", 10**7), score("evaluate", "6dof", BUDGET, "--rare")
    most, least = (1 - end for end in found["success_interval"])
    low, high = rare["failure_interval"]
    cells = _with_interval(1 - found["success_rate"], least, most)
    yield row(
        "rare", "`6dof`, by ten million plain flights", *cells, met=low < most and least < high
    )


def _with_interval(rate, low, high):
    rate, low, high = (f"{x:.1e}".replace("e-0", "e-") if x else "0" for x in (rate, low, high))
    return rate, f"{low} to {high}"
