"""Deny Unsuccessful Terminations: a flight that fails goes on from a near and safe state."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from lowgate.arrays import select
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import from_euler
from lowgate.physics.vectors import Vector
from lowgate.scenarios.flight import Flight
from lowgate.scenarios.outcomes import FLYING
from lowgate.scenarios.schema import Box, Scenario
from lowgate.task.strategies.limits import happened
from lowgate.task.strategies.settings import Rescue, Rescues


def rescue(flown: Scenario, rescues: Rescues, flight: Flight) -> tuple[Flight, list[Array]]:
    """The flights after any rescue, and for each kind of rescue where it happened."""
    events = [happened(event, flown, flight) for event in rescues.by_event]
    for happened_here, remedy in zip(events, rescues.by_event.values(), strict=True):
        safe = _safe_state(flown, remedy, flight.state)
        resumed = flight._replace(state=safe, outcome=jnp.full_like(flight.outcome, FLYING))
        flight = select(happened_here, resumed, flight)
    return flight, events


def _safe_state(scenario: Scenario, remedy: Rescue, state: State) -> State:
    position = state.position
    if remedy.margin and scenario.limits.box:
        position = _back_inside(scenario.limits.box, remedy.margin, position)
    if remedy.height:
        ground = position.y - scenario.world().surface_under(position).altitude
        lifted = jnp.maximum(position.y, ground + remedy.height + scenario.vehicle.rest_height)
        position = replace(position, y=lifted)
    return State(
        position,
        state.velocity * remedy.velocity_factor,
        from_euler(position.map(jnp.zeros_like)) if remedy.upright else state.attitude,
        state.angular_velocity * remedy.spin_factor,
        state.fuel,
    )


def _back_inside(box: Box, margin: float, position: Vector) -> Vector:
    def within(value: Array, low: float, high: float) -> Array:
        step = min(margin, (high - low) / 2)
        return jnp.where(value > high, high - step, jnp.where(value < low, low + step, value))

    x, y, z = position
    return Vector(
        within(x, *box.x),
        jnp.where(y > box.ceiling, within(y, 0, box.ceiling), y),
        within(z, *box.z),
    )
