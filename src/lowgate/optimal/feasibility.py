"""Whether any pilot could land a scenario, and whether lowgate's physics suits it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lowgate.control.braking import Braking, braking_phase
from lowgate.control.braking_plan import plan_braking
from lowgate.errors import InputError
from lowgate.optimal.authority import compute_torque_margin, control_authority, empty_tank
from lowgate.optimal.braking_check import check_braking
from lowgate.optimal.descent_check import check_descent, lands_in_free_fall, remove_failed_engines
from lowgate.optimal.finding import BRAKING, MIN_THROTTLE, Finding
from lowgate.optimal.problem import Situation
from lowgate.physics.vehicle import Vehicle
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.defects import defects, failed_shares
from lowgate.scenarios.models import force_model_names
from lowgate.scenarios.phases import high_gate
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.worst_draws import (
    Draw,
    compute_thrust_margin,
    find_worst_draw,
    get_typical_draw,
)

# A scenario gives no radius, so its body is taken to be as dense as the Moon.
RADIUS_OVER_GRAVITY = 1_737_400 / 1.62  # s²
FLAT_ERROR = 0.03  # the share of gravity by which a flat, uniform model may be wrong


def check_feasibility(scenario: Scenario, braking: Braking | None = None) -> list[Finding]:
    """Check the nominal vehicle and its worst draws, from the middle of the start ranges.

    `braking` is the law that flies from orbit; by default, the one that is planned for `scenario`.
    """
    faults = [Finding(key, True, text) for key, text in defects(scenario).items()]
    lowest_gravity = find_worst_draw(scenario, lambda drawn: drawn.gravity).scenario
    if faults := [*faults, *_flatness(lowest_gravity)]:
        return faults
    findings = _check_resources(scenario)
    if high_gate(scenario) and not force_model_names(scenario):
        law = braking or braking_phase(scenario, 1, plan_braking(scenario))
        assert law
        findings = _merge_braking_findings(findings, [*check_braking(scenario, law)])
    checks = _tails, _worst_faults, _ground
    return [*findings, *(finding for check in checks for finding in check(scenario))]


def _check_resources(scenario: Scenario) -> list[Finding]:
    """Return the nominal findings, each replaced by a worst draw's if that one is more severe."""
    typical = get_typical_draw(scenario).scenario
    findings, duration = _resources(typical)
    if force_model_names(scenario) or any(finding.hopeless for finding in findings):
        return findings
    by_topic, checked = {finding.topic: finding for finding in findings}, [typical]

    def merge(draw: Draw, candidates: list[Finding]) -> None:
        for finding in candidates:
            current = by_topic.get(finding.topic, Finding(finding.topic, False, ""))
            if (finding.hopeless, finding.marginal) > (current.hopeless, current.marginal):
                prefix = f"with the worst draws ({draw.describe_values()}), " * bool(draw.keys)
                suffix = ", or narrow those draws" * bool(draw.keys)
                by_topic[finding.topic] = replace(finding, text=prefix + finding.text + suffix)

    for compute_margin in (_compute_stopping_margin, _compute_delta_v_margin):
        draw = find_worst_draw(scenario, compute_margin)
        if draw.scenario not in checked:
            checked.append(draw.scenario)
            merge(draw, _resources(draw.scenario)[0])
        if any(finding.hopeless for finding in by_topic.values()):
            return [*by_topic.values()]
    if not lands_in_free_fall(typical):
        draw = find_worst_draw(scenario, _compute_min_thrust_margin)
        merge(draw, [*_check_min_throttle(draw.scenario)])
        if scenario.vehicle.turns:
            draw = find_worst_draw(scenario, compute_torque_margin)
            merge(draw, [_check_authority(draw.scenario, duration)])
    return [*by_topic.values()]


def _merge_braking_findings(resources: list[Finding], braking: list[Finding]) -> list[Finding]:
    """Keep one finding for each topic, and drop those that only follow from an overshoot."""
    if any(finding.hopeless and finding.topic == BRAKING for finding in braking):
        symptoms = ("delta-v", "envelope")  # of a descent that passes the target and returns
        resources = [
            f for f in resources if f.topic not in symptoms or not (f.hopeless or f.marginal)
        ]
    by_topic = {finding.topic: finding for finding in resources}
    for finding in braking:
        if not (finding.topic in by_topic and by_topic[finding.topic].hopeless):
            by_topic[finding.topic] = finding
    return [*by_topic.values()]


