"""A plain guidance law with no gains to tune, from which a learnt pilot starts and then departs."""

import math
from typing import NamedTuple

from lowgate.arrays import Array, namespace
from lowgate.control.gains import Scales
from lowgate.control.limits import arresting, keep_above_cone
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, body_axes
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

LEAST_SECONDS = 0.1  # laws divide by the time to go
BRAKING_TILT = 35.0  # °, the most on which the reference plans its braking


class Reference(NamedTuple):
    """What the reference law wants of a batch of landers."""

    acceleration: Vector  # m/s² from thrust, in the world frame, within the engines' reach
    seconds: Array  # to go, roughly
    leeway: Array  # m/s², a change of the lift that moves the descent noticeably


def range_and_closing(position: Vector, velocity: Vector) -> tuple[Array, Array]:
    """The horizontal distance from the target in m, and the speed toward it in m/s."""
    distance = position.horizontal_norm() + 1e-3
    return distance, -(position.x * velocity.x + position.z * velocity.z) / distance


def optimal_time_to_go(distance: Array, closing: Array, braking: Array) -> Array:
    """With time given a price, the least-effort stop ends at `braking`: b·t²/2 + v·t = 3·d."""
    xp = namespace(distance)
    root = xp.sqrt(closing**2 + 6 * braking * distance)
    return xp.maximum((root - closing) / braking, LEAST_SECONDS)


def look_ahead(scales: Scales, state: State, seconds: Array) -> tuple[Vector, Vector]:
    """The position and velocity by the time that a turn begun now has taken effect."""
    xp, up = namespace(state.fuel), body_axes(state.attitude).y
    gained = Vector(up.x, 0 * up.y, up.z) * (scales.lateral * seconds / xp.maximum(up.y, 0.5))
    drift = Vector(state.velocity.x, 0 * up.y, state.velocity.z) + gained * 0.5
    return state.position + drift * seconds, state.velocity + gained


def reference(nominal: Scenario, scales: Scales, state: State) -> Reference:
    """Level, it nulls the zero-effort miss. It sinks no faster than it can arrive and stop."""
    xp, performance, vehicle = namespace(state.fuel), capabilities(nominal), nominal.vehicle
    arrival, gravity, radius = performance.limits, performance.gravity, nominal.target.radius
    quickest, sink = 0.6 + 2 * performance.dead_time, -state.velocity.y
    room = state.position.y - vehicle.rest_height - arrival.safe_sink * quickest
    above = xp.maximum(room, 0.0)
    arrest = xp.maximum(0.65 * (scales.push - gravity), 0.03 * scales.push)
    to_ground = optimal_time_to_go(above, sink, arrest)

    position, velocity = look_ahead(scales, state, 0.3 * scales.response)
    distance, closing = range_and_closing(position, velocity)
    braking = planned_braking(nominal, scales, state)
    to_go = xp.maximum(optimal_time_to_go(distance, closing, braking), 0.8 * to_ground)
    to_go = xp.maximum(to_go, 4 * scales.response)
    level = position * (-6 / to_go**2) - velocity * (4 / to_go)

    outside = xp.maximum(distance - 0.5 * radius, 0.0)
    sliding = velocity.horizontal_norm() - 0.5 * arrival.horizontal_speed
    wait = xp.maximum(
        optimal_time_to_go(outside, xp.abs(closing), braking), 1.5 * sliding / braking
    )
    wait = xp.maximum(wait, xp.where(outside > 0, optimal_time_to_go(outside, closing, braking), 0))
    wait = wait + xp.minimum(wait, scales.response)
    in_time = (sink - above / wait + 0.2 * arrival.safe_sink) / (quickest + wait / 4)
    in_time = xp.where(wait > 4 * LEAST_SECONDS, in_time, -gravity)
    fastest = xp.sqrt((0.55 * arrival.safe_sink) ** 2 + 2 * arrest * above)
    seconds = quickest + 0.15 * above / fastest
    stopping = arresting(room, sink, arrest, 0.55 * arrival.safe_sink, seconds)
    lift = keep_above_cone(nominal, state, gravity + xp.maximum(in_time, stopping), arrest)
    lift = xp.minimum(xp.maximum(lift, performance.least_effort * scales.push), scales.push)

    spare = scales.lateral
    if vehicle.turns:
        spare = xp.sqrt(xp.maximum(scales.push**2 - lift**2, (0.3 * scales.push) ** 2))
    level = level * (spare / xp.maximum(level.horizontal_norm(), spare))
    leeway = xp.minimum(0.4 * scales.push, 0.8 * fastest / seconds)
    return Reference(Vector(level.x, lift, level.z), xp.maximum(wait, to_ground), leeway)


def descent_cost(nominal: Scenario, state: State) -> Array:
    """Roughly what is left to spend from a state: in kg, or in s for engines that burn nothing."""
    performance, scales = capabilities(nominal), Scales.of(nominal, state.fuel)
    seconds = reference(nominal, scales, state).seconds + scales.response
    if not performance.flow:
        return seconds
    lifting = abs(state.velocity.y) + scales.lateral * seconds
    delta_v = (state.velocity.horizontal_norm() ** 2 + lifting**2) ** 0.5
    return performance.flow * delta_v / scales.push


def planned_braking(nominal: Scenario, scales: Scales, state: State) -> Array:
    """In m/s², at the end of the approach, by the tilt that is allowed lower down."""
    xp, envelope = namespace(state.fuel), nominal.envelope
    if not nominal.vehicle.turns:
        return 0.6 * scales.lateral
    tilt = BRAKING_TILT
    if envelope and envelope.tilt_deg:
        tilt = xp.minimum(envelope.tilt_limit(0.3 * state.position.y), tilt)
    spare = xp.sqrt(xp.maximum(scales.push**2 - scales.lateral**2, (0.3 * scales.push) ** 2))
    return xp.minimum(0.85 * DEGREE * tilt * scales.lateral, spare / math.sqrt(2))
