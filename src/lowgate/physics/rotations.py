"""Attitude as a unit quaternion that takes body axes to world axes."""

import math
from typing import NamedTuple

from lowgate.arrays import Array, namespace
from lowgate.physics.vectors import Vector
from lowgate.physics.zero import ZERO

DEGREE = math.pi / 180


class Quaternion(NamedTuple):
    """A batch of attitudes, from body to world, with the scalar first."""

    w: Array
    x: Array
    y: Array
    z: Array


class BodyAxes(NamedTuple):
    """The body's axes in the world frame: the columns of the rotation matrix."""

    x: Vector
    y: Vector
    z: Vector

    def to_world(self, body: Vector) -> Vector:
        return self.x * body.x + self.y * body.y + self.z * body.z

    def to_body(self, world: Vector) -> Vector:
        return Vector(self.x.dot(world), self.y.dot(world), self.z.dot(world))

    @property
    def world_up(self) -> Vector:
        """The world's +Y in the body frame."""
        return Vector(self.x.y, self.y.y, self.z.y)


def body_axes(attitude: Quaternion) -> BodyAxes:
    """Every entry is quadratic in the quaternion, so q and -q give the same bits."""
    w, x, y, z = attitude
    return BodyAxes(
        Vector(1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)),
        Vector(2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)),
        Vector(2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)),
    )


def from_euler(angles: Vector) -> Quaternion:
    """The attitude R = Ry·Rx·Rz (Unity's order), from angles in rad."""
    xp = namespace(angles.x)
    # A quotient is computed once; see `lowgate.compilation`.
    tangents = [xp.sin(quarter) / xp.cos(quarter) for quarter in angles * 0.25]
    cx, cy, cz = ((1 - t * t) / (1 + t * t) for t in tangents)
    sx, sy, sz = (2 * t / (1 + t * t) for t in tangents)
    return Quaternion(
        cy * cx * cz + sy * sx * sz,
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
    )


def to_euler(attitude: Quaternion) -> Vector:
    """The inverse of `from_euler`: X within ±π/2, Y and Z within ±π."""
    xp = namespace(attitude.w)
    axes = body_axes(attitude)
    return Vector(
        xp.asin(xp.clip(-axes.z.y, -1.0, 1.0)),
        _atan2(axes.z.x, axes.z.z),
        _atan2(axes.x.y, axes.y.y),
    )


def rotate(attitude: Quaternion, turn: Vector) -> Quaternion:
    """exp(turn)·attitude, for a world-frame rotation vector in rad.

    The series stand in for sine and cosine, which would triple the cost of a tick. They are
    exact in float32 up to 0.5 rad, which is 25 rad/s over one tick.
    """
    half_squared = turn.dot(turn) / 4
    cosine = 1 - half_squared * (1 / 2 - half_squared * (1 / 24 - half_squared * (1 / 720)))
    a, b, c = turn * (1 / 2 - half_squared * (1 / 12 - half_squared * (1 / 240)))
    w, x, y, z = attitude
    # One Newton step on the length stops rounding errors from piling up.
    rescale = 1.5 - 0.5 * (w * w + x * x + y * y + z * z)
    return Quaternion(
        (cosine * w - a * x - b * y - c * z) * rescale,
        (cosine * x + a * w + b * z - c * y) * rescale,
        (cosine * y - a * z + b * w + c * x) * rescale,
        (cosine * z + a * y - b * x + c * w) * rescale,
    )


def turned(vector: Vector, turn: Vector) -> Vector:
    """Rodrigues' formula for a rotation vector in rad, by series like those of `rotate`."""
    squared, across = turn.dot(turn), turn.cross(vector)
    sine = 1 - squared * (1 / 6 - squared * (1 / 120 - squared * (1 / 5040)))
    versine = 1 / 2 - squared * (1 / 24 - squared * (1 / 720))
    return vector + across * sine + turn.cross(across) * versine


def heading(bearing_deg: Array) -> Vector:
    """The level unit vector that lies this far from +X toward +Z."""
    xp = namespace(bearing_deg)
    return Vector(xp.cos(bearing_deg * DEGREE), ZERO, xp.sin(bearing_deg * DEGREE))


def acute_angle(opposite: Array, adjacent: Array) -> Array:
    """atan2 in rad, for two sides that are not negative. It is quick enough for every tick.

    Halved twice, the angle's series is exact in float32.
    """
    xp = namespace(opposite)
    half = opposite / (adjacent + xp.sqrt(opposite * opposite + adjacent * adjacent) + 1e-30)
    t = half / (1 + xp.sqrt(1 + half * half))
    series, square = 1 / 15, t * t
    for odd in range(13, 0, -2):
        series = 1 / odd - square * series
    return 4 * t * series


def tilt_of(attitude: Quaternion) -> Array:
    """In rad, between body Y and the vertical."""
    xp, (w, x, y, z) = namespace(attitude.w), attitude
    return 2 * acute_angle(xp.sqrt(x * x + z * z), xp.sqrt(w * w + y * y))


def twist_of(attitude: Quaternion) -> Array:
    """The heading, 2·atan(q_y/q_w): the turn about body Y in rad, within ±π."""
    xp, (w, _, y, _) = namespace(attitude.w), attitude
    size = 2 * acute_angle(xp.abs(y), xp.abs(w))
    return xp.where(w * y < 0, -size, size)


def _atan2(y: Array, x: Array) -> Array:
    """ONNX has no such operator, and XLA's `atan` has been wrong on some CPUs (jax#39352)."""
    xp = namespace(y)
    bisector = xp.abs(x) + xp.sqrt(x * x + y * y)
    acute = 2 * xp.asin(xp.abs(y) / xp.sqrt(bisector * bisector + y * y + 1e-30))
    angle = xp.where(x < 0, math.pi - acute, acute)
    return xp.where(y < 0, -angle, angle)
