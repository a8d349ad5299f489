"""Showing a scenario's requirements, each by an exact one-sided binomial test.

The number of flights follows from the requirements alone, before any is flown, so no result can
decide when to stop. A percentile's bound is an order statistic (Wilks, 1941), which assumes
nothing of the record's distribution.
"""

import bisect
import itertools
import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincc, betaincinv

from lowgate.errors import InputError, unknown_name
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.cluster import fly_blocks
from lowgate.evaluation.exposure import ExposureCounter, FaultExposure
from lowgate.evaluation.randomness import StartCounter, count_distinct_flights
from lowgate.evaluation.records import Records, has_landed, record_names
from lowgate.evaluation.scoring import MAX_EPISODES
from lowgate.evaluation.vacuity import describe_vacuity, is_implied_by_landing
from lowgate.scenarios.requirements import Percentile
from lowgate.scenarios.schema import Scenario
from lowgate.versions import get_versions

POWER = 0.9  # of the whole verdict, for a pilot that breaks each limit half as often as it may
NEGLIGIBLE_MISS_RATIO = 1e-3  # to the largest miss probability, under which a test sets no step


class Criterion(NamedTuple):
    """A requirement, as a share of flights that may break it."""

    allowed_share: float
    confidence: float
    limit: Percentile | None = None  # None for the success rate

    def excess(self, records: Records) -> np.ndarray:
        """By how much each flight is past the limit. A flight that fails is infinitely so."""
        past: Any = 0.0
        if limit := self.limit:
            values = records[limit.record].astype(float)
            past = values - limit.at_most if limit.at_least is None else limit.at_least - values
        return np.where(has_landed(records), past, np.inf)

    def passes(self, breaches: int, flights: int) -> bool:
        """Whether so few would be unlikely from a pilot that just misses the requirement."""
        return _at_most(breaches, flights, self.allowed_share) <= 1 - self.confidence

    def allowed_breaches(self, flights: int) -> int:
        """-1 if even none would show too little."""
        return bisect.bisect(range(flights), False, key=lambda k: not self.passes(k, flights)) - 1

    def least_flights(self, breaches: int = 0) -> int:
        return bisect.bisect(range(2**62), False, key=lambda n: self.passes(breaches, n))

    def planned_flights(self) -> int:
        """The fewest that give this test alone its `POWER`."""
        plans = ((k, self.least_flights(k)) for k in itertools.count())
        return next(n for k, n in plans if _at_most(k, n, self.allowed_share / 2) >= POWER)


def _at_most(count: int, trials: int, chance: float) -> float:
    """The binomial distribution function."""
    return float(betaincc(count + 1, trials - count, chance)) if count < trials else 1.0


@dataclass(frozen=True)
class Shown:
    """What some flights show of one requirement. A figure that they cannot give is None."""

    record: str  # or `success_rate`
    percentile: float | None
    relation: str  # `at_most` or `at_least`
    limit: float
    confidence: float
    estimate: float | None
    bound: float | None  # on the side of the limit, at that confidence
    margin: float | None  # from the bound to the limit; under zero if it is not shown
    breaches: int  # flights that failed, or were past the limit
    allowed_breaches: int  # -1 if the flights are too few to show it at all
    met: bool
    episodes: int  # that count: without those that kept it but never met their fault
    refuted: bool  # shown to be broken, at the same confidence


@dataclass(frozen=True)
class Verdict:
    """The result of `verify`. Its fields are the JSON keys."""

    met: bool
    episodes: int
    seed: int
    requirements: list[Shown]
    start_rows: int | None  # of start.file, which are all the starts that the verdict speaks of
    distinct_starts: int | None  # flown, of those rows
    exhaustive: bool  # every distinct flight was flown once, so the figures have no sampling error
    faults: list[FaultExposure]
    simulated_software: list[str]  # flight software that the simulator supplied, not the pilot
    versions: dict[str, str]  # under which the seed gives these flights

    def to_data(self) -> dict[str, Any]:
        return asdict(self)


