"""Each input's share in failures, fuel and miss, from flights that were flown anyway.

Flights are sorted into equally likely bins of one input. The variance between the bins' means,
over the whole variance, estimates that input's first-order Sobol' index (Plischke et al., 2013).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, rel_entr

from lowgate.evaluation.records import Records, has_landed, input_names, take
from lowgate.scenarios.schema import Scenario

SIGNIFICANCE = 0.01  # for all the inputs together; a share that could be chance is left out
BINS = 20
LEAST_FAILURES = 10  # for the share of a continuous input
OUTPUTS = ("fuel_used", "distance")

Shares = dict[str, float]  # by input, the largest first


@dataclass(frozen=True)
class Sensitivity:
    """Shares from 0 to 1. Correlated inputs each get the part that they have in common."""

    failures: Shares  # of all that single inputs explain, so they add up to 1
    fuel_used: Shares  # of the variance over the landings; noise and interactions make the rest
    distance: Shares


def analyze_sensitivity(scenario: Scenario, records: Records) -> Sensitivity:
    inputs, landed = extract_independent_inputs(scenario, records), has_landed(records)
    return Sensitivity(
        failure_shares(inputs, take(inputs, ~landed), int((~landed).sum())),
        *(variance_shares(take(inputs, landed), records[name][landed]) for name in OUTPUTS),
    )


def extract_independent_inputs(scenario: Scenario, records: Records) -> Records:
    """The input columns, with each fault's `unit` and `to` as uniform numbers.

    Records hold a constant there under a mode that has no such draw. The column would then reveal
    the mode, and take part of its share.
    """
    inputs, rng = {name: records[name] for name in input_names(scenario)}, np.random.default_rng(0)
    for index, fault in enumerate(scenario.faults):
        if (choices := inputs.get(f"faults.{index}.mode")) is None:
            continue
        for name in (f"faults.{index}.unit", f"faults.{index}.to"):
            uniform, varies = rng.random(len(choices)), False
            for choice, mode in enumerate(fault.one_of):
                mask = choices == choice
                if name.endswith(".to"):
                    if mode.to and (width := mode.to[1] - mode.to[0]):
                        uniform[mask], varies = (inputs[name][mask] - mode.to[0]) / width, True
                elif mode.part and mode.chosen_unit == "any" and scenario.units[mode.part] > 1:
                    uniform[mask] = (inputs[name][mask] + uniform[mask]) / scenario.units[mode.part]
                    varies = True
            if varies:
                inputs[name] = uniform
            else:
                inputs.pop(name, None)
    return inputs


def is_discrete(values: np.ndarray) -> bool:
    return len(np.unique(values)) <= min(BINS, max(len(values) // 2, 2))


def bin_edges(values: np.ndarray, count: int) -> np.ndarray:
    """The inner edges of up to `count` equally likely bins. Each is its bin's least value.

    A discrete input gets a bin for each value, however rare.
    """
    if is_discrete(values):
        return np.unique(values)[1:]
    ordered = np.sort(values)
    edges = np.unique(ordered[np.arange(1, count) * len(ordered) // count])
    return edges[edges > ordered[0]]


def variance_shares(inputs: Records, output: np.ndarray) -> Shares:
    count, found = len(output), Shares()
    if count < 5 * BINS or not np.ptp(output):
        return found
    centred = output - output.mean(dtype=float)
    for name, values in inputs.items():
        bins = np.digitize(values, edges := bin_edges(values, BINS))
        explained = (np.bincount(bins, centred) ** 2 / np.bincount(bins)).sum() / (centred**2).sum()
        if _is_significant(count * explained, len(edges), len(inputs)):
            # Without what chance alone would have explained.
            found[name] = float(1 - (1 - explained) * (count - 1) / (count - len(edges) - 1))
    return _largest_first(found)


def failure_shares(
    inputs: Records, failures: Records, independent: float, weights: np.ndarray | None = None
) -> Shares:
    """`inputs` are of unguided flights with these `weights`; `independent` counts `failures`.

    For an event, the index is in proportion to the χ² divergence of an input's distribution among
    the failures from its own, and that can be had from failures however they were found.
    """
    divergences: Shares = {}
    for name, values in inputs.items() if independent else ():
        if independent < LEAST_FAILURES and not is_discrete(values):
            continue
        edges = bin_edges(values, int(min(max(independent / 5, 3), BINS)))
        population = np.bincount(np.digitize(values, edges), weights)
        counts = np.bincount(np.digitize(failures[name], edges), minlength=len(population))
        expected, observed = population / population.sum(), counts / counts.sum()
        divergence = float(((observed - expected) ** 2 / expected).sum()) - len(edges) / independent
        # The G-test, since Pearson's would find one failure in a rare bin significant.
        statistic = 2 * independent * float(rel_entr(observed, expected).sum())
        if divergence > 0 and _is_significant(statistic, len(edges), len(inputs)):
            divergences[name] = divergence
    total = sum(divergences.values())
    return _largest_first({name: divergence / total for name, divergence in divergences.items()})


def _is_significant(chi_squared: float, freedom: int, tests: int) -> bool:
    return freedom > 0 and chdtrc(freedom, chi_squared) * tests < SIGNIFICANCE


def _largest_first(shares: Shares) -> Shares:
    return dict(sorted(shares.items(), key=lambda pair: -pair[1]))
