"""What a scenario file holds. Units are SI, except in keys that end in `_deg`."""

import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lowgate.arrays import Array, namespace, to_truncated_normal
from lowgate.files.overrides import replaced, value_at_key
from lowgate.files.settings import (
    Count,
    FrozenDict,
    NonNegative,
    Number,
    Positive,
    TracedSettings,
    about,
    one_of,
)
from lowgate.navigation.navigator import Navigator
from lowgate.navigation.settings import AIDS, Navigation, Sensors
from lowgate.physics.dynamics import Plant
from lowgate.physics.vehicle import Vehicle
from lowgate.physics.world import Body, Ground, World
from lowgate.scenarios.envelope import Envelope
from lowgate.scenarios.faults import MAX_FAULTS, SENSORS, Fault, Strike
from lowgate.scenarios.lidar import Lidar
from lowgate.scenarios.requirements import Requirements
from lowgate.scenarios.start import Range, Start, Truncation
from lowgate.scenarios.touchdown import Touchdown, TouchdownRule

MAX_TICKS = 1_000_000
MAX_DECISION_PERIOD = 500  # ticks
MAX_DELAY = 2.0  # s
MAX_DISPERSIONS, MAX_CHOICES = 64, 64
WIDEST_SIGMAS = 6.5  # where a dispersion's Gaussian ends: under one flight in 10¹⁰ lies beyond
MAX_MODELS, MAX_PARAMETERS = 16, 64
PHYSICAL = (
    *("gravity", "ground.", "vehicle.", "sensors.", "force.", "models."),
    *("disturbances.command_delay", "disturbances.fuel_gauge"),
)
BENCHMARKS = ("3dof-v1", "3dof-v2", "3dof-v3", "6dof")


class Target(TracedSettings):
    """The circle about the origin within which to land."""

    radius: Annotated[Positive, about("m")]


class Box(TracedSettings):
    """The space that the centre must stay in."""

    x: Annotated[Range, about("m, a range")]
    z: Annotated[Range, about("m, a range")]
    ceiling: Annotated[Positive, about("m")]


class Limits(TracedSettings):
    """What ends a flight in the air."""

    ticks: Annotated[Count, Field(le=MAX_TICKS), about("The time limit, in ticks of 0.02 s")]
    # `rotations.rotate` sets the upper bound.
    spin_deg: Annotated[Positive, Field(le=1400), about("°/s, as a norm")] = 45
    box: Box | None = None
    decision_ticks: Annotated[
        Count, Field(le=MAX_DECISION_PERIOD), about("The fewest between two of a pilot's commands")
    ] = 1


Spread = Annotated[NonNegative, Field(lt=1)]


class Dispersion(TracedSettings):
    """A parameter that each flight draws anew."""

    key: Annotated[str, AfterValidator(str.lower), about("Dotted, as in vehicle.main_engine.lag")]
    spread: Annotated[Spread | None, about("Its value is scaled, uniformly within 1 ± this")] = None
    range: Annotated[Range | None, about("Or it is uniform in this range")] = None
    sigma: Annotated[NonNegative | None, about("Or Gaussian about its value, in its unit")] = None
    truncate: Annotated[
        Truncation | None,
        about("That Gaussian ends at this many σ, or at [low, high]; else at 6.5"),
    ] = None
    one_of: Annotated[
        Annotated[tuple[Number, ...], Field(min_length=1, max_length=MAX_CHOICES)] | None,
        about("Or it is one of these, with equal odds"),
    ] = None

    @model_validator(mode="after")
    def _check_one_kind(self) -> Self:
        if (
            sum(kind is not None for kind in (self.spread, self.range, self.sigma, self.one_of))
            != 1
        ):
            raise ValueError(
                "give one of spread, range, sigma and one_of; `truncate` cuts a sigma's tails"
            )
        if self.truncate and self.sigma is None:
            raise ValueError("truncate: has no effect without a sigma; remove it")
        return self

    @property
    def name(self) -> str:
        """Of its draw, in records."""
        return f"{'drawn' if self.spread is None else 'factor'}.{self.key}"

    @property
    def values(self) -> tuple[float, ...] | None:
        """Its range or its choices, if it takes no notice of the key's nominal value."""
        return self.range or self.one_of

    def at(self, uniform: Array, nominal: Array) -> Array:
        """Its draw for a uniform number: a factor for a spread, and else the value."""
        if self.sigma is not None:
            return nominal + self.sigma * to_truncated_normal(uniform, *self._cut)
        if self.one_of:
            xp, count = namespace(uniform), len(self.one_of)
            return xp.asarray(self.one_of)[xp.minimum(uniform * count, count - 1).astype(int)]
        low, high = self.ends(nominal)
        return low + (high - low) * uniform

    def ends(self, nominal: Array) -> Any:
        """Of its draw."""
        if self.sigma is not None:
            return tuple(nominal + self.sigma * end for end in self._cut)
        if self.one_of:
            return min(self.one_of), max(self.one_of)
        return self.range or (1 - self.spread, 1 + self.spread)  # type: ignore[operator]

    @property
    def _cut(self) -> tuple[float, float]:
        return self.truncate or (-WIDEST_SIGMAS, WIDEST_SIGMAS)

    def applied(self, scenario: "Scenario", drawn: Any) -> "Scenario":
        value = drawn if self.spread is None else drawn * value_at_key(scenario, self.key)
        return replaced(scenario, self.key, value)


