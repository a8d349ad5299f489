"""Whether a lander's actuators can steer it."""

import math

from lowgate.optimal.finding import Finding
from lowgate.physics.actuators import TICK
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vectors import NOTHING, Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

MAX_TURN_FRACTION = 0.5  # of the best descent's time; a slower first turn is marginal


def empty_tank(scenario: Scenario) -> Finding | None:
    vehicle = scenario.vehicle
    steering = vehicle.jets or vehicle.side_engines
    if vehicle.fuel or not (steering and float(steering.flow)):
        return None
    text = "its jets or side engines burn propellant, and vehicle.fuel is 0; give it some"
    return Finding("control authority", True, text)


def compute_torque_margin(scenario: Scenario) -> float:
    """Return the angular acceleration in rad/s² that trimming leaves, mostly of the worst axis."""
    torque = capabilities(scenario).torque(gimbal_seconds=scenario.limits.ticks * TICK)
    axes = zip(
        torque, _compute_hover_torque(scenario), scenario.plant().mass.inertia(0), strict=False
    )
    margins = [float((limit - abs(needed)) / moment) for limit, needed, moment in axes]
    return min(margins[0], margins[2]) + 0.1 * sum(margins)


def _compute_hover_torque(scenario: Scenario) -> Vector:
    """Return the torque in N·m of the main engines about the centre of mass, while hovering."""
    vehicle, model, plant = scenario.vehicle, capabilities(scenario), scenario.plant()
    centre = plant.mass.centre(vehicle.fuel)
    throttle = min(model.gravity / model.acceleration(0), 1) * vehicle.engine.settings[1]
    torques = [engine.torque - centre.cross(engine.force) for engine in plant.actuators.engines]
    if vehicle.engine.steers:  # what their balance leaves over
        offsets = model.differential.offsets
        torques = [torque * (1 + row[0]) for torque, row in zip(torques, offsets, strict=True)]
    return (sum(torques, NOTHING) * throttle).map(float)


def control_authority(scenario: Scenario, descent: float) -> Finding:
    """`descent` is the time in s of the best one."""
    vehicle, performance, plant = scenario.vehicle, capabilities(scenario), scenario.plant()
    seconds, stray = scenario.limits.ticks * TICK, _compute_hover_torque(scenario)
    torque, inertia = performance.torque(gimbal_seconds=seconds), plant.mass.inertia(0)
    spin = abs(scenario.start.extent[10]).max()
    tilt = max(abs(sum(getattr(scenario.start.attitude_deg, axis)) / 2) for axis in "xz")
    # The least turn: to come upright, or else to lean toward the target and back.
    angle = max(tilt - performance.limits.tilt_deg, 1) * DEGREE

    remedy = "add jets or torque to vehicle.rcs"
    if vehicle.engine.steers:
        remedy = f"put engines on all sides of the centre of mass, or {remedy}"

    def finding(problem: str) -> Finding:
        return Finding("control authority", True, f"{problem}; {remedy}")

    rates = []
    for axis, most, needed, moment in zip("XYZ", torque, stray, inertia, strict=False):
        rates.append(most / moment)
        if axis == "Y" and not most:
            if scenario.touchdown and spin > performance.limits.angular_velocity_deg:
                return finding("nothing stops the start's turn about Y")
            heading = scenario.envelope and scenario.envelope.heading_deg
            if heading and spin * descent > 2 * heading:
                return finding("nothing stops the start's turn about Y within envelope.heading_deg")
            if (
                abs(needed) / moment * seconds / 10
                > performance.limits.angular_velocity_deg * DEGREE
            ):
                return finding("the engines' thrust turns it about Y, and nothing stops that")
        elif not most:
            return finding(f"nothing turns it both ways about {axis}")
        elif abs(needed) >= most:
            return finding(
                f"hovering turns it about {axis} with {abs(needed):.3g} N·m, since the thrust "
                f"misses the centre of mass, and it can answer with {most:.3g}"
            )
        elif axis != "Y" and (turning := 2 * math.sqrt(angle / rates[-1])) > _endurance(scenario):
            return finding(
                f"a turn of {angle / DEGREE:.0f}° about {axis} takes {turning:.0f} s, and it can "
                f"fly for {_endurance(scenario):.0f} s"
            )
    figures = ", ".join(f"{rate / DEGREE:.3g}" for rate in rates)
    text, slowest = f"{figures} °/s² about X, Y and Z when dry", min(rates[0], rates[2])
    start_rate = abs(scenario.start.extent[[9, 11]]).max() * DEGREE
    turn_time = start_rate / slowest + 2 * math.sqrt(angle / slowest)
    if marginal := bool(descent and turn_time > MAX_TURN_FRACTION * descent):
        text += (
            f"; that is little torque: to stop the start's turn and come upright takes "
            f"{turn_time:.0f} s, and the best descent {descent:.0f} s; {remedy}"
        )
    return Finding("control authority", False, text, marginal)


def _endurance(scenario: Scenario) -> float:
    """In s, at the most: with all the delta-v spent against gravity."""
    vehicle = scenario.vehicle
    performance = capabilities(scenario)
    limit = scenario.limits.ticks * TICK
    if not (performance.flow and performance.gravity and scenario.touchdown):
        return limit
    delta_v = performance.thrust / performance.flow * math.log1p(vehicle.fuel / vehicle.dry_mass)
    spare = delta_v + performance.velocity.y + performance.limits.vertical_speed
    return min(limit, max(spare, 0) / performance.gravity)
