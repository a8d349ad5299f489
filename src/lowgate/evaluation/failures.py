"""How flights fail, how badly, and from which starts."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from lowgate.evaluation.predictors import Predictor, find_predictors
from lowgate.evaluation.records import Records, has_landed, margin_names, take, touchdown_limits
from lowgate.files.settings import Positive, Settings
from lowgate.scenarios.outcomes import ON_THE_GEAR, Outcome
from lowgate.scenarios.schema import Scenario

CONTACTS = [o.label for o in (Outcome.OUT_OF_FUEL, Outcome.TARGET_HIT, Outcome.GROUND_CRASH)]
LAST_TICK = ("distance", "speed", "tilt_deg", "spin_deg", "final.fuel")


class Survivable(Settings):
    """A failure is survivable if it reaches the ground within all of these."""

    speed: Positive = 3.05  # m/s; the most that Apollo's gear took
    tilt_deg: Positive = 30
    spin_deg: Positive = 30  # a second
    distance: Positive = 100  # m from the target's centre


@dataclass(frozen=True)
class Spread:
    """How a measure is distributed over some flights."""

    least: float
    median: float
    mean: float
    percentile_99: float
    most: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Spread":
        least, median, high, most = np.percentile(values, [0, 50, 99, 100]).tolist()
        return cls(least, median, float(values.mean(dtype=np.float64)), high, most)


@dataclass(frozen=True)
class Failures:
    """All that is known of a campaign's failed flights."""

    count: int
    survivable: int
    catastrophic: int
    limits: dict[str, float]  # that tell those two apart
    last_tick: dict[str, dict[str, Spread]]  # for each kind of failure
    broken_limits: dict[str, int]  # by survivable failures; one may break several
    left_envelope: dict[str, int]  # the flights that each of its limits has ended
    predictors: list[Predictor]  # the strongest first

    @property
    def leading_predictors(self) -> list[Predictor]:
        """Up to three significant ones, without both a value and its own magnitude."""
        found: dict[str, Predictor] = {}
        for each in self.predictors:
            if each.significant:
                found.setdefault(each.name.removesuffix(".magnitude"), each)
        return list(found.values())[:3]


def is_survivable(failures: Records, limits: Survivable) -> np.ndarray:
    """Where a failure reached the ground within all of the limits."""
    within = [failures[name] <= limit for name, limit in limits]
    return np.isin(failures["outcome"], CONTACTS + ON_THE_GEAR) & np.all(within, axis=0)


def touchdown_margins(scenario: Scenario, records: Records) -> dict[str, np.ndarray]:
    """How far within each touchdown limit the last tick was, in the limit's unit."""
    limits = touchdown_limits(scenario)
    if scenario.touchdown and scenario.touchdown.sliding_vertical_speed:
        sliding = np.minimum(records["horizontal_speed"], limits["horizontal_speed"])
        limits["vertical_speed"] = scenario.touchdown.allowed_sink(sliding)
    return {name: limit - records[name] for name, limit in limits.items()}


def broken_limits(scenario: Scenario, records: Records) -> dict[str, np.ndarray]:
    """Where each touchdown limit was broken at the last tick.

    A flight that broke none came within the limits too late, on the very tick of contact.
    """
    broken = {name: margin <= 0 for name, margin in touchdown_margins(scenario, records).items()}
    return broken | {"too_late": ~np.any([*broken.values()], axis=0)}


def analyze_failures(
    scenario: Scenario, records: Records, limits: Survivable, trial_count: int | None = None
) -> Failures:
    """Count, grade and explain the failures. Records after the first `trial_count` are repeats."""
    failed = ~has_landed(records)
    failures = take(records, failed)
    survivable = is_survivable(failures, limits)
    near_misses = broken_limits(
        scenario, take(failures, survivable & np.isin(failures["outcome"], CONTACTS))
    )
    left = take(failures, failures["outcome"] == Outcome.ENVELOPE_EXCEEDED.label)
    return Failures(
        count=int(failed.sum()),
        survivable=int(survivable.sum()),
        catastrophic=int((~survivable).sum()),
        limits=limits.to_data(),
        last_tick={
            kind: {
                name: Spread.of(failures[name][failures["outcome"] == kind]) for name in LAST_TICK
            }
            for kind, _ in Counter(failures["outcome"]).most_common()
        },
        broken_limits={
            name: int(where.sum()) for name, where in near_misses.items() if where.any()
        },
        left_envelope={
            name.removeprefix("margin."): count
            for name in margin_names(scenario)
            if (count := int((left[name] < 0).sum()))
        },
        predictors=find_predictors(
            scenario, take(records, slice(trial_count)), failed[:trial_count]
        ),
    )


def analyze_margins(scenario: Scenario, records: Records) -> dict[str, Spread]:
    """Each flight's least margin to each limit of the envelope, by key and in its unit."""
    names = margin_names(scenario)
    return {name.removeprefix("margin."): Spread.of(records[name]) for name in names}


def analyze_landings(scenario: Scenario, records: Records) -> dict[str, Spread]:
    """Each measure of the landings, with every actuator's duty cycle and switchings."""
    landed = has_landed(records)
    names = [*touchdown_limits(scenario), "speed", "impact_speed", "seconds", "fuel_used"]
    names += [n for n in records if n.startswith(("duty.", "switchings.", "rest.", "site_"))]
    return {name: Spread.of(records[name][landed]) for name in names if landed.any()}
