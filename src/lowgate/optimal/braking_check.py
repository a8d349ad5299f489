"""Whether the braking law reaches high gate with the worst draws, and the remedy if it does not."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from lowgate.control.braking import Braking, BrakingSettings
from lowgate.control.braking_plan import ERROR_TOLERANCE, plan_braking, simulate_candidates
from lowgate.control.braking_prediction import (
    BrakingCase,
    HandOver,
    list_worst_cases,
    predict_hand_over,
)
from lowgate.optimal.finding import BRAKING, Finding
from lowgate.physics.actuators import TICK
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.dispersions import scaled_keys
from lowgate.scenarios.schema import Scenario

MAX_ERROR = 4.0  # of `HandOver.compute_error`; beyond it, the approach cannot recover
# Multiples of the start's range that are tried as a remedy, the smallest changes first.
RANGE_FACTORS = sorted(1.025 ** np.arange(-24, 33), key=lambda factor: abs(math.log(factor)))
ADVICE_MARGIN = 0.015  # of the range, kept from the edge of the starts that work
# The approach's least duration, over the gate's range at the gate's speed. An even braking takes 2.
MIN_APPROACH_TIME_FACTOR = 1.5


def check_braking(scenario: Scenario, law: Braking) -> Iterator[Finding]:
    """Yield the finding on the hand-over, then any lack of propellant or time after it."""
    cases = list_worst_cases(scenario)
    hand_over, gate = predict_hand_over(law, cases), law.gate
    errors = hand_over.compute_error(gate)
    if errors.max() > ERROR_TOLERANCE:
        index = int(errors.argmax())
        text = (
            f"{_describe_draw(cases[index])}its law {_describe_miss(law, hand_over, index)}; "
            f"{_find_remedy(scenario, law, cases, overshoots=hand_over.x[index] > -gate.range)}"
        )
        hopeless = bool(errors.max() > MAX_ERROR)
        yield Finding(BRAKING, hopeless, text, marginal=not hopeless)
        if hopeless:
            return
    else:
        text = (
            f"with the worst draws, its law hands over within "
            f"{np.abs(hand_over.x + gate.range).max():.0f} m of high gate"
        )
        if capabilities(scenario).flow:
            text += f", with at least {max(hand_over.fuel.min(), 0):.4g} kg left"
        yield Finding(BRAKING, False, text)

    approach_time = MIN_APPROACH_TIME_FACTOR * gate.range / gate.speed
    delta_v = math.hypot(gate.speed, gate.sink + scenario.gravity * approach_time)
    deficits = [
        _compute_propellant(case.draw.scenario, delta_v) - fuel
        for case, fuel in zip(cases, hand_over.fuel, strict=True)
    ]
    if capabilities(scenario).flow and max(deficits) > 0:
        text = (
            f"{_describe_draw(cases[np.argmax(deficits)])}the braking law and the approach take at "
            f"least {max(deficits):.3g} kg more than the tank less its reserve; raise vehicle.fuel "
            "or the engine's specific impulse"
        )
        yield Finding("delta-v", True, text)
    if (duration := hand_over.time.max() + approach_time) > scenario.limits.ticks * TICK:
        text = (
            f"the braking law and the approach take at least {duration:.0f} s, and the limit is "
            f"{scenario.limits.ticks * TICK:g} s; raise it"
        )
        yield Finding("limits.ticks", True, text)


def _compute_propellant(scenario: Scenario, delta_v: float) -> float:
    """Return the load in kg that gives `delta_v` in m/s and leaves the reserve."""
    model, final_mass = capabilities(scenario), scenario.vehicle.dry_mass + scenario.fuel_reserve
    exponent = min(delta_v * model.flow / model.thrust, 10)
    return float(scenario.fuel_reserve + final_mass * math.expm1(exponent))


def _describe_draw(case: BrakingCase) -> str:
    return f"with the worst draws ({case.draw.describe_values()}), " if case.draw.keys else ""


def _describe_miss(law: Braking, hand_over: HandOver, index: int) -> str:
    x, height, descent_rate, *_ = (float(column[index]) for column in hand_over)
    if height <= 0:
        return f"hits the ground at x = {x:.0f} m, before it has slowed to high gate's speed"
    gate, offset = law.gate, x + law.gate.range
    return (
        f"hands over {abs(offset):.0f} m {'past' if offset > 0 else 'short of'} high gate, at a "
        f"height of {height:.0f} m for {gate.height:.0f}, and a descent rate of "
        f"{descent_rate:.0f} m/s for {gate.sink:.0f}"
    )


def _find_remedy(
    scenario: Scenario, law: Braking, cases: Sequence[BrakingCase], overshoots: bool
) -> str:
    """Name the nearest start from which a law that is planned for `scenario` reaches the gate."""
    middle = float(scenario.start.middle[0])

    def compute_least_errors(factors: Sequence[float]) -> list[float]:
        moved = [
            case._replace(start=(case.start[0] + (factor - 1) * middle, *case.start[1:]))
            for factor in factors
            for case in cases
        ]
        errors = simulate_candidates(scenario, moved).hand_over.compute_error(law.gate)
        return list(errors.reshape(len(errors), len(factors), -1).max(2).min(0))

    errors: list[float] = []
    for factors in np.array_split(RANGE_FACTORS, 6):
        errors += compute_least_errors(factors.tolist())
        if min(errors) <= ERROR_TOLERANCE:
            break
    remedy = f"raise {scaled_keys(scenario)['thrust']}"
    if min(errors) > MAX_ERROR:
        if not overshoots and capabilities(scenario).least_effort:
            remedy = f"lower the least of vehicle.main_engine.throttle, or {remedy}"
        return f"no other start.position.x helps; {remedy}, or change start.position.y"
    # Wide dispersions leave an error that no start removes: the law assumes the nominal thrust.
    tolerance = max(ERROR_TOLERANCE, 1.2 * min(errors) * (min(errors) > ERROR_TOLERANCE))
    factor = RANGE_FACTORS[int(np.argmax(np.less_equal(errors, tolerance)))]
    if factor == 1:
        if law.settings != (plan_braking(scenario) or BrakingSettings()):
            return "those settings of `braking` do not suit this scenario; train anew without them"
        return "narrow the dispersions of the thrust and the mass, or change start.position.y"
    x = float(f"{middle * (factor + math.copysign(ADVICE_MARGIN, factor - 1)):.3g}")
    if factor < 1:
        return f"the start is too far; move start.position.x to about {x:.0f}"
    return f"the start is too near; move start.position.x to about {x:.0f}, or {remedy}"
