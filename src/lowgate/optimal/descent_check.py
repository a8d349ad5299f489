"""Whether a point mass with one draw's thrust and propellant could land."""

import math
from collections.abc import Iterator

import numpy as np

from lowgate.files.overrides import replaced, value_at_key
from lowgate.optimal.bound import INTERVALS
from lowgate.optimal.finding import Finding
from lowgate.optimal.problem import REACHES_GOAL, Goal, Plan, Rules, Situation
from lowgate.physics.actuators import TICK
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.dispersions import scaled_keys
from lowgate.scenarios.phases import high_gate
from lowgate.scenarios.schema import Scenario

# Thrust over weight at the start. Under these, gravity losses are large; and the margin is small.
LOW_THRUST_RATIO, MARGINAL_THRUST_RATIO = 1.5, 1.25
MARGINAL_FUEL_FRACTION = 0.9  # of the usable propellant, that the best descent takes
TRIAL_FACTOR = 1.25  # on the thrust and on the propellant, to compare them as remedies
_FUEL_REMEDY = "; raise vehicle.fuel or the engine's specific impulse"


def _coasted(now: Situation, seconds: float) -> Situation:
    fall = np.array([0, now.gravity * seconds, 0])
    position = now.position + (now.velocity - fall / 2) * seconds
    return now._replace(position=position, velocity=now.velocity - fall)


def lands_in_free_fall(scenario: Scenario) -> bool:
    """Whether it meets the touchdown limits in free fall."""
    middle, goal, limits = scenario.start.middle, Goal.touchdown(scenario), scenario.touchdown
    safe = capabilities(scenario).limits
    now, engine = Situation.at_start(scenario, middle), scenario.vehicle.engine
    top = goal.heights[0] if scenario.vehicle.legs or not limits else goal.heights[1]
    drop, sink = max(now.position[1] - top, 0), -now.velocity[1]
    impact = math.sqrt(sink**2 + 2 * now.gravity * drop)
    seconds = 2 * drop / (sink + impact) if sink + impact > 0 else math.inf if drop else 0
    if not engine.can_stop or seconds > scenario.limits.ticks * TICK:
        return False
    end, angles = _coasted(now, seconds), middle[6:9] + middle[9:] * seconds
    return math.hypot(*end.position[::2]) < goal.radius and (
        limits is None
        or (
            (drift := math.hypot(*end.velocity[::2])) < safe.horizontal_speed
            and impact < (limits.allowed_sink(drift) or safe.safe_sink)
            and max(abs(angles[::2])) <= limits.tilt_deg
            and max(abs(middle[9:])) <= safe.angular_velocity_deg
        )
    )


def _best_descent(
    scenario: Scenario, now: Situation, longest: float, enveloped: bool = False
) -> Plan | None:
    # Here, since cvxpy takes a second to import.
    from lowgate.optimal.program import Program
    from lowgate.optimal.search import best_plan

    rules = Rules().within_envelope(scenario) if enveloped else Rules()
    program = Program(Goal.touchdown(scenario), rules, now, INTERVALS)
    return best_plan(program, now, now.rough_seconds, max(longest, TICK), tolerance=0.02)


def _misses(plan: Plan | None) -> bool:
    return plan is not None and plan.shortfall >= REACHES_GOAL


def check_descent(scenario: Scenario) -> tuple[list[Finding], float]:
    """The findings on thrust and delta-v, and the best descent's time in s, or else 0."""
    vehicle, performance = scenario.vehicle, capabilities(scenario)
    wet, dry = (
        performance.acceleration(f) / max(performance.gravity, 1e-9) for f in (vehicle.fuel, 0)
    )
    ratios = f"{wet:.3g} times the weight at the start, and {dry:.3g} when dry"
    now, seconds = Situation.at_start(scenario, scenario.start.middle), scenario.limits.ticks * TICK
    plan = _best_descent(scenario, now, seconds)
    if plan is None and (dry > 1 or not scenario.touchdown):
        text = f"{ratios}; the solver failed, so no descent is checked"
        return [Finding("thrust", False, text)], 0
    more = f"raise {scaled_keys(scenario)['thrust']}"
    if plan is None or _misses(plan):
        late = (
            f", or limits.ticks, now {seconds:g} s" if plan and plan.seconds > 0.9 * seconds else ""
        )
        problem = f"which cannot reach the target and stop; ease the start, or {more}{late}"
        if dry <= 1:
            problem = f"so it can never hover; {more}"
        return [Finding("thrust", True, f"{ratios}, {problem}")], 0
    marginal = bool(wet < MARGINAL_THRUST_RATIO and not high_gate(scenario))
    text = ratios + f", which leaves little to stop with; {more}" * marginal
    findings = [Finding("thrust", False, text, marginal), *_engine_faults(scenario, now)]
    if Rules().within_envelope(scenario) != Rules():
        plan = _best_descent(scenario, now, seconds, enveloped=True) or plan
        if _misses(plan):
            text = "no descent keeps its tilt and glide slope; widen them, or ease the start"
            return [*findings, Finding("envelope", True, text)], 0
    if performance.flow:
        delta_v = _delta_v(scenario, now, plan)
        if delta_v.hopeless and wet < LOW_THRUST_RATIO and _is_thrust_limited(scenario):
            text = f"{ratios}, so even the best descent cannot stop on the target; {more}"
            findings[0] = Finding("thrust", True, text)
        elif delta_v.hopeless or not marginal:
            findings.append(delta_v)
        else:  # the thrust's finding names the cause of a small margin
            findings.append(Finding("delta-v", False, delta_v.text.removesuffix(_FUEL_REMEDY)))
    return findings, plan.seconds


