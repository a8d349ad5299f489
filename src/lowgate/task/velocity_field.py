"""A reference descent: the velocity that would bring a lander to rest on the target.

Its scales come from the nominal scenario, so that features and rewards follow the vehicle.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from lowgate.arrays import namespace
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

QUICKEST_DESCENT = 3.0  # s


@dataclass(frozen=True)
class VelocityField:
    """A reference velocity for every position."""

    aim_height: float  # m, of the centre; under the ground, so that the descent never stalls
    braking: float  # m/s², horizontal
    cruise_speed: float  # m/s, horizontal
    settling_time: float  # s, of the exponential approach that ends the braking
    descent_time: float  # s, of the exponential descent once over the target
    arrest: float | None = None  # m/s², upward, if the sink rate needs a limit

    @classmethod
    def for_scenario(cls, scenario: Scenario) -> Self:
        vehicle, performance = scenario.vehicle, capabilities(scenario)
        gravity = performance.gravity
        push = performance.acceleration(vehicle.fuel)
        position = performance.position
        velocity = performance.velocity
        # The even braking that would stop the middle start on the target.
        closing = -(position.x * velocity.x + position.z * velocity.z)
        needed = max(closing, 0) ** 2 / (2 * max(position.horizontal_norm(), 1) ** 3)
        if vehicle.turns:
            # It brakes by leaning while it hovers, and needs time to right itself.
            spare = math.sqrt(max(push**2 - gravity**2, (0.3 * push) ** 2))
            braking = min(max(0.5 * gravity, 0.1 * push, needed), 0.6 * spare)
            turn = performance.angular_acceleration(vehicle.fuel)
            lift = math.sqrt(push**2 - braking**2)
            settling_time = max(min(turn.x, turn.z), 1e-6) ** -0.5
        else:
            side_push, lift = performance.side_acceleration(vehicle.fuel), push
            braking, settling_time = min(max(0.5 * side_push, needed), 0.9 * side_push), 0.0
        settling_time = max(settling_time, 1 + 2 * performance.dead_time)
        # On legs there is no second try, so the drift must have died out before contact.
        descent_time = max(QUICKEST_DESCENT, 2 * settling_time if vehicle.legs else 0)
        field = cls(
            aim_height=vehicle.rest_height - performance.limits.safe_sink / 2 * descent_time,
            braking=float(braking),
            cruise_speed=float(
                max(velocity.horizontal_norm(), 0.8 * math.sqrt(braking * position.norm()))
            ),
            settling_time=settling_time,
            descent_time=descent_time,
        )
        shallow = -field.at(position).y / descent_time < performance.acceleration(0) - gravity
        if shallow and not vehicle.proportional:
            return field
        return replace(field, arrest=max(0.5 * (lift - gravity), 0.05 * push))

    def at(self, position: Vector) -> Vector:
        """Cruise, brake evenly, then settle; sink so as to reach the ground just after arriving."""
        xp = namespace(position.x)
        distance, knee = position.horizontal_norm(), self.braking * self.settling_time
        root = xp.sqrt(2 * self.braking * distance + knee**2)
        # The braking speed is root - knee. This is that over the distance, finite at zero.
        braking_rate = 2 * self.braking / (root + knee)
        closing_rate = xp.minimum(braking_rate, self.cruise_speed / (distance + 1e-3))
        time_to_go = (root - knee) / self.braking + self.descent_time
        height = position.y - self.aim_height
        sink_rate: Any = height / time_to_go
        if self.arrest:
            sink_rate = xp.minimum(sink_rate, xp.sqrt(2 * self.arrest * xp.abs(height)))
        return Vector(-closing_rate * position.x, -sink_rate, -closing_rate * position.z)
