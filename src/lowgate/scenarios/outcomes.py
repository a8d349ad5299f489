"""The rules that end a flight."""

from enum import IntEnum
from functools import reduce

import jax.numpy as jnp

from lowgate.arrays import Array, namespace
from lowgate.physics.dynamics import Plant, State
from lowgate.physics.rotations import DEGREE, body_axes
from lowgate.scenarios.schema import Box, Scenario
from lowgate.scenarios.touchdown import Touchdown

FLYING = -1


class Outcome(IntEnum):
    """How a flight has ended."""

    TOUCHDOWN = 0
    OUT_OF_FUEL = 1
    TARGET_HIT = 2
    GROUND_CRASH = 3
    SPIN_EXCEEDED = 4
    OUT_OF_BOUNDS = 5
    TIMEOUT = 6
    ENVELOPE_EXCEEDED = 7
    # After a touchdown within the limits:
    TIPPED_OVER = 8
    BOTTOMED_OUT = 9
    ROCK_STRIKE = 10
    TOO_STEEP = 11

    @property
    def label(self) -> str:
        return self.name.lower()


# The labels of the outcomes that only a gear can bring about, as the lander settles on it.
ON_THE_GEAR = [o.label for o in (Outcome.BOTTOMED_OUT, Outcome.ROCK_STRIKE, Outcome.TOO_STEEP)]


def judge(
    scenario: Scenario, plant: Plant, state: State, ticks: Array, overdraft: bool = False
) -> Array:
    """Each lander's outcome after `ticks` ticks, or `FLYING`. The first rule that holds wins.

    With `overdraft`, a training aid, a landing needs no reserve of propellant.
    """
    vehicle, limits = scenario.vehicle, scenario.limits
    hull, lowest = plant.clearances(state)
    contact, over_target = lowest <= 0, is_over_target(scenario, state)
    spin, dry = state.angular_velocity, plant.is_dry(state.fuel)

    rules = [
        (margin < 0, Outcome.ENVELOPE_EXCEEDED) for margin in margins(scenario, state).values()
    ]
    if scenario.touchdown is None:
        rules.append((contact & over_target, Outcome.TOUCHDOWN))
    elif vehicle.legs:
        gentle = (hull > 0) & _is_gentle(scenario, scenario.touchdown, state)
        rules.append((contact & over_target & gentle, Outcome.TOUCHDOWN))
    if dry is not False:
        rules.append((contact & dry, Outcome.OUT_OF_FUEL))
    rules += [
        (contact & over_target, Outcome.TARGET_HIT),
        (contact, Outcome.GROUND_CRASH),
    ]
    if vehicle.turns:
        rules.append((spin.dot(spin) > (limits.spin_deg * DEGREE) ** 2, Outcome.SPIN_EXCEEDED))
    if scenario.touchdown and not vehicle.legs:
        altitude = plant.world.surface_under(state.position).altitude
        low = altitude < vehicle.rest_height + scenario.touchdown.height
        settled = low & _is_gentle(scenario, scenario.touchdown, state)
        rules.append((over_target & settled, Outcome.TOUCHDOWN))
    if limits.box:
        rules.append((box_margin(limits.box, state) < 0, Outcome.OUT_OF_BOUNDS))
    rules.append((ticks >= limits.ticks, Outcome.TIMEOUT))

    outcome = jnp.full_like(ticks, FLYING)
    for holds, result in reversed(rules):
        outcome = jnp.where(holds, int(result), outcome)
    if scenario.touchdown and scenario.touchdown.fuel_reserve is not None and not overdraft:
        short = (outcome == int(Outcome.TOUCHDOWN)) & (state.fuel < scenario.touchdown.fuel_reserve)
        outcome = jnp.where(short, int(Outcome.ENVELOPE_EXCEEDED), outcome)
    return outcome


def margins(scenario: Scenario, state: State) -> dict[str, Array]:
    """How far each limit of the envelope is from being broken, by key and in its unit."""
    return scenario.envelope.margins(state, scenario.target.radius) if scenario.envelope else {}


def is_over_target(scenario: Scenario, state: State) -> Array:
    """Where the centre of mass is within the target's radius, horizontally."""
    return state.position.x**2 + state.position.z**2 < scenario.target.radius**2


def box_margin(box: Box, state: State) -> Array:
    """In m, from the centre to the nearest wall or the ceiling; under zero outside."""
    x, y, z = state.position
    gaps = x - box.x[0], box.x[1] - x, z - box.z[0], box.z[1] - z, box.ceiling - y
    return reduce(namespace(x).minimum, gaps)


def _is_gentle(scenario: Scenario, limits: Touchdown, state: State) -> Array:
    velocity, spin, gentle = state.velocity, state.angular_velocity, jnp.bool(True)
    if limits.horizontal_speed is not None:
        gentle &= velocity.x**2 + velocity.z**2 < limits.horizontal_speed**2
    if limits.vertical_speed is not None:
        gentle &= abs(velocity.y) < limits.allowed_sink(velocity.horizontal_norm())
    if limits.speed is not None:
        gentle &= velocity.dot(velocity) < limits.speed**2
    if limits.path_angle_deg is not None:
        gentle &= -velocity.y >= velocity.norm() * jnp.cos(limits.path_angle_deg * DEGREE)
    if not scenario.vehicle.turns:
        return gentle
    # Seen from the body, up is (cos X sin Z, cos X cos Z, -sin X): no inverse trigonometry needed.
    up, tilt = body_axes(state.attitude).world_up, limits.tilt_deg * DEGREE
    if scenario.vehicle.legs:
        gentle &= up.y >= jnp.cos(tilt)
    else:
        gentle &= (abs(up.z) <= jnp.sin(tilt)) & (abs(up.x) <= jnp.tan(tilt) * up.y)
    if limits.angular_velocity_deg is not None:
        for rate in spin:
            gentle &= abs(rate) <= limits.angular_velocity_deg * DEGREE
    if limits.spin_deg is not None:
        gentle &= spin.dot(spin) <= (limits.spin_deg * DEGREE) ** 2
    return gentle