class Disturbances(TracedSettings):
    """Where the flown lander departs from the nominal one, unknown to its pilot."""

    dry_mass: Annotated[
        Spread | None, about("Each flight scales it, uniformly within 1 ± this")
    ] = None
    thrust: Annotated[
        Spread | None, about("The same, for the main engine, or else for the jets")
    ] = None
    steering: Annotated[Spread | None, about("The same, for the RCS or side engines")] = None
    sensor_noise: Annotated[
        Annotated[NonNegative, Field(le=10)] | None,
        about("σ of position and velocity, as a share of each value"),
    ] = None
    command_delay: Annotated[
        Annotated[NonNegative, Field(le=MAX_DELAY)] | None, about("s, up to 2, rounded to ticks")
    ] = None
    fuel_gauge: Annotated[
        Annotated[Number, Field(ge=-1, le=1)] | None,
        about("It reads too high by this share of the load at the start"),
    ] = None

    @property
    def disperses(self) -> bool:
        return any(spread is not None for spread in (self.dry_mass, self.thrust, self.steering))


class Force(TracedSettings):
    """A force on the centre of mass, in N along the world's axes, unknown to the pilot."""

    x: Annotated[Number, about("N")] = 0
    y: Annotated[Number, about("N, upward")] = 0
    z: Annotated[Number, about("N")] = 0
    noise: Annotated[NonNegative | None, about("σ on each axis, drawn for each tick")] = None


def _without_nulls(named: Any) -> Any:
    return {k: v for k, v in named.items() if v is not None} if isinstance(named, dict) else named


def _named(kind: Any, most: int) -> Any:
    """A section whose keys are the user's own names. `null` removes one."""
    name = Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]*$", max_length=80)]
    checks = Field(max_length=most), BeforeValidator(_without_nulls), AfterValidator(FrozenDict)
    return Annotated[dict[name, kind], *checks]


Models: Any = _named(_named(Number, MAX_PARAMETERS), MAX_MODELS)


