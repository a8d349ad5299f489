"""The rate of failures too rare for plain Monte Carlo, over starts, dispersions and noise."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from lowgate.errors import InputError
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.cases import FailingFlight, failing_flights
from lowgate.evaluation.failures import touchdown_margins
from lowgate.evaluation.randomness import count_start_rows, has_finite_flights
from lowgate.evaluation.rare.estimate import ENUMERATION, MIN_TRIALS, Estimate, estimate_failures
from lowgate.evaluation.rare.trials import DiscreteInput, System, Trials
from lowgate.evaluation.records import (
    FAR_CLEARANCES,
    MAX_RECORDS,
    Records,
    fly_starts,
    has_landed,
    inputs_of,
    join,
    margin_names,
    take,
)
from lowgate.evaluation.sensitivity import BINS, Shares, extract_independent_inputs, failure_shares
from lowgate.physics.actuators import TICK
from lowgate.scenarios.dispersions import draw_names, draws_at
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import PIECEWISE_SEED_ROWS, SEED_ROWS, is_noisy
from lowgate.scenarios.start import START_VALUES
from lowgate.scenarios.starts import Starts, apply_vehicle_columns, start_values
from lowgate.seeds import Stream

FLIGHTS = 100_000  # by default
RESAMPLED = 20_000  # failures, among which each input's distribution is taken
EXAMPLES = 5


@dataclass(frozen=True)
class RareEstimate:
    """The result of `evaluate --rare`. Its fields are the JSON keys."""

    episodes: int  # all the flights that were spent
    failure_rate: float
    failure_interval: tuple[float, float]  # 95%; a single value after an enumeration
    method: str  # that gave the estimate
    plain_episodes: int  # the unguided flights, which give the upper end of `failure_interval`
    plain_interval: tuple[float, float]
    guided_interval: tuple[float, float] | None  # omits any failure that no margin warns of
    outcomes: dict[str, float]  # each kind's share of the failures
    drivers: Shares  # each input's share in them
    examples: list[FailingFlight]  # typical failures
    seed: int
    start_rows: int | None  # of start.file, the only starts that the rate covers
    simulated_software: list[str]  # flight software that the simulator supplied, not the pilot

    def to_data(self) -> dict[str, Any]:
        return asdict(self)


def estimate_rare_failures(
    campaign: Campaign, episodes: int, on_progress: Callable[[float], None] = lambda _: None
) -> RareEstimate:
    """From at most `episodes` flights."""
    if not MIN_TRIALS <= episodes <= MAX_RECORDS:
        raise InputError(
            f"--rare takes from {MIN_TRIALS:,} to {MAX_RECORDS:,} episodes, not {episodes:,}"
        )
    scenario, start_rows = campaign.scenario, count_start_rows(campaign.scenario)
    rng = np.random.default_rng([campaign.seed, Stream.RARE])
    results: list[Records] = []  # in the order of `Trials.trial_id`

    def fly_trials(normal: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        records = fly_starts(campaign, _create_starts(scenario, normal, labels))
        results.append({name: records[name] for name in ("outcome", "speed")})
        on_progress(system.spent / episodes)
        return np.array(_margins(scenario, records), float), ~has_landed(records)

    system = System(
        fly_trials,
        START_VALUES + len(draw_names(scenario)),
        1 + (PIECEWISE_SEED_ROWS if is_noisy(scenario) else SEED_ROWS),
        discrete_inputs=[*_find_discrete_inputs(scenario)],
        table_size=start_rows or 1,
        is_finite=has_finite_flights(campaign),
    )
    estimate = estimate_failures(system, episodes, rng)
    weighted, all_results = estimate.failures, join(results)
    outcomes = all_results["outcome"][weighted.failures.trial_id]
    outcome_shares = {
        str(kind): float(weighted.weights[outcomes == kind].sum() / weighted.rate)
        for kind in sorted(set(outcomes))
    }
    failures = weighted.resampled(RESAMPLED, rng)
    starts = _create_starts(scenario, failures.normal, failures.labels)
    records = inputs_of(scenario, starts) | take(all_results, failures.trial_id)
    return RareEstimate(
        episodes=system.spent,
        failure_rate=min(weighted.rate, 1.0),
        failure_interval=estimate.interval,
        method=estimate.method,
        plain_episodes=len(estimate.plain.indices),
        plain_interval=estimate.plain_interval,
        guided_interval=estimate.guided_interval,
        outcomes=dict(sorted(outcome_shares.items(), key=lambda item: -item[1])),
        drivers=_compute_drivers(scenario, estimate, failures),
        examples=failing_flights(scenario, starts, records, _one_of_each(records)),
        seed=campaign.seed,
        start_rows=start_rows,
        simulated_software=list(campaign.simulated_software),
    )


def _find_discrete_inputs(scenario: Scenario) -> Iterator[DiscreteInput]:
    """Each fault's mode and unit, and each dispersion with a `one_of`."""
    rows = {name: row for row, name in enumerate(draw_names(scenario), START_VALUES)}
    for index, fault in enumerate(scenario.faults):
        modes = None
        if len(fault.one_of) > 1:
            odds = [mode.odds for mode in fault.one_of]
            yield (modes := DiscreteInput.from_odds(rows[f"faults.{index}.mode"], odds))
        for choice, mode in enumerate(fault.one_of):
            if mode.part and mode.chosen_unit == "any" and scenario.units[mode.part] > 1:
                odds = [1] * scenario.units[mode.part]
                units = DiscreteInput.from_odds(rows[f"faults.{index}.unit"], odds)
                yield units._replace(condition=modes and (modes, choice))
    for dispersion in scenario.dispersions:
        if dispersion.one_of:
            yield DiscreteInput.from_odds(rows[dispersion.name], [1] * len(dispersion.one_of))


