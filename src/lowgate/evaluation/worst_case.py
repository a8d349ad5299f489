"""A search for starts that the pilot fails from, among the scenario's own.

A rare failure gives a search nothing to climb. So several populations each breed the starts that
come closest to one way of failing: the most fuel, the least clearance, and so on.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.cases import case_of
from lowgate.evaluation.records import Records, fly_starts, has_landed, join, margin_names, take
from lowgate.scenarios.dispersions import draw_names
from lowgate.scenarios.start import START_KEYS, START_VALUES
from lowgate.scenarios.starts import resample_starts
from lowgate.seeds import Stream

# Each column that a population breeds for, and whether more or less of it is the danger.
DANGERS = {
    "fuel_used": 1,
    "clearance": -1,
    "seconds": 1,
    "peak_spin_deg": 1,
    "distance": 1,
    "horizontal_speed": 1,
    "vertical_speed": 1,
    "tilt_deg": 1,
}
GENERATIONS = 8
PARENTS = 0.1  # of each population
REACH = (0.25, 0.03)  # σ of a child from its parent, as a share of each range: first and last
EXAMPLES = 5


@dataclass(frozen=True)
class FailingStart:
    """A start that the search found, with what replays it."""

    flight: int  # its number, which chooses any noise and dispersions
    outcome: str
    speed: float  # m/s, at the last tick
    start: dict[str, Any]  # as `overrides` of a replay, with `flight`, they repeat it
    case: str  # and so does this alone, for `replay --case`


@dataclass(frozen=True)
class WorstCases:
    """The search is biased on purpose: its share of failures estimates nothing."""

    flights: int
    failures: int
    examples: list[FailingStart]  # the fastest at the last tick first


def search_worst_cases(campaign: Campaign, flights: int) -> WorstCases:
    """Spend about this many flights on looking for failures."""
    rng = np.random.default_rng([campaign.seed, Stream.SEARCH])
    dangers = DANGERS | dict.fromkeys(margin_names(campaign.scenario), -1)
    size = max(flights // (GENERATIONS * len(dangers)), 1)
    parents = max(round(PARENTS * size), 1)
    # The arcsine distribution favours the ends of each range, where trouble usually lies.
    fractions = rng.beta(0.5, 0.5, (START_VALUES, len(dangers) * size))
    kept: Records | None = None
    failures, flown = [], 0
    for reach in np.geomspace(*REACH, GENERATIONS):
        starts = campaign.starts(flown + np.arange(size * len(dangers)))
        records = fly_starts(
            campaign, resample_starts(campaign.scenario, starts, fractions, likely=True)
        )
        failures.append(take(records, ~has_landed(records)))
        flown += fractions.shape[1]
        records |= dict(zip(START_KEYS, fractions, strict=True))
        pool = join([kept, records]) if kept else records
        best = [
            np.lexsort((-sign * pool[name], has_landed(pool)))[:parents]
            for name, sign in dangers.items()
        ]
        kept = take(pool, np.unique(best))
        chosen = rng.choice(np.array(best), size, axis=1).ravel()
        origins = np.array([pool[key][chosen] for key in START_KEYS])
        fractions = np.clip(origins + reach * rng.normal(size=origins.shape), 0, 1)

    found = join(failures)
    worst = np.argsort(-found["speed"], kind="stable")[:EXAMPLES]
    return WorstCases(
        flown, len(found["flight"]), [_example(campaign, take(found, n)) for n in worst]
    )


def _example(campaign: Campaign, row: dict[str, Any]) -> FailingStart:
    # The shortest digits that give the same float32.
    start: dict[str, Any] = {f"start.{key}": float(str(row[f"start.{key}"])) for key in START_KEYS}
    inputs = np.array([row[name] for name in (*start, *draw_names(campaign.scenario))], np.float32)
    values, draws = np.split(inputs[:, None], [START_VALUES])
    case = case_of(campaign.starts(row["flight"][None])._replace(values=values, draws=draws), 0)
    if not campaign.scenario.start.is_uniform:
        start |= {f"start.{key}": None for key in ("sigma", "covariance", "truncate", "file")}
    return FailingStart(int(row["flight"]), row["outcome"], float(row["speed"]), start, case)
