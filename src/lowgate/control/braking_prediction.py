"""A point-mass simulation of the braking law in NumPy, from the start to the hand-over."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lowgate.control.braking import SMOOTHING, Braking, Phase
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.phases import DESCENT_RATE_WIDTH, WIDTH, Gate
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.starts import middle_start
from lowgate.scenarios.worst_draws import Draw, compute_thrust_margin, find_worst_draw

STEP_FRACTION = 0.015  # the time step, as a fraction of the range over the speed
MAX_STEP_COUNT = 1500
MIN_MASS_FRACTION = 0.5  # of the dry mass; the propellant may be overdrawn down to this mass


class BrakingCase(NamedTuple):
    """A vehicle and an initial state to simulate."""

    draw: Draw
    start: tuple[float, ...]  # position and velocity
    thrust_factor: float = 1.0  # on the thrust and the mass flow of `draw`


class HandOver(NamedTuple):
    """The state at the end of the braking phase. The last axis of each array indexes the cases."""

    x: np.ndarray  # m
    height: np.ndarray  # m; at most 0 if the flight hit the ground first
    descent_rate: np.ndarray  # m/s
    fuel: np.ndarray  # kg; negative if the tank ran dry
    time: np.ndarray  # s

    def compute_error(self, gate: Gate) -> np.ndarray:
        """Return the largest error from `gate`, in half-widths of the approach's start ranges."""
        errors = [
            (self.x / gate.range + 1) / WIDTH,
            (self.height / gate.height - 1) / WIDTH,
            (self.descent_rate / gate.sink - 1) / DESCENT_RATE_WIDTH,
        ]
        return np.nan_to_num(np.abs(errors).max(0), nan=np.inf)


@lru_cache(64)
def list_worst_cases(scenario: Scenario) -> tuple[BrakingCase, ...]:
    """Return the weakest and the strongest draw, each from the nearest and the farthest start."""
    (far, near), heights, _, (slow, fast), *_ = scenario.start.extent.tolist()
    middle = scenario.start.middle.tolist()
    near_start = near, heights[0], middle[2], fast, *middle[4:6]
    far_start = far, heights[1], middle[2], slow, *middle[4:6]
    weakest = find_worst_draw(scenario, _compute_braking_margin)
    strongest = find_worst_draw(scenario, lambda drawn: -_compute_braking_margin(drawn))
    return tuple(
        BrakingCase(draw, start)
        for draw in (weakest, strongest)
        for start in (near_start, far_start)
    )


def predict_hand_over(law: Braking, cases: Sequence[BrakingCase]) -> HandOver:
    """Simulate `cases` with perfect sensors and a rate-limited attitude.

    The numbers in `law.settings` may be arrays of shape [n, 1]; the result is then [n, cases].
    """
    scenarios = [case.draw.scenario for case in cases]
    shape = np.broadcast_shapes(np.shape(law.settings.ignition_throttle), (len(cases),))
    zeros, nominal, world = np.zeros(shape), law.nominal, law.nominal.world()
    thrust, flow, min_thrust, peak_thrust, gravity = np.transpose(
        [
            (model.thrust, model.flow, model.least_effort, model.peak_effort, model.gravity)
            for model in map(capabilities, scenarios)
        ]
    )
    thrust, flow = np.multiply([thrust, flow], [case.thrust_factor for case in cases])
    dry_mass, fuel = np.transpose([(s.vehicle.dry_mass, s.vehicle.fuel) for s in scenarios])
    forces = [(s.force.x, s.force.y, s.force.z) if s.force else (0, 0, 0) for s in scenarios]
    force, world = Vector(*np.transpose(forces)), world._replace(surface_gravity=gravity)
    start = [zeros + column for column in np.transpose([case.start for case in cases])]
    position, velocity, fuel, time = Vector(*start[:3]), Vector(*start[3:]), fuel + zeros, zeros
    tilt, max_turn_rate = zeros + nominal.start.middle[8] * DEGREE, _get_max_turn_rate(law)
    phase, start_state = Phase(*[zeros] * len(Phase._fields)), middle_start(nominal)

    for _ in range(MAX_STEP_COUNT):
        excess_speed = velocity.x - law.gate.speed
        active = (excess_speed > 1e-3 * law.gate.speed) & (position.y > 0)
        if not active.any():
            break
        distance = np.maximum(np.abs(position.x), law.gate.range)
        mass = np.maximum(dry_mass + fuel, MIN_MASS_FRACTION * dry_mass)
        step = STEP_FRACTION * distance / np.maximum(velocity.x, law.gate.speed)
        step = active * np.minimum(step, excess_speed * mass / (thrust * peak_thrust))
        state = start_state._replace(position=position, velocity=velocity, fuel=fuel)
        command, phase = law.compute_thrust(state, phase, np.minimum(step / SMOOTHING, 1))
        throttle = np.where(
            command.at_full, peak_thrust, np.clip(command.normalized_thrust, min_thrust, 1)
        )
        tilt_error = np.arctan2(-command.direction.x, command.direction.y) - tilt
        tilt = tilt + np.clip(tilt_error, -max_turn_rate * step, max_turn_rate * step)
        direction = Vector(-np.sin(tilt), np.cos(tilt), command.direction.z)
        fuel_used = throttle * flow * step
        acceleration = (
            (direction * (throttle * thrust / direction.norm()) + force) / (mass - fuel_used / 2)
            + world.gravity(position)
            - world.transport_rate(position, velocity).cross(velocity)
        )
        mean_velocity = velocity + acceleration * (step / 2)
        position = position + world.position_rate(position, mean_velocity) * step
        velocity, fuel, time = velocity + acceleration * step, fuel - fuel_used, time + step
    return HandOver(position.x, position.y, -velocity.y, fuel, time)


def _get_max_turn_rate(law: Braking) -> float:
    """Return the turn rate in rad/s to which the autopilot keeps."""
    limits, envelope = law.nominal.limits, law.nominal.envelope
    limit_deg = min(limits.spin_deg, (envelope and envelope.spin_deg) or limits.spin_deg)
    return law.autopilot.gains.spin_share * limit_deg * DEGREE


def _compute_braking_margin(scenario: Scenario) -> float:
    """Return the thrust margin after a typical burn. A higher specific impulse leaves more mass."""
    model, vehicle = capabilities(scenario), scenario.vehicle
    half_delta_v = float(model.velocity.horizontal_norm()) / 2
    acceleration_gain = np.expm1(min(half_delta_v * model.flow / model.thrust, 1))
    peak_acceleration = model.peak_effort * model.acceleration(vehicle.fuel)
    return compute_thrust_margin(scenario) + float(peak_acceleration * acceleration_gain)
