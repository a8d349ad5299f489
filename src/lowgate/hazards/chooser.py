"""lowgate's own choice of a site: the least risk, allowing for how far a landing may miss it.

It sets the nominal lander down on every point of a coarse grid, and sees how far that leans it and
how much room is left under its bells and its hull.
"""

import math
from functools import reduce
from itertools import product
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array
from lowgate.compilation import computed_once
from lowgate.physics.rotations import DEGREE
from lowgate.scenarios.schema import Scenario

GRID = 4.25  # points from the centre to the farthest footpad
STEEPEST = 12.0  # °, for a lander without a gear
SINKING = 0.2  # of the gear's stroke, by which a usual landing lowers the lander
SHARPNESS = 6.0  # the risk is e^-(this × the share of a limit that is left)
DETOUR = 0.2  # the share by which a site at the end of the reach counts as riskier


class LidarMap(NamedTuple):
    """All that a site chooser is given."""

    heights: Array  # [z, x], in m over the target, with the lidar's noise
    x: Array  # m from the target, of each column
    z: Array  # and of each row
    reach: float  # m from the target, within which the site must lie


@jax.tree_util.register_static
class Footprint(NamedTuple):
    """A nominal lander and its lidar. Places are [z, x] in points of the coarse grid."""

    pool: int  # cells of the map for each point
    spacing: float  # m, between two points
    pads: tuple[tuple[int, int], ...]
    bellies: tuple[tuple[int, int, int, float], ...]  # place, radius, and room under it in m
    steepest: float  # the tangent of the greatest tilt at rest
    scatter: float  # points, σ of a landing about its site

    @classmethod
    def of(cls, nominal: Scenario) -> Self:
        vehicle, lidar, gear = nominal.vehicle, nominal.lidar, nominal.vehicle.gear
        assert lidar and vehicle.legs  # noqa: PT018
        pads = np.array([[pad.z, pad.x] for pad in vehicle.legs.footpads])
        pool = max(round(np.linalg.norm(pads, axis=1).max() / GRID / lidar.cell), 1)
        spacing = pool * lidar.cell
        ground = min(pad.y for pad in vehicle.legs.footpads) + SINKING * (
            gear.stroke if gear else 0
        )
        parts = [(0.0, 0.0, max(vehicle.edges.x, vehicle.edges.z) / 2, -vehicle.edges.y / 2)]
        if bell := vehicle.engine.bell:
            exits = (mount.position for mount in vehicle.mounts)
            parts += [(each.z, each.x, bell.radius, each.y - bell.length) for each in exits]
        bellies = [
            (round(z / spacing), round(x / spacing), round(radius / spacing), max(y - ground, 0.01))
            for z, x, radius, y in parts
        ]
        places = tuple((int(z), int(x)) for z, x in np.round(pads / spacing))
        steepest = math.tan((gear.resting_tilt_deg if gear else STEEPEST) * DEGREE)
        return cls(pool, spacing, places, tuple(bellies), steepest, lidar.accuracy / 3 / spacing)


def margins(footprint: Footprint, heights: Array) -> Array:
    """On the coarse grid, the least share of any limit that a landing leaves: under 0, a hazard."""
    pool, count = footprint.pool, len(heights) // footprint.pool
    ground = _pooled(heights[: count * pool, : count * pool], pool, jnp.add) / pool**2
    # Means of two by two cells halve the noise, and still show a rock that matters.
    smooth = (heights[:-1, :-1] + heights[1:, :-1] + heights[:-1, 1:] + heights[1:, 1:]) / 4
    tops = _pooled(
        jnp.pad(smooth, (0, 1), mode="edge")[: count * pool, : count * pool], pool, jnp.maximum
    )
    reaches = [abs(z) + abs(x) + radius for z, x, radius, _ in footprint.bellies]
    rim = max(*reaches, *(abs(z) + abs(x) for z, x in footprint.pads))
    ground, tops = computed_once([jnp.pad(each, rim, mode="edge") for each in (ground, tops)])

    def moved(table: Array, z: int, x: int) -> Array:
        return table[rim + z :][:count, rim + x :][:, :count]

    under = [moved(ground, *pad) for pad in footprint.pads]
    fit = np.linalg.pinv(np.c_[np.ones(len(under)), footprint.pads]).round(9).tolist()
    level, south, east = (
        sum(w * each for w, each in zip(row, under, strict=True) if w) for row in fit
    )
    # On uneven pads it rocks onto three, and so leans further than the plane through all.
    misfits = (
        abs(each - level - z * south - x * east)
        for each, (z, x) in zip(under, footprint.pads, strict=True)
    )
    lean = (
        jnp.sqrt(south**2 + east**2) + 2 * reduce(jnp.maximum, misfits) / GRID
    ) / footprint.spacing
    least = 1 - lean / footprint.steepest
    for middle_z, middle_x, radius, room in footprint.bellies:
        for z, x in product(
            *(range(each - radius, each + radius + 1) for each in (middle_z, middle_x))
        ):
            least = jnp.minimum(
                least, 1 - (moved(tops, z, x) - level - z * south - x * east) / room
            )
    return least


def choose_site(footprint: Footprint, lidar: LidarMap) -> Array:
    """Its x and z in m."""
    left = margins(footprint, lidar.heights)
    x, z = (coarse(footprint, each) for each in (lidar.x, lidar.z))
    offsets = np.arange(len(left))[:, None] - np.arange(len(left))
    blur = np.float32(np.exp(-0.5 * (offsets / footprint.scatter) ** 2))
    risk = blur @ jnp.exp(-SHARPNESS * left.clip(0)) @ blur
    share = (x[None] ** 2 + z[:, None] ** 2) / lidar.reach**2
    best = jnp.argmin(
        jnp.where(share <= jnp.maximum(share.min(), 1), risk * (1 + DETOUR * share), jnp.inf)
    )
    return jnp.stack([x[best % len(x)], z[best // len(x)]])


def coarse(footprint: Footprint, places: Array) -> Array:
    """In m, of the coarse grid's columns or rows, from the map's."""
    count = len(places) // footprint.pool
    return places[: count * footprint.pool].reshape(count, -1).mean(1)


def _pooled(table: Array, pool: int, combine: Array) -> Array:
    for _ in range(2):
        rows = table[0::pool]
        for first in range(1, pool):
            rows = combine(rows, table[first::pool])
        table = rows.T
    return table