def _is_thrust_limited(scenario: Scenario) -> bool:
    """Return whether more thrust would make up a lack of delta-v better than more propellant."""

    def compute_fuel_fraction(key: str) -> float:
        trial = replaced(scenario, key, TRIAL_FACTOR * value_at_key(scenario, key))
        now = Situation.at_start(trial, trial.start.middle)
        plan = _best_descent(trial, now, trial.limits.ticks * TICK)
        if plan is None or _misses(plan):
            return math.inf
        usable = max(trial.vehicle.fuel - trial.fuel_reserve, 1e-9)
        return float(-math.expm1(plan.log_mass[-1]) * now.craft.mass / usable)

    return compute_fuel_fraction(scaled_keys(scenario)["thrust"]) < compute_fuel_fraction(
        "vehicle.fuel"
    )


def _delta_v(scenario: Scenario, now: Situation, plan: Plan) -> Finding:
    vehicle, performance = scenario.vehicle, capabilities(scenario)
    exhaust = performance.thrust / performance.flow
    available = exhaust * math.log1p(vehicle.fuel / vehicle.dry_mass)
    fuel = -math.expm1(plan.log_mass[-1]) * now.craft.mass
    text = (
        f"{available:.0f} m/s from {vehicle.fuel:g} kg; the best descent takes "
        f"{abs(exhaust * plan.log_mass[-1]):.0f} m/s, {fuel:.4g} kg and {plan.seconds:.0f} s"
    )
    usable = vehicle.fuel - scenario.fuel_reserve
    short, marginal = bool(fuel > usable), bool(usable >= fuel > MARGINAL_FUEL_FRACTION * usable)
    if scenario.fuel_reserve:
        text += f", and {scenario.fuel_reserve:g} kg must be left"
    return Finding("delta-v", short, text + _FUEL_REMEDY * (short or marginal), marginal)


def _engine_faults(scenario: Scenario, now: Situation) -> Iterator[Finding]:
    """What spoils a descent that a point mass with this thrust could fly."""
    vehicle, performance, key = scenario.vehicle, capabilities(scenario), "vehicle.main_engine"
    engine, gravity, limit = vehicle.engine, performance.gravity, scenario.limits.ticks * TICK
    if not vehicle.main_engine:
        return
    lift = sum(float(each.force.y) for each in scenario.plant().actuators.engines)
    if lift <= 0 and scenario.touchdown:
        remedy = "a direction is that of the push on the lander, not of the exhaust; use [0, 1, 0]"
        yield Finding(f"{key}.mounts", True, f"upright, the engine gives no lift; {remedy}")
        return

    wait = (engine.ignition_delay or 0) + (scenario.disturbances.command_delay or 0)
    if (
        wait
        and scenario.touchdown
        and _misses(_best_descent(scenario, _coasted(now, wait), limit - wait))
    ):
        text = f"after {wait:g} s of free fall it can no longer stop on the target; shorten it"
        yield Finding(
            f"{key}.ignition_delay" if engine.ignition_delay else "disturbances.command_delay",
            True,
            text,
        )

    for seconds in sorted(
        {mount.fails_at for mount in vehicle.mounts if mount.fails_at is not None}
    ):
        left = remove_failed_engines(scenario, seconds)
        if not scenario.touchdown or (left and capabilities(left).acceleration(0) > gravity):
            continue
        # A lander that is slow and low enough survives a short fall.
        fall = 2 * performance.limits.vertical_speed / max(gravity, 1e-9)
        if _misses(_best_descent(scenario, now, min(seconds + fall, limit))):
            text = (
                f"after fails_at, {seconds:g} s, too little thrust is left to hover, and no "
                "descent ends that soon; make the failure later, or add an engine"
            )
            yield Finding(f"{key}.mounts", True, text)
        return


def remove_failed_engines(scenario: Scenario, seconds: float) -> Scenario | None:
    """Without the main engines that have failed by then. None if no engine is left."""
    mounts = scenario.vehicle.mounts
    left = tuple(each for each in mounts if each.fails_at is None or each.fails_at > seconds)
    if len(left) == len(mounts):
        return scenario
    return replaced(scenario, "vehicle.main_engine.mounts", left) if left else None
