"""The `strategies` section of a recipe."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from lowgate.files.settings import Count, Fraction, Number, Positive, Settings
from lowgate.scenarios.schema import Box, Disturbances

PositiveFraction = Annotated[Fraction, Field(gt=0)]


class Rescue(Settings):
    """The near and safe state that a flight goes on from."""

    height: Positive | None = None  # m; the lander's base is lifted to it
    margin: Positive | None = None  # m; the lander moves this far inside the wall it crossed
    velocity_factor: Fraction = 1
    spin_factor: Fraction = 1
    upright: bool = False


class Rescues(Settings):
    """Deny Unsuccessful Terminations. An event that is left out still ends the flight."""

    target_hit: Rescue | None = None
    ground_crash: Rescue | None = None
    out_of_bounds: Rescue | None = None
    spin_exceeded: Rescue | None = None
    rotation_exceeded: Rescue | None = None

    @model_validator(mode="after")
    def _check_cures(self) -> Self:
        cures = {
            "out_of_bounds": "margin",
            "spin_exceeded": "spin_factor",
            "rotation_exceeded": "upright",
        }
        for event, rescue in self.by_event.items():
            cure = cures.get(event, "height")
            if getattr(rescue, cure) == Rescue.model_fields[cure].default:
                raise ValueError(f"the rescue from {event} would not end it; set its `{cure}`")
        return self

    @property
    def by_event(self) -> dict[str, Rescue]:
        return {event: rescue for event, rescue in self if rescue}


class ForcedSuccess(Settings):
    """Forced Successful Observation."""

    period: Count = 2  # ordinary episodes between two forced ones


class Progression(Settings):
    """Reverse Incremental Progression: starts grow from near the target to their full size."""

    start: PositiveFraction = 0.1  # the first scale
    until: PositiveFraction = 0.5  # the share of the stage after which the scale is 1

    def scale_at(self, progress: float) -> float:
        return self.start + (1 - self.start) * min(progress / self.until, 1)


class HardStarts(Settings):
    """Each environment returns to the neighbourhood of the last start that it failed from."""

    share: Fraction = 0.2  # of all starts
    jitter: Fraction = 0.1  # the neighbourhood's reach, as a share of each start range


class FuelVariation(Settings):
    """It keeps a pilot from reading its fuel gauge as a clock."""

    share: PositiveFraction = 0.5  # of all flights, which carry more...
    extra: Fraction = 0.4  # ...by up to this share of the load
    gauge: Fraction = 0.15  # every flight's gauge is off by up to this share, either way


class RotationLimit(Settings):
    """The thesis' limit on attitude, which ends a training flight."""

    limit_deg: Annotated[Positive, Field(le=180)] = 45  # of each Euler angle
    nominal_z_deg: Annotated[Number, Field(ge=-90, le=90)] = 0  # Z is measured from here


class Strategies(Settings):
    """The training aids of a recipe or a stage."""

    dut: Rescues | None = None
    fuel_overdraft: bool = False  # engines run on an empty tank, and the debt is counted
    soft_envelope: bool = False  # leaving it ends no flight, and only `margins` counts it
    overtime: Annotated[Count, Field(le=10)] = 1  # multiplies the time limit
    fso: ForcedSuccess | None = None
    rip: Progression | None = None
    box: Box | None = None
    rotation_limit: RotationLimit | None = None
    target_scale: PositiveFraction = 1
    touchdown_scale: PositiveFraction = 1  # of every touchdown limit
    stagger: bool = False  # first episodes get time limits of all lengths
    edge_starts: Fraction = 0  # share of starts pushed toward the ends of their ranges
    hard_starts: HardStarts | None = None
    vary_fuel: FuelVariation | None = None
    vary_noise: Fraction = 0  # half of all flights get more `sensor_noise`, by up to this
    worse_faults: Fraction = 0  # faults strike later, and weaken more, by up to this share
    disturbances: Disturbances | None = None  # each on top of the scenario's own