class Scenario(TracedSettings):
    """A landing problem."""

    gravity: Annotated[NonNegative, about("m/s², downward")]
    body: Annotated[Body | None, about("Without it, the ground is flat and gravity uniform")] = None
    vehicle: Annotated[Vehicle, about("The lander")]
    start: Annotated[Start, about("Where flights begin")]
    target: Annotated[Target, about("Where they must end")]
    touchdown: Annotated[TouchdownRule, about("How gently; `contact` takes any")] = Field(
        default_factory=Touchdown
    )
    limits: Annotated[Limits, about("What ends a flight in the air")]
    envelope: Annotated[Envelope | None, about("What must hold all the way down")] = None
    ground: Annotated[Ground | None, about("Slope and terrain; without it, level")] = None
    force: Annotated[Force | None, about("A push from outside")] = None
    sensors: Annotated[Sensors, about("Without it, the pilot is told the truth")] = Field(
        default_factory=Sensors
    )
    navigation: Annotated[Navigation | None, about("A Kalman filter; `true` for its defaults")] = (
        None
    )
    lidar: Annotated[Lidar | None, about("Hazard avoidance; `true` for its defaults")] = None
    faults: Annotated[
        tuple[Fault, ...], Field(max_length=MAX_FAULTS), about("A list of what may break in flight")
    ] = ()
    disturbances: Annotated[Disturbances, about("The commonest errors, by short names")] = Field(
        default_factory=Disturbances
    )
    dispersions: Annotated[
        tuple[Dispersion, ...],
        Field(max_length=MAX_DISPERSIONS),
        about("A list of what each flight draws anew"),
    ] = ()
    models: Annotated[
        Models | None, about("Your own force and sensor models by name, with their parameters")
    ] = None
    recipes: Annotated[
        Annotated[str, one_of("set of recipes", lambda: BENCHMARKS)] | None,
        about("Train with the built-in recipes that are tuned to this benchmark"),
    ] = None
    requirements: Annotated[Requirements | None, about("What `verify` must show")] = None

    @property
    def problem(self) -> Self:
        """Without what changes no flight."""
        return self.model_copy(update={"requirements": None})

    @property
    def fuel_reserve(self) -> Any:
        """In kg, that a landing must leave."""
        reserve = self.touchdown and self.touchdown.fuel_reserve
        return 0.0 if reserve is None else reserve

    def world(self) -> World:
        return World.of(self.gravity, self.body, self.ground, self.target.radius)

    def plant(self) -> Plant:
        return Plant(self.vehicle, self.world(), [each.failure for each in self.strikes()])

    def strikes(self) -> list[Strike]:
        """Each mode of each fault, once flights have drawn them."""
        return [strike for fault in self.faults for strike in fault.strikes(self.vehicle)]

    @property
    def has_sensor_faults(self) -> bool:
        return any(mode.part in SENSORS for fault in self.faults for mode in fault.one_of)

    @property
    def has_actuator_faults(self) -> bool:
        nozzles = [*self.vehicle.mounts, *(self.vehicle.jets.nozzles if self.vehicle.jets else ())]
        parts = {mode.part for fault in self.faults for mode in fault.one_of} - {None, *SENSORS}
        return bool(parts) or any(each.fails_at is not None for each in nozzles)

    @property
    def unmeasured(self) -> list[str]:
        """Of position and velocity, those that navigation takes no fix of."""
        aids = self.navigation.aids(self.sensors) if self.navigation else AIDS
        return [name for name in ("position", "velocity") if name not in aids]

    @property
    def units(self) -> dict[str, int]:
        """How many there are of each part that can fail."""
        vehicle, beams = self.vehicle, self.sensors.beams
        valves = 3 * bool(vehicle.rcs) + 2 * bool(vehicle.side_engines)
        return dict.fromkeys(SENSORS, 1) | {
            "engine": len(vehicle.mounts),
            "jet": len(vehicle.jets.nozzles) if vehicle.jets else valves,
            "gimbal": int(bool(vehicle.engine.gimbal)),
            "accelerometer": int(bool(self.navigation)),
            "beams": beams.count if beams else 0,
            **dict.fromkeys(("attitude", "angular_velocity"), int(vehicle.turns)),
        }

    def navigator(self) -> Navigator | None:
        """The filter that is designed for this scenario, unless it flies with another's."""
        if not self.navigation or self.navigation.navigator:
            return self.navigation.navigator if self.navigation else None
        low = high = self.ground.slope_deg if self.ground else 0
        for each in self.dispersions:
            if each.key == "ground.slope_deg":
                low, high = (end * (1 if each.spread is None else high) for end in each.ends(high))
        slope = math.tan(math.radians(math.sqrt((low**2 + low * high + high**2) / 3))) / 2**0.5
        world = self.world()
        ground = slope, float(world.site_radius), world.terrain.roughness if world.terrain else 0
        return Navigator(self.navigation, self.sensors, self.gravity, *ground)

    @model_validator(mode="after")
    def _check_navigation(self) -> Self:
        aids = self.navigation and self.navigation.aids(self.sensors)
        if self.navigation and self.body:
            raise ValueError("navigation: its filter assumes flat ground; remove it, or `body`")
        for name in ("accelerometer", "beams"):
            if getattr(self.sensors, name) and aids is None:
                raise ValueError(
                    f"sensors.{name}: only a filter reads this; add `navigation: true`"
                )
        if aids is not None and ("beams" in aids) != bool(self.sensors.beams):
            raise ValueError("navigation.uses: must list `beams` if, and only if, sensors has them")
        for name in self.unmeasured:
            keys = [f"sensors.{kind}.{name}" for kind in ("noise", "bias")]
            keys += [f"{key}_share" for key in keys if name == "position"]
            keys = [key for key in keys if value_at_key(self, key)]
            keys += [
                f"faults.{n}" for n, f in enumerate(self.faults) for m in f.one_of if m.part == name
            ]
            for key in keys:
                raise ValueError(
                    f"{key}: has no effect, since the filter takes no {name} fix; list `{name}` "
                    "under navigation.uses, or remove this"
                )
        return self

    @model_validator(mode="after")
    def _check_ground(self) -> Self:
        if self.ground and self.ground.seed is not None and not self.ground.laws:
            raise ValueError("ground.seed: has no effect without craters or rocks; remove it")
        if self.vehicle.gear and not self.touchdown:
            raise ValueError("vehicle.legs.gear: has no effect where any contact lands; remove it")
        if self.lidar and not (self.vehicle.legs and len(self.vehicle.legs.footpads) > 2):
            raise ValueError("lidar: chooses a site for three or more vehicle.legs; add them")
        if self.lidar and self.lidar.reach + self.lidar.accuracy > self.target.radius:
            raise ValueError(
                "lidar: a landing within its reach and accuracy could miss the target; lower them, "
                "or raise target.radius"
            )
        return self

    @model_validator(mode="after")
    def _check_faults(self) -> Self:
        for number, fault in enumerate(self.faults):
            for mode in fault.one_of:
                if mode.part and not (count := self.units[mode.part]):
                    raise ValueError(f"faults.{number}: this lander has no {mode.part}; remove it")
                if isinstance(mode.unit, int) and mode.unit >= count:
                    raise ValueError(
                        f"faults.{number}: unit: must be from 0 to {count - 1}, not {mode.unit}"
                    )
        return self

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        start, rest = self.start, self.vehicle.rest_height
        if start.position.y[0] <= rest:
            z_up = start.position.z[0] > rest
            hint = ". Y is up here: if your height is in z, give (x, z, -y)" if z_up else ""
            raise ValueError(f"start.position.y: reaches the ground; keep it above {rest:g}{hint}")
        if not self.vehicle.turns and start.extent[6:].any():
            raise ValueError("start: a vehicle with side_engines cannot start tilted or turning")
        return self

    @model_validator(mode="after")
    def _check_attitude_limits(self) -> Self:
        for key in ("envelope.tilt_deg", "envelope.spin_deg", "envelope.heading_deg"):
            if not self.vehicle.turns and value_at_key(self, key):
                raise ValueError(f"{key}: a vehicle with side_engines never turns; remove it")
        return self

    @model_validator(mode="after")
    def _check_dispersions(self) -> Self:
        """Both ends of each must make a valid scenario."""
        steady = self.model_copy(update={"dispersions": ()}) if self.dispersions else self
        for number, dispersion in enumerate(self.dispersions):
            key, place = dispersion.key, f"dispersions.{number}"
            if key.startswith("start."):
                raise ValueError(f"{place}: give a start's range under start, or its start.sigma")
            if key.startswith(("ground.elevation", "ground.craters", "ground.rocks")):
                raise ValueError(f"{place}: {key:.80} is the same for every flight; remove it")
            if not key.startswith(PHYSICAL):
                raise ValueError(f"{place}: {key:.80} is not physical; use {', '.join(PHYSICAL)}")
            if not isinstance(value_at_key(self, key, place), float):
                raise ValueError(f"{place}: {key} holds no number; give it a nominal value first")
            if key in (other.key for other in self.dispersions[:number]):
                raise ValueError(f"{place}: {key} is listed twice; keep one")
            for end in dispersion.ends(value_at_key(self, key)):
                where = f"{place}, at {end:g}"
                if dispersion.sigma is not None:
                    where += " (the Gaussian's tail; cut it with `truncate: 3`, or lower sigma)"
                self.from_data(dispersion.applied(steady, end).to_data(), where)
        return self
