"""The centre of mass and the inertia, as the tanks drain."""

from collections.abc import Sequence
from typing import NamedTuple

from lowgate.arrays import Array
from lowgate.physics.body import Point, Tank
from lowgate.physics.vectors import NOTHING, UP, Vector
from lowgate.physics.zero import ZERO


class Tensor(NamedTuple):
    """A symmetric 3 × 3 matrix."""

    xx: Array = ZERO
    yy: Array = ZERO
    zz: Array = ZERO
    xy: Array = ZERO
    xz: Array = ZERO
    yz: Array = ZERO

    def plus(self, other: "Tensor", factor: Array) -> "Tensor":
        return Tensor(*(a + b * factor for a, b in zip(self, other, strict=True)))

    def times(self, vector: Vector) -> Vector:
        xx, yy, zz, xy, xz, yz = self
        rows = Vector(xx, xy, xz), Vector(xy, yy, yz), Vector(xz, yz, zz)
        return Vector(*(row.dot(vector) for row in rows))

    def solve(self, product: Vector) -> Vector:
        """The vector that `times` turns into `product`."""
        xx, yy, zz, xy, xz, yz = self
        diagonal = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
        cofactors = Tensor(*diagonal, xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - xx * yz)
        return cofactors.times(product) / (
            xx * cofactors.xx + xy * cofactors.xy + xz * cofactors.xz
        )


def _leverage(a: Vector, b: Vector) -> Tensor:
    """(a·b)·1 - (abᵀ + baᵀ)/2. With a = b, the inertia of a unit mass at that place."""
    xx, yy, zz = a.x * b.x, a.y * b.y, a.z * b.z
    mixed = a.x * b.y + a.y * b.x, a.x * b.z + a.z * b.x, a.y * b.z + a.z * b.y
    return Tensor(yy + zz, xx + zz, xx + yy, *(-0.5 * value for value in mixed))


class MassModel(NamedTuple):
    """Moments about the body's origin, as polynomials in the fuel left, from the constant up."""

    dry_mass: Array
    first_moments: list[Vector]  # kg·m
    inertias: list[Tensor]  # kg·m²

    def centre(self, fuel: Array) -> Vector:
        """In m, in the body frame."""
        constant, linear, square = self.first_moments
        return (constant + (linear + square * fuel) * fuel) / (self.dry_mass + fuel)

    def inertia(self, fuel: Array) -> Tensor:
        """In kg·m², about the centre of mass."""
        total, centre = Tensor(), self.centre(fuel)
        for coefficient in reversed(self.inertias):
            total = coefficient.plus(total, fuel)
        return total.plus(_leverage(centre, centre), -(self.dry_mass + fuel))


def mass_model(
    dry_mass: Array, fuel: Array, centre: Point | None, dry: Tensor, tanks: Sequence[Tank]
) -> MassModel:
    """`dry` is the inertia about `centre`. Without tanks, fuel is spread as the dry mass is."""
    place = centre.vector if centre else NOTHING
    dry = dry.plus(_leverage(place, place), dry_mass)
    if not tanks:
        moments = [place * dry_mass, place, NOTHING]
        return MassModel(dry_mass, moments, [dry, Tensor().plus(dry, 1 / dry_mass)])

    linear = square = NOTHING
    first = second = third = Tensor()
    for tank in tanks:
        share = tank.share / sum(each.share for each in tanks)
        bottom = tank.position.vector - UP * (tank.height / 2)
        # The liquid's depth for each kg in all tanks.
        rise = tank.height * (1 / fuel if tank.capacity is None else share / tank.capacity)
        disc = Tensor(tank.radius**2 / 4, tank.radius**2 / 2, tank.radius**2 / 4)
        linear, square = linear + bottom * share, square + UP * (share * rise / 2)
        first = first.plus(_leverage(bottom, bottom), share).plus(disc, share)
        second = second.plus(_leverage(bottom, UP), share * rise)
        third = third.plus(_leverage(UP, UP), share * rise**2 / 3)
    return MassModel(dry_mass, [place * dry_mass, linear, square], [dry, first, second, third])
