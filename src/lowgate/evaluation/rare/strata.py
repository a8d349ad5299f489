"""Stratified Monte Carlo over a system's discrete inputs.

A stratum is a box of uniform numbers in which each split input has one value. Every stratum is
sampled however unlikely it is, and no trial weighs much more than a plain one.
"""

import heapq
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from lowgate.evaluation.intervals import compute_weighted_interval, exact_interval
from lowgate.evaluation.rare.trials import DiscreteInput, System, Trials, Weighted

EQUAL_FRACTION = 0.2  # of the trials is divided equally among the strata, the rest by probability

type Box = dict[int, tuple[float, float]]  # by row of `normal`, a range of its uniform number


class Strata(NamedTuple):
    """A partition of the input space."""

    rows: list[int]  # of `normal`, that hold discrete inputs
    lower: np.ndarray  # [rows, strata], as uniform numbers
    upper: np.ndarray
    is_complete: bool  # every discrete input is constant in every stratum

    @classmethod
    def from_inputs(cls, inputs: Sequence[DiscreteInput], max_count: int) -> Self:
        """Split into at most `max_count` strata: by unequal odds first, likeliest stratum first."""
        ordered = sorted(inputs, key=lambda discrete: discrete.has_equal_odds)
        equal_odds = [discrete.has_equal_odds for discrete in ordered]
        counter, boxes, is_complete = itertools.count(), list[Box](), True
        heap: list[tuple[bool, float, int, int, Box]] = []

        def push_box(box: Box, probability: float, first_index: int) -> None:
            for index, discrete in enumerate(ordered[first_index:], first_index):
                if discrete.applies_to(box):
                    entry = equal_odds[index], -probability, next(counter), index, box
                    heapq.heappush(heap, entry)
                    return
            boxes.append(box)

        push_box({}, 1.0, 0)
        while heap:
            _, priority, _, index, box = heapq.heappop(heap)
            ranges = [
                pair for pair in itertools.pairwise(ordered[index].edges) if pair[0] < pair[1]
            ]
            if len(boxes) + len(heap) + len(ranges) > max_count:
                boxes.append(box)
                is_complete = False
                continue
            for low, high in ranges:
                child = box | {ordered[index].row: (low, high)}
                push_box(child, -priority * (high - low), index + 1)
        rows = sorted({discrete.row for discrete in inputs})
        bounds = np.array([[box.get(row, (0.0, 1.0)) for box in boxes] for row in rows])
        bounds = bounds.reshape(len(rows), len(boxes), 2)
        return cls(rows, bounds[..., 0], bounds[..., 1], is_complete)

    @property
    def probabilities(self) -> np.ndarray:
        return (self.upper - self.lower).prod(0)

    def test_membership(self, normal: np.ndarray, stratum_mask: np.ndarray) -> np.ndarray:
        """A mask of the trials that lie in any stratum of `stratum_mask`."""
        uniform, inside = ndtr(normal[self.rows]).T, np.zeros(normal.shape[1], bool)
        for lower, upper in zip(
            self.lower.T[stratum_mask], self.upper.T[stratum_mask], strict=True
        ):
            inside |= ((lower <= uniform) & (uniform < upper)).all(1)
        return inside

    def to_normal(self, indices: np.ndarray, fractions: np.ndarray | float) -> np.ndarray:
        """The `rows` of `normal`, at these fractions of each side of the strata `indices`."""
        lower, upper = self.lower[:, indices], self.upper[:, indices]
        return ndtri(np.clip(lower + (upper - lower) * fractions, 1e-300, 1 - 2**-53))


class StratifiedSample(NamedTuple):
    """Independent trials, with at least one in every stratum."""

    strata: Strata
    trials: Trials
    indices: np.ndarray  # of each trial's stratum

    @property
    def weights(self) -> np.ndarray:
        """The probability that each trial represents."""
        return (self.strata.probabilities / np.bincount(self.indices))[self.indices]

    def merge_with(self, other: Self) -> Self:
        indices = np.concatenate([self.indices, other.indices])
        return self._replace(trials=Trials.join([self.trials, other.trials]), indices=indices)

    def get_failures(self, stratum_mask: np.ndarray | None = None) -> Weighted:
        """The failures in the strata of `stratum_mask`, or in all."""
        mask = self.trials.failed & (True if stratum_mask is None else stratum_mask[self.indices])
        return Weighted(self.trials.take(mask), self.weights[mask], 0.0)

    def compute_interval(self, tail: float = 0.025) -> tuple[float, float]:
        """Bounds on the failure probability that hold wherever the failures lie."""
        failed, weights = self.trials.failed, self.weights
        if len(self.strata.probabilities) == 1:
            return exact_interval(int(failed.sum()), len(failed), tail)
        rate, variance = float(weights[failed].sum()), float((weights[failed] ** 2).sum())
        return compute_weighted_interval(rate, variance, float(weights.max()), tail)


def sample_strata(
    system: System, strata: Strata, trial_count: int, rng: np.random.Generator
) -> StratifiedSample:
    """Run at most `trial_count` trials, which is no less than the number of strata."""
    stratum_count = len(strata.probabilities)
    fractions = (1 - EQUAL_FRACTION) * strata.probabilities + EQUAL_FRACTION / stratum_count
    counts = 1 + ((trial_count - stratum_count) * fractions).astype(int)
    indices = np.repeat(np.arange(stratum_count), counts)
    normal = rng.standard_normal((system.normal_rows, len(indices)))
    normal[strata.rows] = strata.to_normal(indices, ndtr(normal[strata.rows]))
    labels = rng.random((system.label_rows, len(indices)))
    if system.table_size > 1:  # each stratum covers the table's rows evenly
        labels[0] = (np.concatenate([*map(np.arange, counts)]) + labels[0]) / counts[indices]
    return StratifiedSample(strata, system.try_(normal, labels), indices)


def enumerate_strata(system: System, strata: Strata) -> StratifiedSample:
    """Run each table row once in each stratum. That is every case of a finite system."""
    indices, table_rows = np.divmod(
        np.arange(len(strata.probabilities) * system.table_size), system.table_size
    )
    normal = np.zeros((system.normal_rows, len(indices)))
    normal[strata.rows] = strata.to_normal(indices, 0.5)
    labels = np.tile((table_rows + 0.5) / system.table_size, (system.label_rows, 1))
    return StratifiedSample(strata, system.try_(normal, labels), indices)
