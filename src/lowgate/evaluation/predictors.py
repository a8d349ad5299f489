"""Which of a flight's random values predict its failure.

A value that does not matter has the same distribution among the failures as among all flights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import smirnov

from lowgate.evaluation.records import Records, input_names
from lowgate.evaluation.sensitivity import SIGNIFICANCE, bin_edges
from lowgate.scenarios.dispersions import MEASURED
from lowgate.scenarios.schema import Scenario

FIFTHS = 5


@dataclass(frozen=True)
class Predictor:
    """How unevenly the failures lie along one value that each flight draws."""

    name: str
    range: tuple[float, float]
    edges: list[float]  # of five equally likely parts of that range, or of each discrete value
    failure_rates: list[float]  # in each of those parts, from the low end
    unevenness: float  # the Kolmogorov-Smirnov distance, from 0 to 1
    p_value: float  # an upper bound, allowing for all the values tested

    @property
    def significant(self) -> bool:
        return self.p_value < SIGNIFICANCE


def find_predictors(scenario: Scenario, records: Records, failed: np.ndarray) -> list[Predictor]:
    """The strongest first."""
    if failed.all() or not failed.any():
        return []
    candidates = {name: values for name, values in _candidates(scenario, records) if np.ptp(values)}

    def predictor(name: str, values: np.ndarray) -> Predictor:
        every, failures, inner = np.sort(values), np.sort(values[failed]), bin_edges(values, FIFTHS)
        gaps = [
            np.searchsorted(failures, failures, side) / len(failures)
            - np.searchsorted(every, failures, side) / len(every)
            for side in ("left", "right")
        ]
        distance, part = float(np.abs(gaps).max()), np.digitize(values, inner)
        p_value = min(2 * len(candidates) * float(smirnov(len(failures), distance)), 1)
        low, high = every[[0, -1]].tolist()
        rates = (np.bincount(part, failed) / np.bincount(part)).tolist()
        return Predictor(name, (low, high), [low, *inner.tolist(), high], rates, distance, p_value)

    found = [predictor(name, values) for name, values in candidates.items()]
    return sorted(found, key=lambda each: -each.unevenness)


def _candidates(scenario: Scenario, records: Records) -> Iterator[tuple[str, np.ndarray]]:
    """Each input, the size of any that has either sign, and the sizes of each bias."""
    names = input_names(scenario)
    for name in names:
        yield name, (values := records[name])
        if values.min() < 0 < values.max():
            yield f"{name}.magnitude", abs(values)
    for bias in (f"bias.{name}" for name in MEASURED if f"bias.{name}.x" in names):
        for part, axes in (("horizontal", "xz"), ("magnitude", "xyz")):
            yield f"{bias}.{part}", np.linalg.norm([records[f"{bias}.{a}"] for a in axes], axis=0)
