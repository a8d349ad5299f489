"""The score of a campaign."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.errors import InputError
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.cluster import fly_blocks
from lowgate.evaluation.intervals import exact_interval
from lowgate.evaluation.randomness import StartCounter
from lowgate.evaluation.records import Records, has_landed
from lowgate.files.tables import copy_to_table
from lowgate.scenarios.outcomes import Outcome

MAX_EPISODES = 10**9


@dataclass(frozen=True)
class Evaluation:
    """The score of a pilot. Its fields are the JSON keys of `evaluate`."""

    episodes: int
    success_rate: float | None  # None for a Gymnasium environment that defines no success
    success_interval: tuple[float, float] | None  # exact, 95%
    outcomes: dict[str, int]
    fuel_used_mean: float | None  # kg, over landings; None if there was none
    flight_time_mean: float | None  # s, over landings
    seed: int
    sampled: bool
    dry_landings: int | None  # of the landings, those that arrived on a dry tank
    start_rows: int | None = field(default=None, kw_only=True)  # of start.file
    distinct_starts: int | None = field(default=None, kw_only=True)  # flown, of those rows
    # Every distinct flight was flown. The rate counts each once, and its interval is that value.
    exhaustive: bool = field(default=False, kw_only=True)
    # Flight software that the simulator supplied to an exported pilot.
    simulated_software: list[str] = field(default_factory=list, kw_only=True)

    def to_data(self) -> dict[str, Any]:
        """The JSON of `evaluate`."""
        return {key.name: getattr(self, key.name) for key in fields(self) if key.repr}


def percent(rate: float, episodes: int) -> str:
    """With enough digits that one failed flight never rounds to 100%."""
    return f"{rate:.{max(math.ceil(math.log10(episodes)) - 2, 1)}%}"


def checked_episodes(episodes: float) -> int:
    """A count of flights, which may be written as 1e3."""
    if not (isinstance(episodes, Real) and 1 <= episodes <= MAX_EPISODES and episodes % 1 == 0):
        raise InputError(
            f"episodes must be a whole number from 1 to {MAX_EPISODES:,}, not {episodes!r:.40}"
        )
    return int(episodes)


def rounded(value: float) -> str:
    """For display: a whole number, unless that would leave fewer than three digits."""
    return f"{value:,.0f}" if abs(value) >= 99.5 else f"{value:.3g}"


def score(
    campaign: Campaign, episodes: int, records_file: Path | None = None, address: str | None = None
) -> Evaluation:
    """Fly a campaign, and write a row for each flight to `records_file` if there is one."""
    blocks = fly_blocks(campaign, checked_episodes(episodes), address)
    return summarize(campaign, copy_to_table(records_file, blocks) if records_file else blocks)


def summarize(campaign: Campaign, blocks: Iterable[Records]) -> Evaluation:
    """The score of records that arrive block by block."""
    counts, fuel_used, seconds, dry = Counter[str](), 0.0, 0.0, 0
    starts, distinct_landings = StartCounter(campaign), 0
    for records in blocks:
        distinct_landings += int(has_landed(starts.drop_repeats(records)).sum())
        landed = has_landed(records)
        counts.update(records["outcome"])
        fuel_used += float(records["fuel_used"][landed].sum(dtype=np.float64))
        seconds += float(records["seconds"][landed].sum(dtype=np.float64))
        dry += int(records["ran_dry"][landed].sum())
    episodes, landings = counts.total(), counts[Outcome.TOUCHDOWN.label]
    rate = distinct_landings / starts.trial_count
    return Evaluation(
        episodes=episodes,
        success_rate=rate,
        success_interval=(rate, rate)
        if starts.is_exhaustive
        else exact_interval(landings, episodes),
        outcomes={outcome.label: counts[outcome.label] for outcome in Outcome},
        fuel_used_mean=fuel_used / landings if landings else None,
        flight_time_mean=seconds / landings if landings else None,
        seed=campaign.seed,
        sampled=campaign.sampled,
        dry_landings=dry,
        start_rows=starts.row_count,
        distinct_starts=starts.count_distinct_starts(),
        exhaustive=starts.is_exhaustive,
        simulated_software=list(campaign.simulated_software),
    )
