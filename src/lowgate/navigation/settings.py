"""The `sensors` and `navigation` sections of a scenario."""

from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from lowgate.files.settings import (
    AS_TRIPLE,
    AS_TRUE,
    Count,
    NonNegative,
    Positive,
    TracedSettings,
    about,
    one_of,
)

MAX_BEAMS = 8
AIDS = ("beams", "position", "velocity")


class AxisSigmas(TracedSettings):
    """A standard deviation for each axis. One number stands for all three."""

    x: NonNegative = 0
    y: NonNegative = 0
    z: NonNegative = 0

    short_forms = (
        AS_TRIPLE,
        {"type": "number"},
    )

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        if isinstance(data, list) and len(data) == 3:
            return dict(zip("xyz", data, strict=True))
        return dict.fromkeys("xyz", data) if type(data) in (int, float) else data


class Errors(TracedSettings):
    """Standard deviations, on each axis."""

    position: Annotated[NonNegative, about("m")] = 0
    position_share: Annotated[NonNegative, about("Of the range to the target, added to that")] = 0
    velocity: Annotated[NonNegative, about("m/s")] = 0
    attitude_deg: Annotated[NonNegative, Field(le=5), about("Up to 5")] = 0
    angular_velocity_deg: Annotated[NonNegative, about("°/s")] = 0


class Accelerometer(TracedSettings):
    """Standard deviations in m/s², on each body axis."""

    bias: Annotated[NonNegative, about("Drawn for each flight")] = 0
    noise: Annotated[NonNegative, about("Drawn for each tick")] = 0


class Beams(TracedSettings):
    """From the centre of mass, evenly spaced about body -Y. The first leans toward body +X."""

    count: Annotated[Count, Field(le=MAX_BEAMS), about(f"Up to {MAX_BEAMS}")] = 3
    angle_deg: Annotated[NonNegative, Field(lt=90), about("Off body -Y")] = 22.5
    range_noise: Annotated[NonNegative, about("m, σ")] = 0
    range_share: Annotated[NonNegative, about("Of the range, added to that")] = 0
    rate_noise: Annotated[NonNegative, about("m/s, σ of the range rate")] = 0
    reach: Annotated[Positive, about("m, the longest range that returns")] = 1e6
    least_height: Annotated[NonNegative, about("m over the ground; lower, none returns")] = 0


class Sensors(TracedSettings):
    """The errors and the rate of the readings."""

    rate: Annotated[
        Annotated[Positive, Field(le=50)] | None,
        about("Hz, up to 50; a reading is held until the next"),
    ] = None
    noise: Annotated[Errors | None, about("Drawn for each reading")] = None
    bias: Annotated[Errors | None, about("Drawn for each flight")] = None
    longest_range: Annotated[
        Positive | None, about("m, past which `position_share` stops growing")
    ] = None
    accelerometer: Annotated[Accelerometer | None, about("For `navigation`")] = None
    beams: Annotated[Beams | None, about("Range and range rate, for `navigation`")] = None


class InitialError(TracedSettings):
    """Of the estimate that the filter is handed at the start, as standard deviations."""

    position: Annotated[AxisSigmas, about("m")] = Field(default_factory=AxisSigmas)
    velocity: Annotated[AxisSigmas, about("m/s")] = Field(default_factory=AxisSigmas)


class Navigation(TracedSettings):
    """A Kalman filter gives the pilot its position, velocity and attitude."""

    uses: Annotated[
        tuple[Annotated[str, one_of("sensor", lambda: AIDS)], ...] | None,
        Field(max_length=len(AIDS)),
        about(
            "Any of beams, position and velocity; the beams if there are any, or else the other two"
        ),
    ] = None
    initial_error: InitialError = Field(default_factory=InitialError)
    gate: Annotated[Positive, about("σ, beyond which a reading is taken to be wild")] = 4
    patience: Annotated[Positive, about("s, after which readings that agree are believed")] = 1
    navigator: SkipJsonSchema[Any] = Field(default=None, exclude=True)  # if designed for another

    short_forms = (AS_TRUE,)

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        return {} if data is True else data

    def aids(self, sensors: Sensors) -> tuple[str, ...]:
        """`uses`, or its default."""
        usual = ("beams",) if sensors.beams else ("position", "velocity")
        return usual if self.uses is None else self.uses
