"""The limits that hold throughout a flight. One that leaves them has failed."""

import itertools
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lowgate.arrays import Array, namespace
from lowgate.files.settings import Number, Positive, TracedSettings, about
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, acute_angle, tilt_of, twist_of

MAX_POINTS = 16
Angle = Annotated[Positive, Field(le=180)]
Point = tuple[Number, Angle]


def _as_points(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return [(0, value)]
    if not all(isinstance(point, list | tuple) and len(point) == 2 for point in value):
        raise ValueError("expected one number, or pairs of height and limit: [[15, 12], [150, 30]]")
    return value


def _by_height(points: tuple[Point, ...]) -> tuple[Point, ...]:
    if len(dict(points)) < len(points):
        raise ValueError("a height is listed twice; for a step, put the two a little apart")
    return tuple(sorted(points))


TiltLimit = Annotated[
    tuple[Point, ...],
    Field(min_length=1, max_length=MAX_POINTS),
    BeforeValidator(_as_points, json_schema_input_type=float | list[tuple[float, float]]),
    AfterValidator(_by_height),
]


class Envelope(TracedSettings):
    """Judged on the true state at every tick. Heights are of the centre of mass over the target."""

    tilt_deg: Annotated[
        TiltLimit | None, about("From the vertical: one number, or a list of [height, limit]")
    ] = None
    spin_deg: Annotated[Positive | None, about("°/s, as a norm")] = None
    glide_slope_deg: Annotated[
        Annotated[Positive, Field(lt=90)] | None,
        about("It stays above this cone, which rises from the target's rim"),
    ] = None
    glide_slope_range: Annotated[Positive | None, about("m, beyond which that cone ends")] = None
    heading_deg: Annotated[Angle | None, about("Of the twist about body Y, either way")] = None

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.glide_slope_range and not self.glide_slope_deg:
            raise ValueError("glide_slope_range: has no effect without glide_slope_deg; remove it")
        return self

    @property
    def limited(self) -> list[str]:
        """The keys that set a limit, in the order of `margins`."""
        return [key for key, limit in self if limit is not None and key.endswith("_deg")]

    def tilt_limit(self, height: Array) -> Array:
        """In degrees: linear between the points, and level beyond the first and the last."""
        assert self.tilt_deg
        xp, limit = namespace(height), self.tilt_deg[0][1] + 0 * height
        for (low, below), (high, above) in itertools.pairwise(self.tilt_deg):
            limit = limit + (above - below) * xp.clip((height - low) / (high - low), 0.0, 1.0)
        return limit

    def margins(self, state: State, target_radius: Array) -> dict[str, Array]:
        """How far each limit is from being broken, by key and in its unit."""
        xp, position, found = namespace(state.fuel), state.position, {}
        if self.tilt_deg is not None:
            found["tilt_deg"] = self.tilt_limit(position.y) - tilt_of(state.attitude) / DEGREE
        if self.spin_deg is not None:
            found["spin_deg"] = self.spin_deg - state.angular_velocity.norm() / DEGREE
        if self.glide_slope_deg is not None:
            outside = position.horizontal_norm() - target_radius
            slope = acute_angle(xp.maximum(position.y, 0), xp.abs(outside)) / DEGREE
            holds = outside > 0
            if self.glide_slope_range is not None:
                holds = holds & (outside + target_radius < self.glide_slope_range)
            found["glide_slope_deg"] = xp.where(holds, slope, 90) - self.glide_slope_deg
        if self.heading_deg is not None:
            found["heading_deg"] = self.heading_deg - xp.abs(twist_of(state.attitude)) / DEGREE
        return found
