"""The flight time that costs the least fuel."""

import math

from scipy.optimize import minimize_scalar

from lowgate.optimal.problem import REACHES_GOAL, Plan, Situation
from lowgate.optimal.program import Program

REACH = math.log(1.4)  # of one search, either way from its guess
MOST_SEARCHES = 12
FAILED = 1e6  # the cost of a trial that the solver gave up on
SETTLED = 0.03  # the change in log mass that ends relinearising; the error is half its square
MOST_RELINEARIZATIONS = 10


def best_plan(
    program: Program,
    now: Situation,
    guess: Plan | float,
    longest: float,
    tolerance: float = 0.004,
) -> Plan | None:
    """`guess` is a like plan, or a time in s. `tolerance` is on the time's logarithm.

    None means that the solver has failed. A `shortfall` means that no plan reaches the goal.
    """
    seconds = guess.seconds if isinstance(guess, Plan) else guess
    reference = guess if isinstance(guess, Plan) else None
    tried: list[Plan] = []

    def cheapest() -> Plan | None:
        return min(tried, key=lambda plan: plan.cost, default=None)

    def cost(log_seconds: float) -> float:
        plan = _settle(program, now, math.exp(log_seconds), cheapest() or reference)
        tried.extend([plan] if plan else [])
        return plan.cost if plan else FAILED

    longest = min(longest, program.endurance(now.craft))
    ceiling, centre = math.log(longest), math.log(min(seconds, longest))
    for _ in range(MOST_SEARCHES):
        bounds = (centre - REACH, min(centre + REACH, ceiling))
        found = minimize_scalar(cost, bounds=bounds, options={"xatol": tolerance}).x
        if abs(found - centre) < max(REACH - 3 * tolerance, REACH / 2):
            break
        centre = found
    # At a fixed thrust the optimum is the shortest time that will do, and may be missed narrowly.
    return min(tried, key=lambda plan: (plan.shortfall >= REACHES_GOAL, plan.cost), default=None)


def _settle(
    program: Program, now: Situation, seconds: float, reference: Plan | None
) -> Plan | None:
    """Linearise anew about each solution, until it no longer moves."""
    for _ in range(MOST_RELINEARIZATIONS):
        plan = program.solve(now, seconds, reference)
        if plan is None:
            break
        moved = abs(plan.log_mass - (reference.log_mass if reference else 0)).max()
        if now.body:
            swerved = abs(plan.velocity - (reference.velocity if reference else 0)).max()
            moved = max(moved, 3 * swerved / math.sqrt(now.gravity * now.body.radius))
        if moved < SETTLED:
            break
        reference = plan
    return plan
