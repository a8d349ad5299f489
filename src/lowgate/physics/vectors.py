"""Three-vectors held as one array per component."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import jax

from lowgate.arrays import Array, namespace
from lowgate.physics.zero import ZERO


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Vector:
    """A batch of vectors in a right-handed frame with Y up."""

    x: Array
    y: Array
    z: Array

    __array_ufunc__ = None  # so that a NumPy array times a vector is a vector

    def __iter__(self) -> Iterator[Array]:
        return iter((self.x, self.y, self.z))

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(self.x - other.x, self.y - other.y, self.z - other.z)

    def __mul__(self, factor: Array) -> "Vector":
        return Vector(self.x * factor, self.y * factor, self.z * factor)

    __rmul__ = __mul__

    def __neg__(self) -> "Vector":
        return Vector(-self.x, -self.y, -self.z)

    def __truediv__(self, divisor: Array) -> "Vector":
        return Vector(self.x / divisor, self.y / divisor, self.z / divisor)

    def map(self, function: Callable[[Array], Array]) -> "Vector":
        return Vector(function(self.x), function(self.y), function(self.z))

    def dot(self, other: "Vector") -> Array:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: "Vector") -> "Vector":
        return Vector(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )

    def norm(self) -> Array:
        return namespace(self.x).sqrt(self.dot(self))

    def horizontal_norm(self) -> Array:
        return namespace(self.x).sqrt(self.x * self.x + self.z * self.z)


NOTHING = Vector(ZERO, ZERO, ZERO)
UP = Vector(ZERO, 1.0, ZERO)
