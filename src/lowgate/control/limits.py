"""The tilt and the turn rate that a pilot may ask for, so as to keep the scenario's limits."""

from functools import reduce
from typing import NamedTuple

from lowgate.arrays import Array, namespace
from lowgate.control.gains import AutopilotGains, Scales
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

EARLY_CONTACT = 0.4  # s at the safe sink rate, by which a slope or a wrong height may hasten it
STEEPEST = 80 * DEGREE


class Allowance(NamedTuple):
    """What the attitude loop may use now."""

    lean: Array  # the tangent of the tilt
    spin: Array  # rad/s, as a norm


def allowance(
    nominal: Scenario, gains: AutopilotGains, scales: Scales, state: State, lag: Array, pulse: float
) -> Allowance:
    """`lag` is the time in s by which the attitude follows its aim, and `pulse` the shortest pulse.

    A limit that holds lower down counts already, widened by the turn that there is still time for.
    The touchdown limits are the lowest of those.
    """
    xp, envelope, arrival = namespace(state.fuel), nominal.envelope, capabilities(nominal).limits
    height, lag = state.position.y, gains.foresight * lag
    sink = xp.maximum(-state.velocity.y, 0.5 * arrival.safe_sink)
    turn = xp.minimum(scales.turn.x, scales.turn.z)
    fastest = min(nominal.limits.spin_deg, (envelope and envelope.spin_deg) or 1e9)
    ripple = 1.5 * pulse * turn
    spin = gains.spin_share * xp.maximum(fastest * DEGREE - ripple, 0.3 * fastest * DEGREE)

    def seconds_to(level: float) -> Array:
        return xp.maximum((height - level) / sink - lag, 0.0)

    def turn_within(seconds: Array) -> Array:
        return xp.minimum(0.25 * turn * seconds, 0.7 * spin) * seconds

    tilts = [STEEPEST + 0 * height]
    if envelope and envelope.tilt_deg:
        share = gains.tilt_share * DEGREE
        tilts += [share * envelope.tilt_limit(at) for at in (height, height - sink * lag)]
        for level, limit in envelope.tilt_deg[:-1]:
            tilts.append(
                xp.where(height > level, share * limit + turn_within(seconds_to(level)), 9)
            )
    if nominal.touchdown:
        cut = EARLY_CONTACT * arrival.safe_sink if nominal.vehicle.legs else arrival.height
        left, share = seconds_to(nominal.vehicle.rest_height + cut), gains.arrival_share * DEGREE
        tilts.append(share * arrival.tilt_deg + turn_within(left))
        spin = xp.minimum(spin, share * arrival.angular_velocity_deg + turn * left)
    return Allowance(xp.minimum(tangent(reduce(xp.minimum, tilts)), gains.tilt), spin)


def arresting(room: Array, sink: Array, arrest: Array, final: Array, seconds: Array) -> Array:
    """The upward acceleration that slows a sink rate to `final` within `room`, in SI units.

    It follows the curve of an even braking at `arrest`, with the time constant `seconds`.
    """
    xp = namespace(room)
    allowed = xp.sqrt(final**2 + 2 * arrest * xp.maximum(room, 0.0))
    braking = xp.where(room > 0, arrest * xp.clip(sink / allowed, 0.0, 1.0), 0.0)
    return braking + (sink - allowed) / seconds


def keep_above_cone(nominal: Scenario, state: State, lift: Array, arrest: Array) -> Array:
    """`lift` in m/s², raised where the envelope's glide slope would else be crossed."""
    if not (nominal.envelope and (angle := nominal.envelope.glide_slope_deg)):
        return lift
    xp, position, velocity = namespace(lift), state.position, state.velocity
    performance, radius = capabilities(nominal), nominal.target.radius
    # A little steeper and wider, for the errors of navigation.
    slope = tangent(min((1.1 * angle + 1.5) * DEGREE, STEEPEST))
    distance = position.horizontal_norm()
    room = position.y - slope * (distance - 0.8 * radius)
    closing = -(position.x * velocity.x + position.z * velocity.z) / (distance + 1e-3)
    seconds = 1 + 2 * performance.dead_time
    needed = arresting(room, -velocity.y - slope * closing, arrest, 0.01, seconds)
    needed = needed + performance.gravity - xp.minimum(room, 0.0) / (2 * seconds) ** 2
    return xp.where(distance > 0.8 * radius, xp.maximum(lift, needed), lift)


def tangent(angle: Array) -> Array:
    """A Padé approximant, within 0.2% up to 80°. XLA's own is too slow for every command."""
    square = angle * angle
    return angle * (105 - 10 * square) / (105 - square * (45 - square))
