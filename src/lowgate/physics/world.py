"""What surrounds a lander: gravity and the ground.

On a round body the world frame is the local level one. A position is the distance along the ground
from the target in x and z, and the height in y. Vectors are along the local east, up and south,
where the equator is the great circle through the target along x. So a height or a tilt means the
same as on flat ground, and keeps its precision at any range.
"""

import math
from typing import Annotated, NamedTuple, Self

from pydantic import Field

from lowgate.arrays import Array, namespace
from lowgate.errors import InputError
from lowgate.files.settings import NonNegative, Number, Positive, TracedSettings, about
from lowgate.physics.elevation import Elevation
from lowgate.physics.rotations import DEGREE, heading
from lowgate.physics.terrain import SEEDS, Craters, Rocks, Terrain
from lowgate.physics.vectors import NOTHING, UP, Vector
from lowgate.physics.zero import ZERO

SITE_RADIUS = 50.0  # m
WIDEST_LATITUDE = 0.25  # rad; the series of `transport_rate` hold to 1e-5 this far off the equator
GRAVITATIONAL_CONSTANT = 6.6743e-11  # m³/(kg·s²)
# kg/m³. Real bodies lie between 300 and 8000, so an error by a factor of 1000 falls outside.
DENSITY_RANGE = (30.0, 100_000.0)


class Body(TracedSettings):
    """A sphere that does not turn. `gravity` holds at its surface."""

    radius: Annotated[Positive, about("m")]

    def validate_density(self, gravity: float, source: str) -> None:
        """Refuse a radius that, with the surface `gravity` in m/s², gives an impossible density."""
        density = 3 * gravity / (4 * math.pi * GRAVITATIONAL_CONSTANT * self.radius)
        if not gravity or DENSITY_RANGE[0] <= density <= DENSITY_RANGE[1]:
            return
        remedy = "give body.radius in m and gravity in m/s²"
        if DENSITY_RANGE[0] <= density / 1000 <= DENSITY_RANGE[1]:
            remedy = f"the radius is in m, so for {self.radius:g} km write {1000 * self.radius:.0f}"
        raise InputError(
            f"{source}: body.radius: {self.radius:.10g} m with gravity {gravity:g} m/s² means a "
            f"density of {density:.3g} kg/m³, and real bodies have 300 to 8000; {remedy}"
        )


class Ground(TracedSettings):
    """A slope through the target. Further out, the ground has the height of its nearest edge."""

    slope_deg: Annotated[NonNegative, Field(le=45), about("Up to 45")] = 0
    bearing_deg: Annotated[Number, about("Of the way uphill, from +X toward +Z")] = 0
    radius: Annotated[
        Positive | None, about("m within which the slope holds; 50, or a wider target's radius")
    ] = None
    elevation: Annotated[Elevation | None, about("An elevation file, added to that")] = None
    craters: Annotated[Craters | None, about("`true` for the Moon's")] = None
    rocks: Annotated[Rocks | None, about("`true` for Surveyor 1's")] = None
    seed: Annotated[
        Annotated[NonNegative, Field(le=SEEDS)] | None,
        about("Of the craters and rocks; by default each flight draws its own"),
    ] = None

    @property
    def laws(self) -> list[Craters | Rocks]:
        return [law for law in (self.craters, self.rocks) if law]


class Surface(NamedTuple):
    """The ground under a point. Its normal is that of the plane on which any terrain lies."""

    altitude: Array  # m, of the point over it
    upward: Vector  # normal to it, scaled so that an offset's dot product is the altitude it adds