def _compute_drivers(scenario: Scenario, estimate: Estimate, failures: Trials) -> Shares:
    population, failing = (
        extract_independent_inputs(
            scenario, inputs_of(scenario, _create_starts(scenario, trials.normal, trials.labels))
        )
        for trials in (estimate.plain.trials, failures)
    )
    effective_count = estimate.failures.independent
    if (
        effective_count
        and estimate.method == ENUMERATION
        and (count_start_rows(scenario) or 1) <= BINS
    ):
        effective_count = RESAMPLED / 10  # every input is discrete, so only resampling adds error
    return failure_shares(population, failing, effective_count, estimate.plain.weights)


def _one_of_each(records: Records) -> list[int]:
    """Some rows of different flights, the first of which show each kind of failure."""
    kinds, flights = (
        np.sort(np.unique(records[name], return_index=True)[1]).tolist()
        for name in ("outcome", "speed")
    )
    return list(dict.fromkeys([*kinds, *flights]))[:EXAMPLES]


def _create_starts(scenario: Scenario, normal: np.ndarray, labels: np.ndarray) -> Starts:
    """In float64 up to the end, since float32 holds no uniform number beyond 5.3σ."""
    fractions, uniform = np.split(ndtr(normal), [START_VALUES])
    if scenario.start.file:
        fractions[0] = labels[0]
    draws = apply_vehicle_columns(scenario, fractions, draws_at(scenario, uniform))
    parts = start_values(scenario.start, fractions), draws
    seeds = np.floor(labels[1:] * 2**24) / 2**24
    return Starts(
        np.zeros(len(labels.T), np.uint32),
        *(np.array(each, np.float32) for each in (*parts, seeds)),
    )


def _margins(scenario: Scenario, records: Records) -> list[np.ndarray]:
    """How far each flight stayed from each way of failing."""
    limits, vehicle = scenario.limits, scenario.vehicle
    found = [*touchdown_margins(scenario, records).values()]
    found += [records[name] for name in ("clearance", *FAR_CLEARANCES, *margin_names(scenario))]
    found.append(limits.ticks * TICK - records["seconds"])
    if vehicle.fuel and not scenario.fuel_reserve:
        found.append(records["final.fuel"])
    if vehicle.turns:
        found.append(limits.spin_deg - records["peak_spin_deg"])
    if gear := vehicle.gear:
        found += [gear.stroke - records["rest.stroke"], records["rest.clearance"]]
        found.append(gear.resting_tilt_deg - records["rest.tilt_deg"])
    if limits.box:
        found.append(records["box_margin"])
    if scenario.touchdown and not vehicle.legs:  # it must meet the limits before it touches
        found.append(records["final_clearance"])
    return found
