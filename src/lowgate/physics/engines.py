"""The settings of a lander's engines and jets."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from lowgate.arrays import Array, namespace
from lowgate.files.settings import Fraction, NonNegative, Number, Positive, TracedSettings, about
from lowgate.physics.body import Point
from lowgate.physics.zero import sparse

STANDARD_GRAVITY = 9.80665  # m/s², by which a specific impulse in s is an exhaust velocity
MAX_ENGINES, MAX_JETS = 12, 48
SmallAngle = Annotated[NonNegative, Field(le=20)]  # `rotations.turned` sets the bound


class Engine(TracedSettings):
    """The thrust and the propellant flow of one engine or jet."""

    thrust: Annotated[Positive, about("N, of each one at full throttle")]
    fuel_rate: Annotated[NonNegative, about("kg/s at that thrust; 0 burns nothing")] = 0
    specific_impulse: Annotated[Positive | None, about("s, in place of `fuel_rate`")] = None

    @model_validator(mode="after")
    def _check_one_rate(self) -> Self:
        if self.fuel_rate and self.specific_impulse:
            raise ValueError(
                "has both fuel_rate and specific_impulse; set one of them to null or 0"
            )
        return self

    @property
    def flow(self) -> Array:
        """In kg/s, of one at full throttle."""
        if self.specific_impulse is None:
            return sparse(self.fuel_rate)
        return self.thrust / (self.specific_impulse * STANDARD_GRAVITY)


class Nozzle(TracedSettings):
    """Where one engine or jet sits."""

    position: Annotated[Point, about("m")]
    direction: Annotated[Point, about("Of its push on the lander; any length")] = Field(
        default_factory=lambda: Point(y=1)
    )
    scale: Annotated[Positive, about("On the thrust and the flow of this one")] = 1
    fails_at: Annotated[NonNegative | None, about("s, from which it gives nothing")] = None

    @model_validator(mode="after")
    def _check_direction(self) -> Self:
        if not max(abs(value) for _, value in self.direction) > 1e-6:
            raise ValueError("direction: has no length; write one like [0, 1, 0]")
        return self


class Gimbal(TracedSettings):
    """It swings the main engines toward `limit_deg` times the X and the Z torque command."""

    limit_deg: Annotated[SmallAngle, Field(gt=0), about("About each of body X and Z; up to 20")]
    rate_deg: Annotated[Positive, about("°/s")] = 30


class Bell(TracedSettings):
    """The nozzle that hangs straight down from each mount. It must not touch the ground."""

    radius: Annotated[Positive, about("m, of its exit")]
    length: Annotated[Positive, about("m")]


def _check_throttle(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1] or not ends[1]:
        raise ValueError("expected [least, most] as shares of the thrust, like [0.1, 1]")
    return ends


class MainEngine(Engine):
    """One engine under the hull, or one at each of `mounts`."""

    throttle: Annotated[
        Annotated[tuple[Fraction, Fraction], AfterValidator(_check_throttle)] | None,
        about("[least, most], as shares of the thrust; without it, on or off"),
    ] = None
    full_throttle: Annotated[bool, about("Above that range, it can also run at 1")] = False
    can_stop: Annotated[bool, about("If false, it never goes under its least throttle")] = True
    lag: Annotated[NonNegative | None, about("s, the time constant of the thrust")] = None
    ignition_delay: Annotated[NonNegative | None, about("s, after each start")] = None
    misalignment_deg: Annotated[SmallAngle | None, about("The thrust leans this far")] = None
    misalignment_bearing_deg: Annotated[
        Number, about("The side that it leans to, from body +X toward +Z")
    ] = 0
    gimbal: Gimbal | None = None
    bell: Bell | None = None
    mounts: Annotated[
        tuple[Nozzle, ...],
        Field(max_length=MAX_ENGINES),
        about("A list of nozzles; by default, one under the hull"),
    ] = ()
    steers: Annotated[
        bool, about("Each mount has its own throttle, within the `throttle` range")
    ] = False

    @model_validator(mode="after")
    def _check_steering(self) -> Self:
        if self.full_throttle and (self.steers or self.settings[1] == 1):
            raise ValueError(
                "full_throttle: needs a shared `throttle` that ends under 1; remove it"
            )
        if self.steers and len(self.mounts) < 2:
            raise ValueError("steers: one engine cannot throttle apart; list two or more mounts")
        if self.steers and self.settings[0] == self.settings[1]:
            raise ValueError(
                "steers: needs a range of `throttle`, like [0.2, 1]; describe engines that only "
                "pulse as rcs.jets with `lift: true`"
            )
        return self

    @property
    def settings(self) -> tuple[Array, Array]:
        """The least and the most throttle while it burns."""
        return self.throttle or (1.0, 1.0)

    def nearest_setting(self, command: Array) -> Array:
        """The throttle that a command gets."""
        xp, (least, most) = namespace(command), self.settings
        burning = xp.clip(command, least, most)
        if self.full_throttle:
            burning = xp.where(command > (1 + most) / 2, 1.0, burning)
        return xp.where(command > least / 2, burning, 0.0) if self.can_stop else burning


class Jets(Engine):
    """On/off jets, which burn from the main tanks."""

    nozzles: Annotated[tuple[Nozzle, ...], Field(min_length=1, max_length=MAX_JETS)]
    lift: Annotated[bool, about("They may serve for thrust as well as for turning")] = False


class ReactionControl(TracedSettings):
    """Ideal couples, or jets."""

    torque: Annotated[Positive | None, about("N·m about each body axis; burns no fuel")] = None
    jets: Jets | None = None
    shortest_pulse: Annotated[Positive | None, about("s; at least one tick")] = None

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if (self.torque is None) == (self.jets is None):
            raise ValueError("give either torque or jets, and set the other to null")
        return self
