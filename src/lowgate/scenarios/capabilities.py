"""What a vehicle can do, in the few figures from which features, rewards and gains take scale."""

import math
from functools import cached_property, lru_cache

from lowgate.arrays import Array
from lowgate.physics.mixer import Differential, mix_engines
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vectors import NOTHING, Vector
from lowgate.physics.zero import sparse
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.touchdown import Touchdown

GIMBAL_SECONDS = 1.0  # a gimbal steers only as far as it can swing in this time


class Capabilities:
    """A vehicle's performance figures, for a scenario whose parameters are plain numbers."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._plant = scenario, scenario.plant()
        vehicle, actuators = scenario.vehicle, self._plant.actuators
        engine, (least, most) = vehicle.engine, vehicle.engine.settings
        drives = [
            (
                setting * math.hypot(*sum((each.force for each in group), NOTHING).map(float)),
                setting * sum(float(each.flow) for each in group),
            )
            for group, setting in ((actuators.engines, most), (actuators.lifting_jets, 1))
        ]
        self.thrust = sum(thrust for thrust, _ in drives)  # N, of all that lifts, at its most
        # kg/s at that thrust, by the better specific impulse of the engines and the lifting jets
        self.flow = min((f * (self.thrust / t) for t, f in drives if t), default=drives[0][1])
        self.engine_share = drives[0][0] / (self.thrust or 1)  # of that thrust
        self.least_effort = 0.0 if engine.can_stop else self.engine_share * least / most
        self.peak_effort = 1 / most if engine.full_throttle else 1.0  # which only braking uses
        self.gravity = self._plant.world.surface_gravity  # m/s²
        self.dead_time = (engine.lag or 0) + (scenario.disturbances.command_delay or 0)  # s
        self.limits = (scenario.touchdown or Touchdown()).safe  # even where any contact lands
        middle = scenario.start.middle.tolist()
        self.position, self.velocity = Vector(*middle[:3]), Vector(*middle[3:6])  # at the start

    def acceleration(self, fuel: Array) -> Array:
        """In m/s², of all that lifts."""
        return self.thrust / (self._scenario.vehicle.dry_mass + fuel)

    def side_acceleration(self, fuel: Array) -> Array:
        """In m/s², of one side engine."""
        vehicle = self._scenario.vehicle
        assert vehicle.side_engines
        return vehicle.side_engines.thrust / (vehicle.dry_mass + fuel)

    def torque(self, gimbal_seconds: float = GIMBAL_SECONDS) -> Vector:
        """In N·m about each body axis, in its weaker sense, while hovering at the start."""
        vehicle = self._scenario.vehicle
        lift = (
            min(self.gravity * (vehicle.dry_mass + vehicle.fuel), self.thrust) * self.engine_share
        )
        swing = math.sin(self._swing(gimbal_seconds))
        return self._direct_torque + Vector(1, 0, 1) * (lift * self._gimbal_lever * swing)

    def angular_acceleration(self, fuel: Array) -> Vector:
        """In rad/s² about each body axis."""
        torque, inertia = self.torque(), self._plant.mass.inertia(fuel)
        return Vector(torque.x / inertia.xx, torque.y / inertia.yy, torque.z / inertia.zz)

    def steering_response(self, fuel: Array, effort: Array) -> Vector:
        """In rad/s² for each unit of a small torque command, at a share `effort` of the thrust."""
        lift = effort * (self.thrust * self.engine_share * self._gimbal_lever)
        inertia, (x, y, z) = self._plant.mass.inertia(fuel), self._direct_torque
        # Beside jets, a slow gimbal only trims. Alone, it is asked for no more than it can follow.
        x, z = (own + lift * self._swing(2 * GIMBAL_SECONDS if own else math.inf) for own in (x, z))
        return Vector(x / inertia.xx, y / inertia.yy, z / inertia.zz)

    @cached_property
    def steering_reach(self) -> tuple[float, ...]:
        """The largest torque command worth giving about each body axis; 0 without authority."""
        swing = self._swing(GIMBAL_SECONDS) / (self._swing(math.inf) or 1)
        pairs = zip(self._direct_torque, (swing, 0, swing), strict=True)
        return tuple(1.0 if own else by_gimbal for own, by_gimbal in pairs)

    @property
    def steers_by_gimbal_alone(self) -> bool:
        direct = self._direct_torque
        return bool(self._gimbal_lever) and not (direct.x and direct.z)

    @cached_property
    def turn_delay(self) -> float:
        """In s, from a change of the turn rate until a torque answers it."""
        scenario, engine = self._scenario, self._scenario.vehicle.engine
        age = 0.5 / scenario.sensors.rate if scenario.sensors.rate else 0  # of an average reading
        lag = (engine.lag or 0) if engine.steers else 0
        if self.steers_by_gimbal_alone:
            assert engine.gimbal
            lag = 0.25 * self._swing(GIMBAL_SECONDS) / (engine.gimbal.rate_deg * DEGREE)
        return age + lag + (scenario.disturbances.command_delay or 0)

    @cached_property
    def differential(self) -> Differential:
        """For engines that throttle apart."""
        vehicle, (least, most) = self._scenario.vehicle, self._scenario.vehicle.engine.settings
        centre = tuple(map(float, self._plant.mass.centre(vehicle.fuel)))
        return mix_engines(vehicle.mounts, centre, most - least)

    def engine_turns(self, fuel: Array) -> list[Vector]:
        """In rad/s² about each body axis, of each of those engines at full throttle."""
        thrust, inertia = self._scenario.vehicle.engine.thrust, self._plant.mass.inertia(fuel)
        return [
            Vector(*(sparse(thrust * arm) / each for arm, each in zip(arms, inertia, strict=False)))
            for arms in self.differential.torques
        ]

    @cached_property
    def _direct_torque(self) -> Vector:
        """In N·m, of all but the gimbal."""
        vehicle, torque = self._scenario.vehicle, Vector(0.0, 0.0, 0.0)
        if jets := vehicle.jets:
            levers = vehicle.mixer.levers
            torque = Vector(*map(min, levers[:3], levers[3:])) * jets.thrust
        elif vehicle.rcs:
            torque = Vector(*[vehicle.rcs.torque] * 3)
        if vehicle.engine.steers:
            torque = torque + Vector(*self.differential.levers) * vehicle.engine.thrust
        return torque

    @cached_property
    def _gimbal_lever(self) -> float:
        """In m, from the engines up to the centre of mass; 0 without a gimbal."""
        vehicle = self._scenario.vehicle
        if not vehicle.engine.gimbal:
            return 0.0
        height = sum(mount.position.y for mount in vehicle.mounts) / len(vehicle.mounts)
        return float(self._plant.mass.centre(vehicle.fuel).y) - height

    def _swing(self, seconds: float) -> float:
        """In rad, how far the gimbal gets in this time."""
        gimbal = self._scenario.vehicle.engine.gimbal
        return min(gimbal.limit_deg, gimbal.rate_deg * seconds) * DEGREE if gimbal else 0.0


capabilities = lru_cache(256)(Capabilities)
