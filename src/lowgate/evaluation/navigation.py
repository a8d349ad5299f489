"""How far the navigation filter's estimate is from the truth, beside how far it says it may be.

The measure is the NEES, the normalised estimation error squared: eᵀ·P⁻¹·e over position and
velocity. For a consistent filter it follows χ² with six degrees of freedom.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from scipy.special import chdtri

from lowgate.arrays import Array, select
from lowgate.navigation.kalman import compute_variance, triangularize
from lowgate.scenarios.loop import LoopState

AXES = tuple(f"{name}.{axis}" for name in ("position", "velocity") for axis in "xyz")
COLUMNS = tuple(f"navigation.{kind}.{axis}" for kind in ("error", "sigma") for axis in AXES)
MIN_STD = 1e-5  # m or m/s; an exact hand-over has none
TESTED_FLIGHTS = 1000  # no filter's model is exact, so a test on ever more flights rejects any


class NavigationTally(NamedTuple):
    """The filter's errors at each flight's latest reading, and over all of them."""

    latest: Array  # the rows of `COLUMNS`
    nees: Array
    total_nees: Array
    readings: Array

    @classmethod
    def zero(cls, width: int) -> Self:
        zeros = jnp.zeros((len(COLUMNS), width), jnp.float32)
        return cls(zeros, *zeros[:3])

    def after(self, now: LoopState) -> "NavigationTally":
        """For flights that have just been observed."""
        kept = now.instruments and now.instruments.filter
        assert now.instruments and kept  # noqa: PT018
        errors = [a - b for a, b in zip(kept.mean[:6], now.flight.state.rows(), strict=False)]
        sigmas = [jnp.sqrt(compute_variance(kept.factor, index)) for index in range(len(AXES))]
        nees = compute_nees(errors, kept.factor)
        new = type(self)(
            jnp.stack(errors + sigmas), nees, self.total_nees + nees, self.readings + 1
        )
        return select(now.flight.flying & (now.instruments.ticks == now.flight.ticks), new, self)

    def columns(self) -> dict[str, np.ndarray]:
        """Of records."""
        mean = self.total_nees / np.maximum(self.readings, 1)
        named = dict(zip(COLUMNS, self.latest, strict=True))
        return named | {"navigation.nees": self.nees, "navigation.nees_mean": mean}


def compute_nees(errors: list[Array], factor: Array) -> Array:
    """Return eᵀ·P⁻¹·e for the `errors` of the first states, by back substitution."""
    triangle = triangularize(factor[:, : len(errors)])
    whitened = dict[int, Array]()
    for index in reversed(range(len(errors))):
        explained = sum(triangle[column, index] * value for column, value in whitened.items())
        whitened[index] = (errors[index] - explained) / jnp.maximum(triangle[index, index], MIN_STD)
    return sum(value**2 for value in whitened.values())


@dataclass(frozen=True)
class Consistency:
    """A two-sided χ² test of the filter, on the first flights of a campaign."""

    episodes: int
    nees: float  # the mean at their last readings; above the band, the filter is overconfident
    band: tuple[float, float]  # within which a consistent filter's lies, 99 times in 100
    consistent: bool
    nees_mean: float  # over all their readings
    errors: dict[str, float]  # the root mean square at the last reading, in m and m/s
    sigmas: dict[str, float]  # the same of the filter's own σ


def analyze_navigation(records: Mapping[str, np.ndarray]) -> Consistency | None:
    """None without a filter."""
    if "navigation.nees" not in records:
        return None
    first = {name: records[name][:TESTED_FLIGHTS] for name in records if "navigation." in name}
    nees, count = float(first["navigation.nees"].mean()), len(first["navigation.nees"])
    low, high = (chdtri(len(AXES) * count, [0.995, 0.005]) / count).tolist()
    errors, sigmas = (
        {axis: float(np.sqrt((first[f"navigation.{kind}.{axis}"] ** 2).mean())) for axis in AXES}
        for kind in ("error", "sigma")
    )
    overall = float(first["navigation.nees_mean"].mean())
    return Consistency(count, nees, (low, high), low <= nees <= high, overall, errors, sigmas)
