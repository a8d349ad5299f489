"""The lander. With none of the options, it is a uniform cube with on/off engines."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from lowgate.arrays import Array
from lowgate.files.settings import NonNegative, Positive, TracedSettings, about, one_of
from lowgate.physics.body import Gear, Inertia, Legs, Lengths, Point, Tank
from lowgate.physics.engines import Engine, Jets, MainEngine, Nozzle, ReactionControl
from lowgate.physics.mass import MassModel, Tensor, mass_model
from lowgate.physics.mixer import mix_jets
from lowgate.physics.vectors import Vector
from lowgate.physics.zero import sparse

MAX_TANKS = 12
COMMAND_KINDS = ("on-off", "proportional")


class Channel(NamedTuple):
    """One row of a command."""

    name: str
    least: int
    most: int
    whole: bool  # it takes whole numbers only


class Command(NamedTuple):
    """A command's rows, by what they drive."""

    throttles: Sequence[Array]  # one for all main engines, one for each, or none
    lift: Sequence[Array]  # the duty cycle of jets that lift, if there are any
    steering: Sequence[Array]  # about X, Y and Z, or along X and Z; none without such actuators

    def rows(self) -> list[Array]:
        return [*self.throttles, *self.lift, *self.steering]


class Vehicle(TracedSettings):
    """A lander's structure and actuators. Points are in m, in the body frame."""

    side: Annotated[
        Positive | None, about("m, of the cube that stands for the hull; or give `hull`")
    ] = None
    hull: Annotated[Lengths | None, about("m, the edges of a box, in place of `side`")] = None
    dry_mass: Annotated[Positive, about("kg")]
    fuel: Annotated[NonNegative, about("kg of all propellants at the start")] = 0
    main_engine: Annotated[MainEngine | None, about("Optional if the jets lift")] = None
    side_engines: Annotated[Engine | None, about("Along ±X and ±Z; it never turns")] = None
    rcs: ReactionControl | None = None
    centre_of_mass: Annotated[
        Point | None, about("A point, when dry; by default the hull's centre")
    ] = None
    inertia: Annotated[
        Inertia | None, about("When dry, about that centre; by default the uniform hull's")
    ] = None
    radii_of_gyration: Annotated[
        Lengths | None, about("m, in place of `inertia`, which then follows the mass")
    ] = None
    tanks: Annotated[tuple[Tank, ...], Field(max_length=MAX_TANKS)] = ()
    legs: Legs | None = None
    commands: Annotated[
        Annotated[str, one_of("kind of commands", lambda: COMMAND_KINDS)] | None,
        about("on-off, or proportional; the latter with a throttle, a gimbal, jets or pulses"),
    ] = None
    mixer: SkipJsonSchema[Any] = Field(default=None, exclude=True)  # follows from the jets

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if (self.side is None) == (self.hull is None):
            raise ValueError("give either side (a cube) or hull (a box), and set the other to null")
        if self.inertia and self.radii_of_gyration:
            raise ValueError("give either inertia or radii_of_gyration, and set the other to null")
        if radii := self.radii_of_gyration:
            squares = sorted(radius**2 for _, radius in radii)
            if squares[2] > 1.001 * (squares[0] + squares[1]):
                raise ValueError("radii_of_gyration: no square may top the sum of the other two")
        self._check_layout()
        if self.tanks and not self.fuel:
            raise ValueError("tanks: there is nothing in them; set `fuel`")
        for number, tank in enumerate(self.tanks):
            load = self.fuel * tank.share / sum(each.share for each in self.tanks)
            if load > 1.001 * (tank.capacity or load):
                raise ValueError(f"tanks.{number}: its {load:g} kg overflow; raise its capacity")
        if self.legs and min(pad.y for pad in self.legs.footpads) >= (base := -self.edges.y / 2):
            raise ValueError(f"legs: the hull would land first; put a y under {base:g}")
        if bell := self.engine.bell:
            lowest = min(each.position.y for each in self.mounts) - bell.length
            if not self.legs or min(pad.y for pad in self.legs.footpads) >= lowest:
                raise ValueError(
                    f"main_engine.bell: would land first; give legs under y = {lowest:g}"
                )
        if self.gear and not self.turns:
            raise ValueError("legs.gear: a vehicle with side_engines cannot tip; remove it")
        centre = tuple(map(float, self.mass_model.centre(self.fuel)))
        if self.engine.gimbal and any(each.position.y >= centre[1] for each in self.mounts):
            raise ValueError(f"main_engine: to steer by gimbal, mount it under y = {centre[1]:.3g}")
        if jets := self.jets:
            object.__setattr__(self, "mixer", mix_jets(jets.nozzles, centre, jets.lift))
            if jets.lift and not self.mixer.lift:
                raise ValueError(
                    "rcs.jets.lift: no set of these jets pushes along +Y through the centre of "
                    "mass; put jets with direction [0, 1, 0] on all sides of it"
                )
        return self

    def _check_layout(self) -> None:
        engine = self.engine
        if not (self.main_engine or self.jets_lift):
            raise ValueError("main_engine: nothing lifts it; add one, or set rcs.jets.lift")
        if self.side_engines and self.rcs:
            raise ValueError("give either side_engines (3-DOF) or rcs (6-DOF)")
        if not (self.has_valves or engine.gimbal or engine.steers):
            raise ValueError(
                "nothing steers it; give it side_engines (3-DOF), or an rcs, a main_engine.gimbal "
                "or main_engine.steers (6-DOF)"
            )
        offset = engine.mounts or engine.gimbal or engine.misalignment_deg is not None
        if not self.turns and (offset or self._has_own_mass_model):
            raise ValueError(
                "a vehicle with side_engines never turns; give it an rcs instead, or leave out "
                "centre_of_mass, inertia, tanks, and the engine's mounts, gimbal and misalignment"
            )
        if self.commands == "on-off" and (engine.steers or self.jets_lift or not self.has_valves):
            raise ValueError("commands: this layout cannot be flown on or off; remove the key")

    @property
    def turns(self) -> bool:
        return self.side_engines is None

    @property
    def engine(self) -> MainEngine:
        """The main engine. A lander on jets alone has one with no thrust and no mount."""
        return self.main_engine or _NO_ENGINE

    @property
    def jets(self) -> Jets | None:
        return self.rcs.jets if self.rcs else None

    @property
    def gear(self) -> Gear | None:
        return self.legs.gear if self.legs else None

    @property
    def jets_lift(self) -> bool:
        return self.jets is not None and self.jets.lift

    @property
    def edges(self) -> Vector:
        """In m, of the hull along the body axes."""
        return self.hull.vector if self.hull else Vector(self.side, self.side, self.side)

    @property
    def size(self) -> Array:
        """In m, the hull's longest edge."""
        return self.side if self.hull is None else -_least(-self.edges)

    @property
    def is_uniform(self) -> bool:
        """Its inertia is the same about every axis, and its centre of mass is the hull's."""
        return not (self.hull or self._has_own_mass_model)

    @property
    def _has_own_mass_model(self) -> bool:
        return bool(self.centre_of_mass or self.inertia or self.radii_of_gyration or self.tanks)

    @property
    def has_valves(self) -> bool:
        """It has jets, couples or side engines, which are on or off."""
        return bool(self.rcs or self.side_engines)

    @property
    def proportional(self) -> bool:
        """It takes commands between the whole numbers."""
        if self.commands:
            return self.commands == "proportional"
        engine, rcs = self.engine, self.rcs
        modulators = engine.throttle, engine.gimbal, rcs and rcs.jets, rcs and rcs.shortest_pulse
        return any(each is not None for each in modulators)

    @property
    def mounts(self) -> tuple[Nozzle, ...]:
        if self.engine.mounts or not self.main_engine:
            return self.engine.mounts
        under, up = Point.model_construct(y=-self.edges.y / 2), Point.model_construct(y=1)
        return (Nozzle.model_construct(position=under, direction=up),)

    @property
    def mass_model(self) -> MassModel:
        """By default the dry lander is a uniform box."""
        if self.inertia:
            dry = Tensor(*(sparse(entry) for _, entry in self.inertia))
        elif self.radii_of_gyration:
            dry = Tensor(*(self.dry_mass * radius**2 for _, radius in self.radii_of_gyration))
        else:
            x, y, z = (edge**2 for edge in self.edges)
            dry = Tensor(*(self.dry_mass * sum_ / 12 for sum_ in (y + z, x + z, x + y)))
        return mass_model(self.dry_mass, self.fuel, self.centre_of_mass, dry, self.tanks)

    @property
    def rest_height(self) -> Array:
        """In m, of the dry centre of mass when the lander stands on level ground."""
        lowest = _least(pad.y for pad in self.legs.footpads) if self.legs else -self.edges.y / 2
        return (self.centre_of_mass.y if self.centre_of_mass else 0) - lowest

    @property
    def reach(self) -> Array:
        """In m, a height of the centre of mass at which no attitude touches level ground."""
        if not self.turns:
            return self.rest_height
        pads = self.legs.footpads if self.legs else ()
        corner = -_length(self.edges) / 2
        farthest = -_least([corner, *(-_length(pad.vector) for pad in pads)])
        return farthest + _length(self.mass_model.centre(self.fuel))

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The rows of a command, in the order of `Command`."""
        throttles, lift, steering = self._channel_names
        whole = not self.proportional
        return (
            *(Channel(name, 0, 1, whole) for name in (*throttles, *lift)),
            *(Channel(name, -1, 1, whole) for name in steering),
        )

    @property
    def _channel_names(self) -> Command:
        throttles, steering = ["main_engine"] if self.main_engine else [], ["thrust_x", "thrust_z"]
        if self.engine.steers:
            throttles = [f"engine_{number}" for number in range(len(self.mounts))]
        if self.turns:
            steering = [f"torque_{axis}" for axis in "xyz" if self.rcs or self.engine.gimbal]
        return Command(throttles, ["jet_lift"] * self.jets_lift, steering)

    def split(self, command: Iterable[Array]) -> Command:
        """A command's rows, by what they drive."""
        rows = iter(command)
        return Command(*([next(rows) for _ in names] for names in self._channel_names))

    @property
    def command_names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def actuator_names(self) -> tuple[str, ...]:
        """Each throttle and the jets' lift; then each steering command's two senses."""
        throttles, lift, steering = self._channel_names
        senses = (f"{name}_{sign}" for name in steering for sign in ("plus", "minus"))
        return (*throttles, *lift, *senses)


_NO_ENGINE = MainEngine.model_construct(thrust=0.0)


def _least(values: Iterable[Any]) -> Any:
    """Of numbers, any of which may be dispersed into an array."""
    return reduce(lambda a, b: (a + b - abs(a - b)) / 2, values)


def _length(vector: Vector) -> Any:
    return (vector.dot(vector) + 0.0) ** 0.5
