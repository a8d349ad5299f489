"""The settings of a lander's structure. Positions are in m, in the body frame."""

from itertools import pairwise
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from lowgate.arrays import Array, namespace
from lowgate.files.settings import AS_TRIPLE, NonNegative, Number, Positive, TracedSettings, about
from lowgate.physics.vectors import Vector
from lowgate.physics.zero import sparse

MAX_FOOTPADS, MAX_STAGES = 12, 8


class Point(TracedSettings):
    """Along the body axes, whose origin is the hull's centre. Write `[x, y, z]` for short."""

    x: Number = 0
    y: Number = 0
    z: Number = 0

    short_forms = (AS_TRIPLE,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, list | tuple):
            return data
        if len(data) != 3:
            raise ValueError("expected three numbers, as [x, y, z]")
        return dict(zip("xyz", data, strict=True))

    @property
    def vector(self) -> Vector:
        return Vector(self.x, self.y, self.z).map(sparse)


class Lengths(Point):
    """A length along or about each body axis. Write `[x, y, z]` for short."""

    x: Positive
    y: Positive
    z: Positive


class Inertia(TracedSettings):
    """The tensor's entries in kg·m², so that xy is minus the integral of x·y dm."""

    xx: Annotated[Positive, about("The moment about body X")]
    yy: Annotated[Positive, about("The moment about body Y")]
    zz: Annotated[Positive, about("The moment about body Z")]
    xy: Annotated[Number, about("-∫x·y dm")] = 0
    xz: Annotated[Number, about("-∫x·z dm")] = 0
    yz: Annotated[Number, about("-∫y·z dm")] = 0

    @model_validator(mode="after")
    def _check_possible(self) -> Self:
        rows = [self.xx, self.xy, self.xz], [self.xy, self.yy, self.yz], [self.xz, self.yz, self.zz]
        least, middle, most = np.linalg.eigvalsh(rows)
        if least <= 0 or most > 1.001 * (least + middle):
            raise ValueError(
                f"no body has the principal moments {least:.4g}, {middle:.4g} and {most:.4g}; "
                "each must be positive, and at most the sum of the other two"
            )
        return self


class Tank(TracedSettings):
    """An upright cylinder. Its liquid lies at the bottom, and all tanks drain in proportion."""

    position: Annotated[Point, about("m, of its centre")]
    share: Annotated[Positive, about("Of `fuel`, relative to the other tanks")] = 1
    radius: Annotated[NonNegative, about("m")] = 0
    height: Annotated[NonNegative, about("m")] = 0
    capacity: Annotated[Positive | None, about("kg; by default it starts full")] = None


def _check_stages(stages: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if any(before[0] >= after[0] for before, after in pairwise(stages)):
        raise ValueError("expected [stroke, force] for each stage, with rising strokes")
    return stages


class Gear(TracedSettings):
    """Legs that crush along body Y. With these, a landing must also come to rest."""

    crush: Annotated[
        tuple[tuple[Positive, Positive], ...],
        Field(min_length=1, max_length=MAX_STAGES),
        AfterValidator(_check_stages),
        about("For each stage, the stroke in m up to which it holds, and its force in N"),
    ]
    pad_radius: Annotated[Positive, about("m")] = 0.1
    friction: Annotated[Positive, about("Between a pad and the ground")] = 0.7
    resting_tilt_deg: Annotated[Positive, Field(lt=90), about("The most, at rest")] = 12

    @property
    def stroke(self) -> Array:
        """In m, at which a leg bottoms out."""
        return self.crush[-1][0]

    def force_at(self, strokes: Array) -> Array:
        """In N, that crushes a leg further."""
        force = self.crush[0][1]
        for (end, _), (_, later) in pairwise(self.crush):
            force = namespace(strokes).where(strokes < end, force, later)
        return force


class Legs(TracedSettings):
    """With legs, a landing is judged at the first contact of a footpad."""

    footpads: Annotated[
        tuple[Point, ...], Field(min_length=1, max_length=MAX_FOOTPADS), about("A list of points")
    ]
    gear: Gear | None = None

    @model_validator(mode="after")
    def _check_stance(self) -> Self:
        if self.gear and len(self.footpads) < 3:
            raise ValueError("gear: it takes three footpads to stand; add some")
        return self
