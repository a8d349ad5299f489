"""The limits within which an arrival is a landing."""

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, WrapSerializer, model_validator

from lowgate.arrays import Array
from lowgate.files.settings import NonNegative, Positive, TracedSettings, about

Angle = Annotated[Positive, Field(lt=90)]
# Each of these has its default only while the limit on the whole vector is absent.
_DEFAULTS = {
    "horizontal_speed": ("speed", 1),
    "vertical_speed": ("speed", 1),
    "angular_velocity_deg": ("spin_deg", 11.25),
}


class SafeArrival(NamedTuple):
    """The touchdown limits as one figure for each motion, to give pilots and rewards a scale."""

    height: float  # m
    horizontal_speed: float  # m/s
    vertical_speed: float  # m/s, the most that any landing may have
    safe_sink: float  # m/s, which is allowed at every allowed horizontal speed
    tilt_deg: float
    angular_velocity_deg: float  # °/s


class Touchdown(TracedSettings):
    """The limits of a landing. With legs they hold at first contact; without, the engines cut."""

    height: Annotated[Positive, about("m over its resting height; only without legs")] = 1
    horizontal_speed: Annotated[Positive | None, about("m/s; 1 unless `speed` is given")] = None
    vertical_speed: Annotated[Positive | None, about("m/s; 1 unless `speed` is given")] = None
    sliding_vertical_speed: Annotated[
        Positive | None, about("m/s, to which that falls at the horizontal limit")
    ] = None
    speed: Annotated[Positive | None, about("m/s in all")] = None
    path_angle_deg: Annotated[Angle | None, about("Of the velocity from straight down")] = None
    tilt_deg: Annotated[Angle, about("From the vertical with legs; else Euler X and Z, each")] = (
        11.25
    )
    angular_velocity_deg: Annotated[
        Positive | None, about("°/s about each world axis; 11.25 unless `spin_deg` is given")
    ] = None
    spin_deg: Annotated[Positive | None, about("°/s, as a norm")] = None
    fuel_reserve: Annotated[NonNegative | None, about("kg that must be left")] = None

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return data | {
            key: default
            for key, (whole, default) in _DEFAULTS.items()
            if data.get(key) is None and data.get(whole) is None
        }

    @model_validator(mode="after")
    def _check_sliding(self) -> Self:
        if self.sliding_vertical_speed is None:
            return self
        if self.horizontal_speed is None or self.vertical_speed is None:
            raise ValueError("sliding_vertical_speed: needs horizontal_speed and vertical_speed")
        if self.sliding_vertical_speed > self.vertical_speed:
            raise ValueError("sliding_vertical_speed: must be at most vertical_speed")
        return self

    def allowed_sink(self, horizontal_speed: Array) -> Array:
        """In m/s, by `vertical_speed` and `sliding_vertical_speed` alone."""
        most: Array = self.vertical_speed
        if self.sliding_vertical_speed is None:
            return most
        loss = most - self.sliding_vertical_speed
        return most - loss * horizontal_speed / self.horizontal_speed

    @property
    def safe(self) -> SafeArrival:
        """For limits that are plain numbers."""
        speed, path = self.speed or math.inf, math.radians(self.path_angle_deg or 90)
        sink = min(self.vertical_speed or math.inf, speed)
        drift = min(self.horizontal_speed or math.inf, speed * min(math.sin(path), math.sqrt(0.5)))
        if self.path_angle_deg:
            drift = min(drift, sink * math.tan(path))
        safe_sink = min(self.allowed_sink(drift) or math.inf, math.sqrt(speed**2 - drift**2))
        rate = min(self.angular_velocity_deg or math.inf, self.spin_deg or math.inf)
        return SafeArrival(self.height, drift, sink, safe_sink, self.tilt_deg, rate)


def _read_touchdown(value: Any) -> Any:
    if isinstance(value, str) and value.lower() == "contact":
        return None
    if value is None:  # a section left empty must not lift every limit
        raise ValueError("is empty; give limits, or `contact` if any contact lands")
    return value


# None, written `contact`, means that any contact over the target is a landing.
TouchdownRule = Annotated[
    Touchdown | None,
    BeforeValidator(_read_touchdown, json_schema_input_type=Touchdown | Literal["contact"]),
    WrapSerializer(lambda limits, write: write(limits) or "contact"),
]
