"""The geometry of beams, for the sensor and for the filter's prediction of it alike."""

import math

from lowgate.arrays import Array, namespace
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vectors import Vector
from lowgate.physics.world import World
from lowgate.physics.zero import sparse

LEAST_DIP = 0.1  # the sine of the least angle under the horizon at which a beam returns
STEPS = 3


def beam_directions(count: int, angle_deg: float) -> list[Vector]:
    """Unit vectors in the body frame."""
    xp = math if isinstance(angle_deg, float) else namespace(angle_deg)
    out, down = xp.sin(angle_deg * DEGREE), xp.cos(angle_deg * DEGREE)
    bearings = (math.tau * number / count for number in range(count))
    return [
        Vector(out * round(math.cos(each), 12), -down, out * sparse(round(math.sin(each), 12)))
        for each in bearings
    ]


def range_to_ground(world: World, position: Vector, direction: Vector) -> Array:
    """In m along a unit vector in the world frame, by Newton's method from straight below."""
    xp, foot, length = namespace(position.y), position, 0.0
    for _ in range(1 if world.is_level else STEPS):
        altitude, upward = world.surface_under(foot)
        length = length + altitude / xp.maximum(-upward.dot(direction), LEAST_DIP)
        foot = position + direction * length
    return length