def _compute_stopping_margin(scenario: Scenario) -> float:
    """Return the thrust margin, with small terms that rank late ignitions and early failures."""
    engine, mounts = scenario.vehicle.engine, scenario.vehicle.mounts
    delay = (engine.ignition_delay or 0) + (scenario.disturbances.command_delay or 0)
    failure_times = sum(mount.fails_at or 0 for mount in mounts)
    return compute_thrust_margin(scenario) + 0.01 * (failure_times - delay)


def _compute_delta_v_margin(scenario: Scenario) -> float:
    """Return the logarithm of the available delta-v over a rough estimate of the required one."""
    vehicle, model = scenario.vehicle, capabilities(scenario)
    if not model.flow:
        return _compute_stopping_margin(scenario)
    final_mass = vehicle.dry_mass + scenario.fuel_reserve
    available = model.thrust / model.flow * math.log((vehicle.dry_mass + vehicle.fuel) / final_mass)
    now = Situation.at_start(scenario, scenario.start.middle)
    opposing = math.dist(np.divide(now.force, now.craft.mass), (0, now.gravity, 0))
    required = math.hypot(*now.velocity, opposing * now.rough_seconds)
    return math.log(max(available, 1e-9) / max(required, 1e-9))


def _compute_min_thrust_margin(scenario: Scenario) -> float:
    """Return gravity less the acceleration at the least throttle, in m/s²."""
    model = capabilities(scenario)
    return float(model.gravity - model.least_effort * model.acceleration(scenario.vehicle.fuel))


def _check_min_throttle(scenario: Scenario) -> Iterator[Finding]:
    """Check an engine that cannot stop, whose least thrust may exceed the weight."""
    vehicle, model = scenario.vehicle, capabilities(scenario)
    if not vehicle.main_engine or vehicle.engine.can_stop:
        return
    lift = sum(float(engine.force.y) for engine in scenario.plant().actuators.engines)
    min_thrust, mass = lift * vehicle.engine.settings[0], vehicle.dry_mass + vehicle.fuel
    excess, drop = min_thrust / mass - model.gravity, model.position.y - vehicle.reach
    remedy = "lower the least throttle, or set can_stop"
    if excess > 0 and min(model.velocity.y, 0) ** 2 < 2 * excess * drop and not high_gate(scenario):
        ratio = min_thrust / mass / max(model.gravity, 1e-9)
        text = (
            f"it cannot stop, and its least thrust is {ratio:.3g} times the weight, so it climbs "
            f"before it is down; {remedy}"
        )
        yield Finding("vehicle.main_engine.throttle", True, text)
    elif model.flow and model.gravity:
        hover_fuel = min_thrust / model.gravity - vehicle.dry_mass
        if hover_fuel > scenario.fuel_reserve:
            text = (
                f"it cannot stop, and with under {hover_fuel:.4g} kg left its least thrust exceeds "
                f"the weight, so a flight that is not down by then climbs away; {remedy}"
            )
            yield Finding(MIN_THROTTLE, False, text, marginal=True)


def _check_authority(scenario: Scenario, duration: float) -> Finding:
    return control_authority(remove_failed_engines(scenario, duration / 2) or scenario, duration)


def tipping_slope(vehicle: Vehicle) -> float:
    """In degrees, the least on which it falls over when dry; 0 if its pads enclose no area."""
    from scipy.spatial import ConvexHull, QhullError

    assert vehicle.legs
    centre = vehicle.mass_model.centre(0)
    pads = np.array([[*(pad.vector - centre).map(float)] for pad in vehicle.legs.footpads])
    try:
        edges = ConvexHull(pads[:, ::2]).equations
    except QhullError:
        return 0.0
    return max(math.degrees(math.atan2(-edges[:, 2].max(), -pads[:, 1].min())), 0.0)


