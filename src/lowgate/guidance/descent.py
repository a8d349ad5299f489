"""The last seconds of every classical flight, and the ground guard before them."""

from typing import Any

from lowgate.arrays import Array, namespace
from lowgate.control.gains import Scales
from lowgate.control.limits import keep_above_cone
from lowgate.guidance.gains import Gains
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, body_axes
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

MOST_MISFIT = 4.0  # multiples of the touchdown limits; beyond it, the held height stops growing
LEAST_RESERVE = 0.1  # of gravity; a lander that can barely hover will soon be lighter


def spring(frequency: Any, damping: float, position: Vector, velocity: Vector) -> Vector:
    """The acceleration of a damped spring that is tied to the origin. `frequency` is in rad/s."""
    return position * -(frequency**2) - velocity * (2 * damping * frequency)


def least_lift(nominal: Scenario, gains: Gains, scales: Scales, state: State) -> Array:
    """The upward thrust, in m/s², that keeps the sink rate to one that can still be arrested.

    It is arrested at the ground if the lander is within its other limits, and higher up if not.
    """
    xp, performance, radius = namespace(state.fuel), capabilities(nominal), nominal.target.radius
    up, limits = body_axes(state.attitude).y, performance.limits
    misfit = xp.maximum(
        xp.maximum(
            state.position.horizontal_norm() / radius,
            up.horizontal_norm() / (limits.tilt_deg * DEGREE),
        ),
        state.velocity.horizontal_norm() / limits.horizontal_speed,
    )
    floor = gains.hold_height * radius * xp.clip(misfit - gains.settled, 0.0, MOST_MISFIT)
    room = state.position.y - nominal.vehicle.rest_height - floor
    reserve = xp.maximum(scales.push - performance.gravity, LEAST_RESERVE * performance.gravity)
    arrest, final = gains.arrest * reserve, gains.final_sink * limits.safe_sink
    square = final**2 + 2 * arrest * (room - limits.height)
    allowed = xp.sign(square) * xp.sqrt(xp.abs(square))
    allowed = xp.where(floor > 0, allowed, xp.maximum(allowed, final))
    # Following that curve down takes a braking of its own.
    braking = arrest * xp.clip(-state.velocity.y / xp.maximum(allowed, final), 0.0, 1.0)
    braking = xp.where(allowed > final, braking, 0.0)
    gain = xp.minimum(
        gains.sink_gain, 0.6 / max(performance.dead_time, 1e-3)
    )  # or a late engine rings
    lift = performance.gravity + braking - gain * (state.velocity.y + allowed)
    return keep_above_cone(nominal, state, lift, arrest)