def criteria_of(scenario: Scenario) -> list[Criterion]:
    """A scenario's requirements, if it has any."""
    if not (wanted := scenario.requirements):
        return []
    found = [Criterion(1 - wanted.success_rate, wanted.confidence)] if wanted.success_rate else []
    for number, limit in enumerate(wanted.percentiles):
        if limit.record not in (names := record_names(scenario)):
            problem = unknown_name("record", limit.record, names)
            raise InputError(f"requirements.percentiles.{number}.record: {problem}")
        if vacuity := describe_vacuity(scenario, limit):
            raise InputError(f"requirements.percentiles.{number}: {vacuity}")
        found.append(Criterion(limit.allowed_share, limit.confidence or wanted.confidence, limit))
    return found


def validate_navigation_requirements(campaign: Campaign) -> None:
    """Refuse a requirement on the filter's errors if the filter is inside the pilot's file."""
    requirements = campaign.scenario.requirements
    for index, limit in enumerate(requirements.percentiles if requirements else ()):
        if campaign.pilot.navigates and limit.record.startswith("navigation."):
            raise InputError(
                f"requirements.percentiles.{index}.record: {campaign.pilot.title} runs its own "
                f"filter, which does not report {limit.record}; verify that on the run, and give "
                "--set for the other requirements here"
            )


def planned_flights(criteria: Sequence[Criterion]) -> int:
    """The fewest flights that give all the tests together their `POWER`.

    The tests' miss probabilities are summed (Boole's inequality), which holds for any dependence.
    """
    flights = max((criterion.planned_flights() for criterion in criteria), default=0)
    while True:
        allowed = [criterion.allowed_breaches(flights) for criterion in criteria]
        misses = [
            1 - _at_most(breaches, flights, criterion.allowed_share / 2)
            for criterion, breaches in zip(criteria, allowed, strict=True)
        ]
        if sum(misses) <= 1 - POWER:
            return flights
        # A miss probability falls only where its test allows one more breach.
        flights = min(
            criterion.least_flights(breaches + 1)
            for criterion, breaches, miss in zip(criteria, allowed, misses, strict=True)
            if miss > NEGLIGIBLE_MISS_RATIO * max(misses)
        )


def plan_campaign_flights(
    campaign: Campaign, criteria: Sequence[Criterion], episodes: int | None = None
) -> int:
    """`episodes` or else the planned number, without the flights that would be repeats."""
    flights = episodes or planned_flights(criteria)
    return min(flights, count_distinct_flights(campaign) or flights)


def verify_campaign(
    campaign: Campaign,
    episodes: int | None,
    on_progress: Callable[[float], None],
    address: str | None = None,
) -> Verdict:
    """Fly `episodes` flights, or else as many as the requirements call for, and judge them."""
    if not (criteria := criteria_of(campaign.scenario)):
        raise InputError(
            "requirements: this scenario has none to verify; add them to its file, or give "
            "--set requirements.success_rate=0.997"
        )
    validate_navigation_requirements(campaign)
    flights = plan_campaign_flights(campaign, criteria, episodes)
    least = plan_campaign_flights(campaign, criteria, max(c.least_flights() for c in criteria))
    if flights > MAX_EPISODES:
        raise InputError(
            f"requirements: showing them takes {flights:,} flights, and the limit is "
            f"{MAX_EPISODES:,}; estimate so rare a failure with `evaluate --rare`"
        )
    if flights < least:
        raise InputError(
            f"--episodes {flights}: even with no failure, the requirements need {least:,} flights; "
            "leave it out, or raise it"
        )

    for limit in (criterion.limit for criterion in criteria if criterion.limit):
        if is_implied_by_landing(campaign.scenario, limit):
            logging.getLogger("lowgate").warning(
                "requirements.percentiles: every landing keeps this limit on %s, so it tests only "
                "the landing rate; tighten it",
                limit.record,
            )

    def blocks() -> Iterable[Records]:
        for records in fly_blocks(campaign, flights, address):
            yield records
            on_progress((int(records["flight"][-1]) + 1) / flights)

    return judge_records(campaign, criteria, blocks(), flights)