def _ground(scenario: Scenario) -> Iterator[Finding]:
    if scenario.ground and (elevation := scenario.ground.elevation):
        window = elevation.window
        text = (
            f"a square of {window.side:.0f} m in cells of {window.cell:.3g} m, from "
            f"{window.heights.min():.0f} to {window.heights.max():.0f} m over the target"
        )
        yield Finding("ground", False, text)
    vehicle = scenario.vehicle
    if not (vehicle.turns and vehicle.legs and len(vehicle.legs.footpads) > 2):
        return

    def get_slope(drawn: Scenario) -> float:
        return drawn.ground.slope_deg if drawn.ground else 0

    worst = find_worst_draw(scenario, lambda drawn: tipping_slope(drawn.vehicle) - get_slope(drawn))
    limit, slope = tipping_slope(worst.scenario.vehicle), get_slope(worst.scenario)
    text = f"it tips over on a slope of {limit:.1f}°, in its worst direction"
    if slope > limit:
        text += f", and the ground slopes by up to {slope:g}°; widen the legs, or ease the slope"
    # Toward a pad it may stand on more: twice the tangent, with three pads.
    hopeless = bool(scenario.ground) and math.tan(math.radians(slope)) >= 2 * math.tan(
        math.radians(limit)
    )
    yield Finding("stance", hopeless, text, marginal=slope > limit and not hopeless)


def _worst_faults(scenario: Scenario) -> Iterator[Finding]:
    """A scenario may well hold faults that no pilot survives, so none of these is hopeless."""
    if scenario.faults:
        scenario = find_worst_draw(scenario, compute_thrust_margin).scenario
    performance, count = capabilities(scenario), scenario.units["engine"]
    full = performance.acceleration(scenario.vehicle.fuel) / max(performance.gravity, 1e-9)
    for number, fault in enumerate(scenario.faults):
        for mode in fault.one_of:
            if mode.part == "engine" and mode.mode != "sticks_open":
                lost = (1 - mode.to[0] if mode.to else 1) / (1 if mode.unit == "all" else count)
                ratio = full * (1 - lost * performance.engine_share)
                text = (
                    f"at its worst, `{mode.label}` leaves a thrust of {ratio:.2f} times the weight"
                )
                yield Finding(
                    f"faults.{number}", False, text + ", too little to hover" * (ratio < 1)
                )


def _tails(scenario: Scenario) -> Iterator[Finding]:
    shares = {} if scenario.start.is_uniform else failed_shares(scenario)
    for (key, limit), share in shares.items():
        text = f"about {share:.2%} of the starts break {limit}, and count as failed flights"
        yield Finding(f"start.{key}", False, text)


def _resources(scenario: Scenario) -> tuple[list[Finding], float]:
    """Return the findings for one draw, and the best descent's time in s, or else 0."""
    if forces := force_model_names(scenario):
        text = f"not checked, nor delta-v or control, since models.{forces[0]} may help or hinder"
        return [Finding("thrust", False, text)], 0
    if lands_in_free_fall(scenario):
        return [Finding("thrust", False, "none is needed, since it lands with the engine off")], 0
    findings, duration = check_descent(scenario)
    if steering := empty_tank(scenario):
        findings.append(steering)
    elif scenario.vehicle.turns:
        findings.append(_check_authority(scenario, duration))
    return findings, duration


def refuse_hopeless(scenario: Scenario, name: str, verb: str) -> None:
    """`verb` says what `--no-check` would do."""
    for finding in check_feasibility(scenario):
        if finding.hopeless:
            raise InputError(f"{name}: {finding}. --no-check {verb} all the same")


def _flatness(scenario: Scenario) -> Iterator[Finding]:
    """On a round body, speed takes weight off, and distance turns and weakens gravity."""
    start, radius = scenario.start, scenario.gravity * RADIUS_OVER_GRAVITY
    x, y, z, vx, _, vz = abs(start.extent[:6]).max(1)
    speed, distance = math.hypot(vx, vz), math.hypot(x, 2 * y, z)
    fastest, farthest = math.sqrt(FLAT_ERROR * scenario.gravity * radius), FLAT_ERROR * radius
    for broken, problem in (
        (speed > fastest, f"{speed:.0f} m/s is too fast; keep start.velocity under {fastest:.3g}"),
        (
            distance > farthest,
            f"it starts too far out; keep start.position within {farthest:.0f} m",
        ),
    ):
        if broken and radius and not scenario.body:
            cause = f"curvature would change gravity by over {FLAT_ERROR:.0%}"
            yield Finding("flat ground", True, f"{cause}: {problem}, or give body.radius")
