"""The part of a flight that a pilot learns or is tuned for: from high gate to first contact.

Before it, a lander that starts from orbit is flown by a braking law. After it, the gear takes over.
And where a lidar chooses the site, the pilot's task is to land on that site, wherever it is.
"""

import math
from functools import lru_cache
from typing import NamedTuple

from lowgate.files.overrides import replaced
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.start import Ranges, Start

GATE_SPEED = 0.08  # of the orbital speed; there, curvature takes under 1% off the weight
GATE_SLOPE = 0.33  # its height over its range
WIDTH = 0.15  # of the ranges of the hand-over, either way
DESCENT_RATE_WIDTH = 0.25  # the same, for the descent rate
GRAVITY_LOSS = 1.06  # the delta-v of braking, over the speed that it takes off


class Gate(NamedTuple):
    """High gate, where the braking from orbit hands over. It lies on -X."""

    range: float  # m
    height: float
    speed: float  # m/s, level
    sink: float


def high_gate(scenario: Scenario) -> Gate | None:
    """None unless it starts on a round body, well over that gate's speed."""
    performance, gravity = capabilities(scenario), scenario.gravity
    speed = GATE_SPEED * math.sqrt(gravity * scenario.body.radius) if scenario.body else 0
    if not speed or performance.velocity.horizontal_norm() < 1.5 * speed:
        return None
    push = 0.85 * performance.acceleration(0)
    braking = min(0.85 * gravity, 0.5 * math.sqrt(max(push**2 - gravity**2, (0.3 * push) ** 2)))
    distance = speed**2 / (2 * braking)
    return Gate(distance, GATE_SLOPE * distance, speed, 0.9 * GATE_SLOPE * speed)


@lru_cache(64)
def approach_of(scenario: Scenario, gate_fuel: float | None = None) -> Scenario:
    """Return the scenario of that part. For most it is the scenario itself.

    `gate_fuel` is the propellant in kg at high gate; by default it is estimated.
    """
    if scenario.vehicle.gear:
        scenario = replaced(scenario, "vehicle.legs.gear", None)
    if (lidar := scenario.lidar) and not lidar.rehearsal:
        scenario = replaced(scenario, "lidar.rehearsal", True)
        radius = float(scenario.world().site_radius)
        scenario = replaced(scenario, "target.radius", lidar.accuracy)
        if ground := scenario.ground:
            smooth = {"craters": None, "rocks": None, "seed": None, "radius": radius}
            kept = tuple(d for d in scenario.dispersions if not d.key.startswith(_ROUGH))
            scenario = scenario.model_copy(
                update={"ground": ground.model_copy(update=smooth), "dispersions": kept}
            )
    kept = tuple(d for d in scenario.dispersions if not d.key.startswith("vehicle.legs.gear"))
    if len(kept) < len(scenario.dispersions):
        scenario = replaced(scenario, "dispersions", kept)
    return _from_gate(scenario, gate, gate_fuel) if (gate := high_gate(scenario)) else scenario


_ROUGH = ("ground.craters", "ground.rocks", "ground.seed")


def _from_gate(scenario: Scenario, gate: Gate, gate_fuel: float | None) -> Scenario:
    vehicle, performance, envelope = scenario.vehicle, capabilities(scenario), scenario.envelope

    def about(middle: float, width: float = WIDTH) -> tuple[float, float]:
        return middle - width * abs(middle), middle + width * abs(middle)

    def within(most: float) -> tuple[float, float]:
        return -most, most

    tilt, spin = 70.0, min(scenario.limits.spin_deg, (envelope and envelope.spin_deg) or 10) / 4
    if envelope and envelope.tilt_deg:
        tilt = min(tilt, float(envelope.tilt_limit((1 - WIDTH) * gate.height)) - 5)
    start = Start(
        position=Ranges(x=about(-gate.range), y=about(gate.height), z=within(0.04 * gate.range)),
        velocity=Ranges(
            x=about(gate.speed, 0.05),
            y=about(-gate.sink, DESCENT_RATE_WIDTH),
            z=within(0.04 * gate.speed),
        ),
        attitude_deg=Ranges(x=within(5), y=within(5), z=(0.7 * tilt, tilt)),
        angular_velocity_deg=Ranges(x=within(spin), y=within(spin / 2), z=within(spin)),
    )
    braked = GRAVITY_LOSS * (float(performance.velocity.horizontal_norm()) - gate.speed)
    mass = (vehicle.dry_mass + vehicle.fuel) * math.exp(
        -braked * performance.flow / performance.thrust
    )
    shares = sum(tank.share for tank in vehicle.tanks)
    tanks = tuple(
        tank.model_copy(update={"capacity": tank.capacity or vehicle.fuel * tank.share / shares})
        for tank in vehicle.tanks
    )
    fuel = gate_fuel or max(mass - vehicle.dry_mass, 0.01 * vehicle.fuel)
    lighter = vehicle.model_copy(update={"fuel": fuel, "tanks": tanks})
    kept = tuple(each for each in scenario.dispersions if each.key != "vehicle.fuel")
    ticks = min(scenario.limits.ticks, math.ceil(150 * 2 * gate.range / gate.speed))
    changes = {"start": start, "vehicle": lighter, "dispersions": kept}
    return replaced(scenario.model_copy(update=changes), "limits.ticks", ticks)
