"""Craters and rocks, drawn by the published size laws as a function of place and of a seed.

Nothing is stored. The sizes of each kind are split into classes. Each class has a grid whose cells
hold one feature each, and a hash of the cell gives that feature's place, size and depth.
"""

import math
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import jax
import numpy as np
from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from lowgate.arrays import Array, namespace
from lowgate.compilation import computed_once
from lowgate.files.settings import AS_TRUE, Positive, Settings, about
from lowgate.physics.elevation import Elevation

SEEDS = 2**24  # float32 holds every one
MAX_CLASSES = 12
# A crater's depth over its diameter, by the share of craters that are shallower.
DEPTHS = ((0.0, 0.03), (0.5, 0.07), (0.8, 0.10), (0.97, 0.15), (1.0, 0.20))
RIM, APRON = 0.2, 1.4  # the rim's share of the depth; and the radii within which it falls away


class SizeLaw(Settings):
    """On each m² lie `density`·D^-`exponent` features that are over D m wide."""

    width: ClassVar[float] = 1  # of the ground that a feature changes, in its diameters

    density: Positive
    exponent: Annotated[Positive, Field(le=6)]
    diameters: Annotated[tuple[Positive, Positive], about("m, the least and the most")]
    classes: SkipJsonSchema[Any] = Field(default=None, exclude=True)  # follows from the rest

    short_forms = (AS_TRUE,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {} if data is True else data

    @model_validator(mode="after")
    def _choose_classes(self) -> Self:
        if self.diameters[0] >= self.diameters[1]:
            raise ValueError("diameters: expected [least, most], like [2, 60]")
        for classes in range(1, MAX_CLASSES + 1):
            object.__setattr__(self, "classes", classes)
            if all(self.width * most <= cell for _, most, cell in self.grids()):
                return self
        raise ValueError("they would cover the ground; lower the density, or narrow the diameters")

    def grids(self) -> Iterator[tuple[float, float, float]]:
        """In m, each class's least and most diameter, and the side of its cells."""
        least, most = self.diameters
        edges = (least * (most / least) ** (n / self.classes) for n in range(self.classes + 1))
        for low, high in pairwise(edges):
            yield low, high, (self.density * (low**-self.exponent - high**-self.exponent)) ** -0.5

    def diameter(self, low: Array, high: Array, uniform: Array) -> Array:
        """The law's inverse within one class."""
        xp, rarity = namespace(uniform), 1 - uniform * (1 - (high / low) ** -self.exponent)
        return low * xp.exp(xp.log(rarity) * (-1 / self.exponent))


@jax.tree_util.register_static
class Craters(SizeLaw):
    """Bowls with a raised rim. By default, the Moon's where they are densest."""

    width: ClassVar[float] = APRON

    density: Annotated[Positive, about("Craters over 1 m wide, on each m²")] = 0.079
    exponent: Annotated[Positive, Field(le=6), about("Of the size law")] = 2
    diameters: Annotated[tuple[Positive, Positive], about("m, the least and the most")] = (2, 60)

    def scale(self, diameter: Array, uniform: Array) -> Array:
        """In m, its depth from the rim to the floor."""
        xp, share = namespace(uniform), DEPTHS[0][1]
        for (first, low), (last, high) in pairwise(DEPTHS):
            share = share + xp.clip(uniform - first, 0, last - first) * (
                (high - low) / (last - first)
            )
        return share * diameter

    def profile(self, squared: Array) -> Array:
        """The rise over that scale, at this squared share of its radius from its centre."""
        xp = namespace(squared)
        apron = xp.clip((APRON**2 - squared) * (1 / (APRON**2 - 1)), 0, 1)
        return xp.minimum(squared - 1, 0) + RIM * apron * apron


@jax.tree_util.register_static
class Rocks(SizeLaw):
    """Half ellipsoids. By default, as many as Surveyor 1 saw."""

    density: Annotated[Positive, about("Rocks over 1 m wide, on each m²")] = 0.00234
    exponent: Annotated[Positive, Field(le=6), about("Of the size law")] = 2.11
    diameters: Annotated[tuple[Positive, Positive], about("m, the least and the most")] = (0.3, 2)
    height: Annotated[Positive, about("Over the diameter")] = 0.6

    def scale(self, diameter: Array, uniform: Array) -> Array:
        return self.height * diameter

    def profile(self, squared: Array) -> Array:
        xp = namespace(squared)
        return xp.sqrt(xp.maximum(1 - squared, 0))


class Features(NamedTuple):
    """Those of one class, in the cells under some points. Lengths are in cells."""

    law: Craters | Rocks
    sideways: Array  # the square of each point's distance along x from its feature's centre
    centre_z: Array
    sharpness: Array  # one over the square of its radius
    scale: Array  # m

    @classmethod
    def of(
        cls,
        law: Craters | Rocks,
        grid: tuple[float, float, float],
        key: Array,
        along: Array,
        rows: Array,
    ) -> Self:
        """For points that lie `along` x, in these `rows` of cells."""
        (low, high, cell), column = grid, namespace(along).floor(along)
        bits = mixed(mixed(key, _word(column)), _word(rows))
        diameter = law.diameter(low, high, unit_bits(bits, 16, 10))
        room, scale = 1 - diameter * (law.width / cell), law.scale(diameter, unit_bits(bits, 26, 6))
        centre_x, centre_z = (0.5 + room * (unit_bits(bits, n, 8) - 0.5) for n in (0, 8))
        return cls(
            law, (along - column - centre_x) ** 2, centre_z, (2 * cell / diameter) ** 2, scale
        )

    def rise(self, row: Array | None, across: Array) -> Array:
        """In m, so far `across` their cells. Given a `row`, of those cells alone."""
        sideways, centre_z, sharpness, scale = (
            each if row is None else each[row] for each in self[1:]
        )
        return scale * self.law.profile(sharpness * (sideways + (across - centre_z) ** 2))


class Terrain(NamedTuple):
    """All that lies on the ground's plane."""

    elevation: Elevation | None
    laws: list[Craters | Rocks]
    seed: Array

    def height(self, x: Array, z: Array) -> Array:
        """In m. A map is far quicker if `x` is a row, and `z` a column of NumPy's that rises."""
        xp, numbers, features, places = namespace(x), count(), list[Features](), []
        is_map = isinstance(z, np.ndarray) and z.shape[1:] == (1,) and np.shape(x)[:-1] == (1,)
        for law in self.laws:
            for low, high, cell in law.grids():
                key = mixed(xp.asarray(self.seed).astype(xp.uint32), np.uint32(next(numbers)))
                along, across = (v * (1 / cell) + unit_bits(key, n, 8) for v, n in ((x, 0), (z, 8)))
                rows, chosen = xp.floor(across), None
                within = across - rows
                if is_map:  # all the rows of the map that cross a cell share its features
                    chosen = (rows - rows[:1]).astype(int).ravel()
                    rows = rows[:1] + np.arange(int(np.ptp(z) / cell) + 2)[:, None]
                features.append(Features.of(law, (low, high, cell), key, along, rows))
                places.append((chosen, within))

        def rises(places: list[tuple[Array, Array]]) -> Array:
            return sum(each.rise(*place) for each, place in zip(features, places, strict=True))

        if is_map and features and xp is not np:  # XLA vectorises a slice, and not a gather
            features = computed_once(features)
            total = jax.lax.map(rises, places)
        else:
            total = computed_once(rises(places))
        return total + self.elevation.height(x, z) if self.elevation else total

    @property
    def roughness(self) -> float:
        """In m, about the standard deviation of the height, for plain numbers."""
        x, z = np.random.default_rng(0).uniform(-300, 300, (2, 4096))
        return float(np.std(self.height(x, z)))

    @property
    def relief(self) -> float:
        """In m, more than any height or depth, for plain numbers."""
        shares = (getattr(law, "height", DEPTHS[-1][1]) for law in self.laws)
        tallest = (
            s * high for law, s in zip(self.laws, shares, strict=True) for _, high, _ in law.grids()
        )
        return math.fsum(tallest) + (self.elevation.relief if self.elevation else 0)


def _word(number: Array) -> Array:
    xp = namespace(number)
    return number.astype(xp.int32).astype(xp.uint32)


def mixed(key: Array, word: Array) -> Array:
    """A 32-bit hash of two words, by MurmurHash3's finaliser."""
    with np.errstate(over="ignore"):
        bits = key + (word + np.uint32(1)) * np.uint32(0x9E3779B9)
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
            bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    return bits ^ (bits >> 16)


def unit_bits(bits: Array, first: int, length: int) -> Array:
    """Some bits of a hash, as a number between 0 and 1."""
    xp, field = namespace(bits), (bits >> first) & (2**length - 1)
    return (field.astype(xp.int32).astype(xp.float32) + 0.5) * 2.0**-length
