"""The least fuel with which any pilot could land from each start of a campaign."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from lowgate import progress
from lowgate.errors import InputError
from lowgate.optimal.problem import REACHES_GOAL, Goal, Rules, Situation
from lowgate.physics.actuators import TICK
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.models import force_model_names
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.starts import evaluation_starts
from lowgate.seeds import check_seed

INTERVALS = 30
DISCRETIZATION_ERROR = 0.005  # the share by which a finer plan may need less fuel
MAX_STARTS = 100_000


@dataclass(frozen=True)
class Bound:
    """The result of `bound`. All its fields but `fuel` are the JSON keys."""

    episodes: int
    fuel_used_mean: float | None  # kg, over the solved starts; None if there is none
    flight_time_mean: float | None  # s
    statuses: dict[str, int]  # how many are `solved`, `infeasible` and a `solver_failure`
    discretization_error: float
    seed: int
    fuel: np.ndarray = field(repr=False, compare=False)  # kg for each start; NaN if not solved

    def to_data(self) -> dict[str, Any]:
        """The JSON of `bound`."""
        return {key.name: getattr(self, key.name) for key in fields(self) if key.repr}


def fuel_bound(
    scenario: Scenario, episodes: int, seed: int, rules: Rules, intervals: int = INTERVALS
) -> Bound:
    """A start is infeasible if no flight time lands it on one tank, less the reserve."""
    _check(scenario, episodes, seed, rules)
    # From shares of the full thrust to shares of the most that the engine may give.
    most = _most_throttle(scenario)
    rules = rules._replace(throttle=(rules.throttle[0] / most, min(rules.throttle[1] / most, 1)))
    # Here, since cvxpy takes a second to import.
    from lowgate.optimal.program import Program
    from lowgate.optimal.search import best_plan

    typical = Situation.at_start(scenario, scenario.start.middle)
    program = Program(Goal.touchdown(scenario), rules.within_envelope(scenario), typical, intervals)
    longest, guess = scenario.limits.ticks * TICK, typical.rough_seconds
    first = best_plan(program, typical, guess, longest)

    _, values, draws, _ = evaluation_starts(scenario, seed, range(episodes))
    statuses = dict.fromkeys(("solved", "infeasible", "solver_failure"), 0)
    fuel, seconds = np.full((2, episodes), np.nan)
    for number in range(episodes):
        progress.count("bounds")
        flown = disperse(scenario, draws[:, number].tolist())
        now = Situation.at_start(flown, values[:, number])
        if (plan := best_plan(program, now, first or guess, longest)) is None:
            statuses["solver_failure"] += 1
            continue
        burnt = -now.craft.mass * math.expm1(plan.log_mass[-1])
        solved = plan.shortfall < REACHES_GOAL and burnt <= flown.vehicle.fuel - flown.fuel_reserve
        statuses["solved" if solved else "infeasible"] += 1
        if solved:
            fuel[number], seconds[number] = burnt, plan.seconds
    means = [float(np.nanmean(row)) if statuses["solved"] else None for row in (fuel, seconds)]
    return Bound(episodes, means[0], means[1], statuses, DISCRETIZATION_ERROR, seed, fuel)


def _most_throttle(scenario: Scenario) -> float:
    return scenario.vehicle.engine.settings[1] * capabilities(scenario).peak_effort


def _check(scenario: Scenario, episodes: int, seed: int, rules: Rules) -> None:
    check_seed(seed)
    if not capabilities(scenario).flow:
        raise InputError(
            "this scenario's main engine burns no fuel, so there is nothing to bound; "
            "choose 3dof-v3 or 6dof, or set vehicle.main_engine.fuel_rate"
        )
    if forces := force_model_names(scenario):
        raise InputError(
            f"models.{forces[0]}: the bound knows no force but thrust and gravity; "
            f"leave it out with --set models.{forces[0]}=null"
        )
    if rules.throttle[0] > (most := _most_throttle(scenario)):
        raise InputError(f"throttle: its least is over the engine's most, {most:g}; lower it")
    if not 1 <= episodes <= MAX_STARTS:
        raise InputError(f"the bound takes from 1 to {MAX_STARTS:,} starts, not {episodes}")
    if not (0 <= rules.throttle[0] <= rules.throttle[1] <= 1 and rules.throttle[1]):
        raise InputError(f"throttle: give (least, most) within 0 to 1, not {rules.throttle}")
    if not 0 <= (rules.glide_slope_deg or 0) < 90:
        raise InputError(f"glide_slope_deg must be from 0 to under 90, not {rules.glide_slope_deg}")