def judge_records(
    campaign: Campaign, criteria: list[Criterion], blocks: Iterable[Records], flights: int
) -> Verdict:
    """The verdict on `flights` records that arrive block by block."""
    tails = [_Tail(criterion, flights) for criterion in criteria]
    starts, exposure = StartCounter(campaign), ExposureCounter(campaign)
    for records in map(starts.drop_repeats, blocks):
        unexposed = exposure.add_records(records)
        for tail in tails:
            tail.add_records(records, unexposed)
    results = [tail.compute_result(starts.is_exhaustive) for tail in tails]
    faults = exposure.get_exposures()
    return Verdict(
        met=all(result.met for result in results) and not any(fault.untested for fault in faults),
        episodes=starts.trial_count,
        seed=campaign.seed,
        requirements=results,
        start_rows=starts.row_count,
        distinct_starts=starts.count_distinct_starts(),
        exhaustive=starts.is_exhaustive,
        faults=faults,
        simulated_software=list(campaign.simulated_software),
        versions=get_versions(),
    )


class _Tail:
    """The worst flights by one criterion, as far as its percentile. No others are kept."""

    def __init__(self, criterion: Criterion, max_flights: int) -> None:
        self._criterion, self._flights, self._breaches = criterion, 0, 0
        self._size = self._count_allowed_by_share(max_flights) + 1
        self._parts: list[np.ndarray] = []

    def add_records(self, records: Records, unexposed: np.ndarray) -> None:
        """An `unexposed` flight, which never met its fault, counts only if it is a breach."""
        excess = np.nan_to_num(self._criterion.excess(records), nan=np.inf, posinf=np.inf)
        self._parts.append(excess := excess[~unexposed | (excess > 0)])
        self._flights += len(excess)
        self._breaches += int((excess > 0).sum())
        if sum(map(len, self._parts)) > 2 * self._size:
            self._parts = [self._get_worst()]

    def _count_allowed_by_share(self, flights: int) -> int:
        return min(math.floor(self._criterion.allowed_share * flights + 1e-9), flights - 1)

    def _get_worst(self) -> np.ndarray:
        return np.sort(np.concatenate(self._parts))[::-1][: self._size].copy()

    def compute_result(self, is_exhaustive: bool) -> Shown:
        """With `is_exhaustive` the flights are the whole population, so no test is needed."""
        share, confidence, limit = self._criterion
        breaches, flights = self._breaches, self._flights
        rank = self._count_allowed_by_share(flights)  # of the percentile; -1 without a flight
        if is_exhaustive:
            allowed, refuted = rank, breaches > max(rank, 0)
        else:
            allowed = self._criterion.allowed_breaches(flights)
            refuted = breaches > 0 and _at_most(breaches - 1, flights, share) > confidence
        counts = breaches, allowed, breaches <= allowed, flights, refuted
        if limit is None:
            required, landings = round(1 - share, 15), flights - breaches
            rate, bound = landings / flights if flights else None, 0.0
            if rate:
                lower = float(betaincinv(landings, breaches + 1, 1 - confidence))
                bound = rate if is_exhaustive else lower
            return Shown(
                "success_rate",
                None,
                "at_least",
                required,
                confidence,
                rate,
                bound,
                bound - required,
                *counts,
            )

        worst, sign = self._get_worst(), 1 if limit.at_least is None else -1
        edge: Any = limit.at_most if sign > 0 else limit.at_least
        typical, bounding = (
            worst[min(index, len(worst) - 1)] if index >= 0 else math.inf
            for index in (rank, allowed)
        )
        estimate, past, margin = (
            float(value) if math.isfinite(value) else None
            for value in (edge + sign * typical, edge + sign * bounding, -bounding)
        )
        relation = "at_most" if sign > 0 else "at_least"
        return Shown(
            limit.record,
            limit.percentile,
            relation,
            edge,
            confidence,
            estimate,
            past,
            margin,
            *counts,
        )