class World(NamedTuple):
    """In the world frame. Each number may be an array with a value for each lander."""

    surface_gravity: Array  # m/s², at the target
    slope: Vector = NOTHING  # the ground's gradient there
    site_radius: Array = SITE_RADIUS  # m, within which that holds
    terrain: Terrain | None = None
    body: Body | None = None

    @classmethod
    def of(
        cls, gravity: Array, body: Body | None, ground: Ground | None, target_radius: Array
    ) -> Self:
        if not ground:
            return cls(gravity, body=body)
        rise, radius = namespace(ground.slope_deg).tan(ground.slope_deg * DEGREE), ground.radius
        if radius is None:
            radius = namespace(target_radius).maximum(target_radius, SITE_RADIUS)
        terrain = Terrain(ground.elevation, ground.laws, 0 if ground.seed is None else ground.seed)
        rough = ground.elevation or ground.laws
        return cls(
            gravity, heading(ground.bearing_deg) * rise, radius, terrain if rough else None, body
        )

    @property
    def is_level(self) -> bool:
        return self.slope is NOTHING

    def gravity(self, position: Vector) -> Vector:
        """In m/s²."""
        if self.body is None:
            return UP * -self.surface_gravity
        return UP * (
            -self.surface_gravity * (self.body.radius / (self.body.radius + position.y)) ** 2
        )

    def transport_rate(self, position: Vector, velocity: Vector) -> Vector:
        """In rad/s, at which the local level frame turns as it follows a lander."""
        if self.body is None:
            return NOTHING
        latitude, rates = position.z / self.body.radius, velocity / (self.body.radius + position.y)
        tangent = latitude * (1 + latitude**2 * (1 / 3 + latitude**2 * (2 / 15)))
        return Vector(rates.z, -rates.x * tangent, -rates.x)

    def position_rate(self, position: Vector, velocity: Vector) -> Vector:
        """In m/s. High up, a lander moves faster than the point under it."""
        if self.body is None:
            return velocity
        square, radius = (position.z / self.body.radius) ** 2, self.body.radius
        share = radius / (radius + position.y)
        secant = 1 + square * (1 / 2 + square * (5 / 24 + square / 12))
        return Vector(velocity.x * share * secant, velocity.y, velocity.z * share)

    def surface_under(self, position: Vector) -> Surface:
        if self.is_level:
            return Surface(position.y, UP)
        distance = position.horizontal_norm()
        nearest = namespace(distance).maximum(distance, self.site_radius)
        ground = self.slope.dot(position) * self.site_radius / nearest
        if self.terrain:
            ground = ground + self.terrain.height(position.x, position.z)
        return Surface(position.y - ground, UP - self.slope * (distance <= self.site_radius))

    def height(self, x: Array, z: Array) -> Array:
        """In m, of the ground."""
        altitude = self.surface_under(Vector(x, 0.0, z)).altitude
        return 0 * x * z - altitude if self.is_level else -altitude

    def plane_under(self, position: Vector, reach: Array) -> Surface:
        """The ground as something that is `reach` m in radius would lie on it."""
        if not self.terrain:
            return self.surface_under(position)
        xp, (x, y, z) = namespace(position.x), position
        middle, east, west, south, north = self.height(
            xp.stack([x, x + reach, x - reach, x, x]), xp.stack([z, z, z, z + reach, z - reach])
        )
        ground = xp.maximum(middle, xp.maximum(east + west, south + north) / 2)
        return Surface(y - ground, UP - Vector(east - west, ZERO, south - north) / (2 * reach))

    def gradient(self, position: Vector) -> Vector:
        """Of the sloping ground's height. Off the site, that still changes with the bearing."""
        distance = position.horizontal_norm()
        nearest = namespace(distance).maximum(distance, self.site_radius)
        outward = (
            Vector(position.x, ZERO, position.z) * (1 / nearest) * (distance > self.site_radius)
        )
        return (self.slope - outward * self.slope.dot(outward)) * (self.site_radius / nearest)

    def on_site(self, position: Vector) -> Vector:
        """The nearest point at which the slope holds, seen from above."""
        distance = position.horizontal_norm()
        nearest = namespace(distance).maximum(distance, self.site_radius)
        return Vector(position.x, ZERO, position.z) * (self.site_radius / nearest)

    @property
    def relief(self) -> Array:
        """In m, how far the ground may rise above the target, and fall below it."""
        sloping = 0.0 if self.is_level else self.slope.horizontal_norm() * self.site_radius
        return sloping + (self.terrain.relief if self.terrain else 0)
