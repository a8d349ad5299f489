"""What a descent problem consists of. Units are SI, and positions are of the lander's centre."""

import math
from typing import NamedTuple, Self

import numpy as np

from lowgate.physics.vectors import UP, Vector
from lowgate.physics.world import Body, World
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.changes import extent
from lowgate.scenarios.schema import Scenario

REACHES_GOAL = 1e-5  # the largest `Plan.shortfall`


class Drive(NamedTuple):
    """One kind of engine."""

    thrust: float  # N, at the most
    flow: float  # kg/s, at that thrust


class Craft(NamedTuple):
    """A point mass. Without side engines, its main engine points freely."""

    mass: float
    main: Drive
    sides: Drive | None

    @classmethod
    def of(cls, scenario: Scenario, fuel: float) -> Self:
        performance, sides = capabilities(scenario), scenario.vehicle.side_engines
        side_drive = Drive(sides.thrust, float(sides.flow)) if sides else None
        return cls(
            scenario.vehicle.dry_mass + fuel,
            Drive(performance.thrust, performance.flow),
            side_drive,
        )


class Goal(NamedTuple):
    """Where the descent may end: over a disc about the origin."""

    radius: float
    heights: tuple[float, float]  # over the ground
    horizontal_speed: float
    vertical_speeds: tuple[float, float]  # upward
    speed: float | None = None
    path_angle_deg: float | None = None  # from straight down

    @classmethod
    def touchdown(cls, scenario: Scenario) -> Self:
        """It takes in every landing that the scenario's rules allow."""
        vehicle, limits, radius = scenario.vehicle, scenario.touchdown, scenario.target.radius
        loaded, dry = (float(vehicle.mass_model.centre(fuel).y) for fuel in (vehicle.fuel, 0))
        lowest = vehicle.rest_height + min(loaded - dry, 0)
        if limits is None:  # any contact, even that of a corner
            return cls(radius, (lowest, vehicle.reach), math.inf, (-math.inf, math.inf))
        highest = vehicle.reach if vehicle.legs else vehicle.rest_height + limits.height
        sink, drift = limits.safe.vertical_speed, limits.horizontal_speed or limits.speed
        assert drift
        return cls(
            radius, (lowest, highest), drift, (-sink, sink), limits.speed, limits.path_angle_deg
        )


class Rules(NamedTuple):
    """What holds along the way."""

    throttle: tuple[float, float] = (0, 1)  # of the main engine
    # Stay above a cone that rises from the goal's rim. None lets the path go underground.
    glide_slope_deg: float | None = 0
    envelope_slope_deg: float | None = None  # a like cone, from the rim at the target's own height
    tilt_deg: float | None = None  # of the thrust

    def within_envelope(self, scenario: Scenario) -> "Rules":
        """With those limits of a scenario's envelope that hold for a point mass too.

        Of the tilt it takes the widest limit, and adds all by which the thrust can leave body Y.
        """
        if not (envelope := scenario.envelope):
            return self
        tilt, vehicle = None, scenario.vehicle
        if envelope.tilt_deg:
            pushes = [mount.direction.vector.map(float) for mount in vehicle.mounts]
            cants = [math.degrees(math.atan2(math.hypot(p.x, p.z), p.y)) for p in pushes]
            tilt = max(limit for _, limit in envelope.tilt_deg) + max(cants, default=0)
            tilt += math.sqrt(2) * extent(scenario, "vehicle.main_engine.gimbal.limit_deg")[1]
            tilt += extent(scenario, "vehicle.main_engine.misalignment_deg")[1]
        widest = tilt if tilt and tilt < 89 else None
        cone = None if envelope.glide_slope_range else envelope.glide_slope_deg  # else not convex
        return self._replace(envelope_slope_deg=cone, tilt_deg=widest)


class Situation(NamedTuple):
    """Where a descent begins."""

    craft: Craft
    position: np.ndarray
    velocity: np.ndarray
    gravity: float
    slopes: tuple[float, float] = (0, 0)  # the site's rise along X and along Z
    relief: float = 0  # m by which any ground lies under the target
    force: tuple[float, float, float] = (0, 0, 0)  # N, steady, from outside
    body: Body | None = None
    roughness: float = 0  # m by which the ground may be off that slope

    @classmethod
    def at_start(cls, flown: Scenario, values: np.ndarray) -> Self:
        """`values` begin with the position and the velocity."""
        world, (position, velocity) = flown.world(), values[:6].astype(float).reshape(2, 3)
        craft, peak = Craft.of(flown, flown.vehicle.fuel), capabilities(flown).peak_effort
        craft = craft._replace(main=Drive(*(peak * each for each in craft.main)))
        slopes, force = (float(world.slope.x), float(world.slope.z)), flown.force
        now = cls(
            craft,
            position,
            velocity,
            world.surface_gravity,
            slopes,
            float(world.relief),
            body=flown.body,
        )
        if world.terrain:  # a landing may be anywhere between its highest and its lowest
            now = now._replace(roughness=world.terrain.relief)
        return now._replace(force=(force.x, force.y, force.z)) if force else now

    def curvature(self, states: np.ndarray) -> np.ndarray:
        """What a round body adds to the rates of positions and velocities [6, n]."""
        world = World(self.gravity, body=self.body)
        position = Vector(*states[:3])
        velocity = Vector(*states[3:])
        swerve = world.gravity(position) - world.transport_rate(position, velocity).cross(velocity)
        return np.array(
            [*(world.position_rate(position, velocity) - velocity), *(swerve + UP * self.gravity)]
        )

    @property
    def rough_seconds(self) -> float:
        """A flight time of the right size, for a search to start from."""
        push = self.craft.main.thrust / self.craft.mass
        distance, speed = np.linalg.norm([self.position, self.velocity], axis=1)
        return float(2 * math.sqrt(distance / push) + speed / push)


class Plan(NamedTuple):
    """Thrust is constant over each of its equal intervals. Time is the last axis."""

    seconds: float
    cost: float  # in the program's own units; it rises steeply with `shortfall`
    shortfall: float  # by how much it misses the goal or the path, relative to the problem's size
    position: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray  # from thrust
    log_mass: np.ndarray  # relative to the first
