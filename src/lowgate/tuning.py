"""Fitting a classical law's gains to a scenario: the least fuel at which it still lands 99%.

CMA-ES searches the logarithms of the gains, from the neutral ones. All candidates of a generation
fly side by side. The budget is counted in ticks and not in seconds, so that a seed gives the same
gains on a slower machine.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jax
import numpy as np

from lowgate.control.braking import get_approach
from lowgate.control.braking_plan import plan_braking
from lowgate.control.reference import descent_cost
from lowgate.devices import in_threads
from lowgate.evaluation.campaign import Campaign, Flights
from lowgate.evaluation.records import Records, fly_starts, has_landed, records_of, touchdown_limits
from lowgate.evaluation.scoring import Evaluation, percent, rounded, summarize
from lowgate.guidance.catalog import classical_pilot
from lowgate.guidance.gains import Gains, used_gains
from lowgate.guidance.pilot import law_period
from lowgate.physics.actuators import TICK
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.start import START_VALUES
from lowgate.scenarios.starts import Starts, evaluation_starts, middle_start, resample_starts
from lowgate.seeds import Stream

CANDIDATES, FLIGHTS = 32, 32  # of a generation, and of each candidate
SEARCH_TICKS, MOST_GENERATIONS = 6e8, 250
FIRST_STEP, WIDEST_STEP = 0.25, 2.5  # in the logarithm of a gain
FAILURE_COST = 2.0  # typical descents
FINALISTS, FINAL_FLIGHTS = 4, 4096
ENOUGH = 0.994  # of the final flights, so that the true rate is most likely over 99%
FIRST_NUMBER = 2**31  # of its flights; no campaign counts so far
PLANNING = 4  # times as long as another law, that G-FOLD takes to fly


@dataclass(frozen=True)
class TuningResult:
    """The result of `tune`. Both scores are on starts that neither search nor choice has used."""

    file: Path
    evaluation: Evaluation
    neutral: Evaluation  # of the gains that it started from


def tune_gains(
    scenario: Scenario, law: str, seed: int, on_progress: Callable[[float], None]
) -> tuple[Gains, Evaluation, Evaluation]:
    """The best gains that were scored, their score, and that of the neutral ones."""
    first, approach = Gains.neutral(scenario), get_approach(scenario, plan_braking(scenario))
    if law == "g-fold":  # its search is shorter, so it begins where a quicker law's has ended
        start = _searched(approach, "zem-zev", first, seed, lambda done: on_progress(done / 2))
        best = _searched(approach, law, start, seed, lambda done: on_progress((1 + done) / 2))
    else:
        best = _searched(approach, law, first, seed, on_progress)
    tuned, neutral = (_score(scenario, law, gains, seed, 2) for gains in (best, first))
    return best, tuned, neutral


def gains_file(scenario: Scenario, law: str, gains: Gains, score: Evaluation, name: str) -> bytes:
    """The content of the file that `--pilot` takes."""
    assert score.success_rate is not None
    fuel = f" on {rounded(score.fuel_used_mean)} kg" if score.fuel_used_mean else ""
    heading = (
        f"# Tuned for {name!a}, where it landed {percent(score.success_rate, score.episodes)} of "
        f"{score.episodes:,} fresh flights{fuel}.\n"
    )
    lines = [f"  {key}: {getattr(gains, key):g}\n" for key in used_gains(law, scenario)]
    return "".join([heading, f"law: {law}\ngains:\n", *lines]).encode()


def _searched(
    scenario: Scenario, law: str, start: Gains, seed: int, on_progress: Callable[[float], None]
) -> Gains:
    means = list(_search(scenario, law, start, seed, on_progress))
    late = np.unique(np.linspace(len(means) // 3, len(means) - 1, FINALISTS).astype(int))
    return _best_of(scenario, law, [Gains.neutral(scenario), *(means[n] for n in late)], seed)


def _search(
    scenario: Scenario, law: str, start: Gains, seed: int, on_progress: Callable[[float], None]
) -> Iterator[Gains]:
    """The mean of each generation, rounded as its file will hold it."""
    from cmaes import CMA  # here, since it would slow the start of every command

    names, rng = used_gains(law, scenario), np.random.default_rng([seed, Stream.SEARCH])
    first = np.array([getattr(start, name) for name in names])
    budget = SEARCH_TICKS / (PLANNING if law == "g-fold" else 1)
    bounds = np.tile([-WIDEST_STEP, WIDEST_STEP], (len(names), 1))
    strategy = CMA(0 * first, FIRST_STEP, bounds, seed=seed, population_size=CANDIDATES)
    patience, spent = math.inf, 0
    while (done := max(spent / budget, strategy.generation / MOST_GENERATIONS)) < 1:
        on_progress(done)
        tried = np.array([strategy.ask() for _ in range(CANDIDATES)])
        starts = _hard_starts(scenario, seed, rng)
        fly = partial(_fly_together, scenario, law, names, starts, patience)
        flown = in_threads(fly, np.split(first * np.exp(tried), 2), 2)
        costs, landed, seconds = (
            np.concatenate([measure(records) for records in flown]).reshape(CANDIDATES, FLIGHTS)
            for measure in (partial(_costs, scenario), has_landed, lambda each: each["seconds"])
        )
        strategy.tell(list(zip(tried, costs.mean(1), strict=True)))
        # A command takes about as long as five ticks.
        spent += CANDIDATES * FLIGHTS * seconds.max() / TICK * (0.5 + 2.5 / law_period(scenario))
        # Once the best candidate lands, a flight that takes far longer is not worth waiting for.
        best = costs.mean(1).argmin()
        patience = 1.3 * seconds[best].max() / TICK if landed[best].mean() > 0.5 else math.inf
        values = (float(f"{value:.3g}") for value in first * np.exp(strategy.mean))
        yield Gains(**dict(zip(names, values, strict=True)))


def _hard_starts(scenario: Scenario, seed: int, rng: np.random.Generator) -> Starts:
    """They favour the ends of their ranges, where a law fails first."""
    numbers = FIRST_NUMBER + rng.integers(3 * FINAL_FLIGHTS, 2**30, FLIGHTS)
    fractions = rng.beta(0.7, 0.7, (START_VALUES, FLIGHTS))
    starts = evaluation_starts(scenario, seed, numbers)
    return resample_starts(scenario, starts, fractions, likely=True)


def _fly_together(
    scenario: Scenario,
    law: str,
    names: list[str],
    starts: Starts,
    patience: float,
    candidates: np.ndarray,
) -> Records:
    """Each candidate from every start, for at most `patience` ticks."""
    rows = candidates.T.repeat(FLIGHTS, 1).astype(np.float32)
    gains = Gains().model_copy(update=dict(zip(names, rows, strict=True)))
    campaign = Campaign(
        scenario, classical_pilot(law, scenario, gains), 0, devices=(), lanes=len(rows.T)
    )
    starts = starts.take(np.arange(campaign.width) % FLIGHTS)
    for segment in campaign.segments(starts):
        if np.max(np.asarray(segment.lanes.loop.flight.ticks)) > patience:
            break
    last = jax.device_get((segment.lanes.loop.flight, segment.lanes.tally))
    return records_of(scenario, Flights(starts, *last))


def _costs(scenario: Scenario, records: Records) -> np.ndarray:
    """In typical descents. Grading near misses and narrow landings gives the search a slope."""
    spent = records["fuel_used" if capabilities(scenario).flow else "seconds"]
    spent = spent / float(descent_cost(scenario, middle_start(scenario)))
    shares = [records[name] / limit for name, limit in touchdown_limits(scenario).items()]
    wreck = 0.1 * sum(np.log(np.maximum(share, 1)) for share in shares)
    # Without legs, a flight ends on meeting its last limit, and so always narrowly.
    narrow = [5 * share - 4 for share in shares] if scenario.vehicle.legs else []
    if scenario.envelope:
        narrow += [1 - 2 * records[f"margin.{key}"] for key in scenario.envelope.limited]
    risk = 0.1 * sum(np.clip(each, 0, 1) ** 2 for each in narrow)
    return np.where(has_landed(records), spent + risk, np.maximum(spent, 1) + FAILURE_COST + wreck)


def _best_of(scenario: Scenario, law: str, finalists: list[Gains], seed: int) -> Gains:
    """The thriftiest that lands often enough, or else the one that lands most often."""

    def merit(gains: Gains) -> tuple[float, float]:
        score = _score(scenario, law, gains, seed, 1)
        spent = score.fuel_used_mean or score.flight_time_mean or 0
        return min(score.success_rate or 0, ENOUGH), -spent

    return max(finalists, key=merit)


def _score(scenario: Scenario, law: str, gains: Gains, seed: int, block: int) -> Evaluation:
    """On one of the blocks of starts that the search leaves alone."""
    campaign = Campaign(scenario, classical_pilot(law, scenario, gains), seed)
    numbers = FIRST_NUMBER + block * FINAL_FLIGHTS + np.arange(FINAL_FLIGHTS)
    return summarize(campaign, [fly_starts(campaign, campaign.starts(numbers))])
