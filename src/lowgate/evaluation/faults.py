"""Results by the fault that each flight drew, and by the time of its onset."""

from dataclasses import dataclass

import numpy as np

from lowgate.evaluation.exposure import compute_active_mask, get_drawn_mask
from lowgate.evaluation.intervals import exact_interval
from lowgate.evaluation.records import Records, has_landed, take
from lowgate.scenarios.schema import Scenario

ONSETS = 4  # equal parts of a fault's range of times


@dataclass(frozen=True)
class Subset:
    """The score of some of a campaign's flights."""

    at: tuple[float, float]  # s, the onsets that they drew
    episodes: int
    success_rate: float | None  # None without a flight
    success_interval: tuple[float, float]
    fuel_used_mean: float | None  # kg, over the landings


@dataclass(frozen=True)
class FaultResult:
    """How the flights went that met one mode of one fault."""

    fault: int  # its place in the scenario's list
    choice: int  # the mode's place in that fault's
    mode: str
    overall: Subset
    by_onset: list[Subset]  # none if the onset is fixed, or nothing breaks
    ended_before: int  # flights that drew it and never met it, and are left out


def analyze_faults(
    scenario: Scenario, records: Records, decision_period: int = 1
) -> list[FaultResult]:
    """A mode that no flight has drawn is left out."""
    found = []
    for number, fault in enumerate(scenario.faults):
        edges = np.linspace(*fault.at, ONSETS + 1).tolist()
        for choice, mode in enumerate(fault.one_of):
            if not (drawn := get_drawn_mask(records, number, choice)).any():
                continue
            met = drawn
            if mode.part:
                met = drawn & compute_active_mask(
                    scenario, records, number, choice, decision_period
                )
            names = "outcome", "fuel_used", f"faults.{number}.at"
            exposed = take({name: records[name] for name in names}, met)
            parts = np.digitize(exposed[names[-1]], edges[1:-1])
            by_onset = [
                _subset((edges[part], edges[part + 1]), take(exposed, parts == part))
                for part in np.unique(parts)
                if mode.part and edges[0] < edges[-1]
            ]
            overall, missed = _subset(fault.at, exposed), int((drawn & ~met).sum())
            found.append(FaultResult(number, choice, mode.label, overall, by_onset, missed))
    return found


def _subset(at: tuple[float, float], records: Records) -> Subset:
    landed = has_landed(records)
    fuel = float(records["fuel_used"][landed].mean(dtype=float)) if landed.any() else None
    interval = exact_interval(int(landed.sum()), len(landed))
    rate = float(landed.mean()) if len(landed) else None
    return Subset(at, len(landed), rate, interval, fuel)
