"""A system under trial, and what weighted trials tell of its chance of failing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from lowgate.evaluation.intervals import compute_weighted_interval

# Weights are skewed, so their variance is mostly underestimated. With this factor on it, the
# intervals of benchmarks/rare_events.py keep their 95%.
CAUTION = 1.5


class Trials(NamedTuple):
    """Inputs and what came of them, along the last axis."""

    normal: np.ndarray  # by nature, independent standard Gaussians
    labels: np.ndarray  # uniform numbers whose order means nothing, such as seeds
    margins: np.ndarray  # to each way of failing, in any unit, with the limit at zero
    failed: np.ndarray
    family: np.ndarray  # the independent trial that each descends from
    trial_id: np.ndarray  # counts the system's trials from 0

    def take(self, chosen: np.ndarray | slice) -> Self:
        return type(self)(*(array[..., chosen] for array in self))

    @classmethod
    def join(cls, parts: Iterable[Self]) -> Self:
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


class DiscreteInput(NamedTuple):
    """A row of `normal` whose uniform number selects one of several values."""

    row: int
    edges: tuple[float, ...]  # the cumulative probabilities, from 0 to 1
    condition: "tuple[DiscreteInput, int] | None" = None  # it acts only at that value of that input

    @classmethod
    def from_odds(cls, row: int, odds: Sequence[float]) -> Self:
        cumulative = np.cumsum([0.0, *odds])
        return cls(row, tuple((cumulative / cumulative[-1]).tolist()))

    @property
    def has_equal_odds(self) -> bool:
        return bool(np.ptp(np.diff(self.edges)) < 1e-12)

    def applies_to(self, box: Mapping[int, tuple[float, float]]) -> bool:
        """Whether it acts in `box`, which maps rows to ranges of their uniform numbers."""
        if self.condition is None:
            return True
        parent, index = self.condition
        return box.get(parent.row) == parent.edges[index : index + 2]


class System:
    """`run` takes `normal` and `labels` with so many rows, and gives `margins` and `failed`.

    The first label selects one of `table_size` equally likely rows of a table. With `is_finite`,
    that row and the `discrete_inputs` determine the result.
    """

    def __init__(
        self,
        run: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
        normal_rows: int,
        label_rows: int = 0,
        *,
        discrete_inputs: Sequence[DiscreteInput] = (),
        table_size: int = 1,
        is_finite: bool = False,
    ) -> None:
        self._run, self.normal_rows, self.label_rows = run, normal_rows, label_rows
        self.discrete_inputs, self.table_size = discrete_inputs, table_size
        self.is_finite, self.spent = is_finite, 0

    def try_(
        self, normal: np.ndarray, labels: np.ndarray, family: np.ndarray | None = None
    ) -> Trials:
        """Without a `family`, each trial founds one."""
        before, self.spent = self.spent, self.spent + normal.shape[1]
        ids = np.arange(before, self.spent)
        margins, failed = self._run(normal, labels)
        return Trials(normal, labels, margins, failed, ids if family is None else family, ids)

    def exclude_region(self, is_excluded: Callable[[np.ndarray], np.ndarray]) -> "System":
        """A view in which trials pass where `is_excluded(normal)`. Both count its trials."""

        def run_masked(normal: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            trials, excluded = self.try_(normal, labels), is_excluded(normal)
            return np.where(excluded, np.inf, trials.margins), trials.failed & ~excluded

        view = System(run_masked, self.normal_rows, self.label_rows)
        view.spent = self.spent
        return view


class Weighted(NamedTuple):
    """Failures whose weights add up to an unbiased estimate of their probability."""

    failures: Trials
    weights: np.ndarray
    unseen: float  # the weight that one more independent failure would have had, at the least

    @property
    def rate(self) -> float:
        return float(self.weights.sum())

    @property
    def _families(self) -> np.ndarray:
        return np.bincount(np.unique(self.failures.family, return_inverse=True)[1], self.weights)

    @property
    def independent(self) -> float:
        """The number of plain failures that would tell as much."""
        return self.rate**2 / float((self._families**2).sum()) if self.rate else 0.0

    def compute_interval(self, tail: float) -> tuple[float, float]:
        """Bounds on the probability of the failures that the sampler can reach.

        Families are independent, so their spread gives the variance (Chan and Lai, 2013). The upper
        end allows for one more, as heavy as any that was seen.
        """
        families = self._families
        variance = CAUTION * float((families**2).sum())
        max_weight = max([self.unseen, *families.tolist()])
        return compute_weighted_interval(self.rate, variance, max_weight, tail)

    def resampled(self, count: int, rng: np.random.Generator) -> Trials:
        """A fair sample of all failures, which is empty if none was found."""
        if not self.rate:
            return self.failures
        return self.failures.take(rng.choice(len(self.weights), count, p=self.weights / self.rate))
