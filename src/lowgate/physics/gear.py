"""After first contact: a lander on crushable legs with friction, with its engines off.

Each footpad is a stiff spring against the ground, along its normal and across it, and slides where
friction cannot hold it. A leg shortens along body Y while its load tops its crushing force, and
never grows again. Arrays for footpads have them along the first axis.
"""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.compilation import computed_once
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import Plant, State, tumble
from lowgate.physics.rotations import body_axes
from lowgate.physics.vectors import UP, Vector

# The springs are as stiff and as damped as the step allows, so a finer step is nearer to rigid.
FREQUENCY = 0.6  # rad for each step, the most at which the lander rings on its pads
DAMPING = 4  # steps
ROUNDS = 3
TOUCHING = 0.01  # m


def _disc(rings: int) -> np.ndarray:
    """Points [2, n] that fill a unit disc evenly."""
    turns = [
        (r / rings) * np.exp(2j * np.pi * np.arange(6 * r) / (6 * r)) for r in range(1, rings + 1)
    ]
    points = np.concatenate([[0], *turns])
    return np.array([points.real, points.imag], np.float32)


_BELL, _BASE = _disc(3), np.float32(np.mgrid[-0.5:0.5:4j, -0.5:0.5:4j]).reshape(2, -1)


class Stance(NamedTuple):
    """A batch of landers on their gear."""

    state: State
    strokes: Array  # m, by which each leg has shortened
    grips: Vector  # N, of friction on each pad
    relief: Array  # N, that each leg's giving way takes off its load


def pad_offsets(plant: Plant, state: State, strokes: Array = 0.0) -> Vector:
    """In m from the centre of mass, in the world frame."""
    assert plant.vehicle.legs
    rows = [[value + 0 * state.fuel for _, value in pad] for pad in plant.vehicle.legs.footpads]
    pads = Vector(*namespace(state.fuel).asarray(rows).swapaxes(0, 1)) + UP * strokes
    return plant.offset_of(state, pads)


def is_past_its_pads(offsets: Vector) -> Array:
    """Where the centre of mass is not over the polygon of the footpads, and so tips over.

    All the pads then lie on one side of it.
    """
    x, z = offsets.x, offsets.z
    return (x[:, None] * z[None] - z[:, None] * x[None] >= 0).all(1).any(0)


def is_too_steep(plant: Plant, state: State) -> Array:
    """Where it would tip over if it were set down on the ground that lies under it."""
    offsets = pad_offsets(plant, state)
    upward = plant.world.plane_under(state.position, offsets.horizontal_norm().max(0)).upward
    # The shortest turn from its own up to the ground's is a reflection in each of two planes.
    up = body_axes(state.attitude).y
    for mirror in (up, up + upward / upward.norm()):
        offsets = offsets - mirror * (2 * offsets.dot(mirror) / mirror.dot(mirror))
    return is_past_its_pads(offsets)


def belly_clearance(plant: Plant, state: State) -> Array:
    """In m, the least between the ground and the hull's base or an engine's bell."""
    vehicle, zeros = plant.vehicle, 0 * state.fuel
    (x, z), edges = _BASE[..., None], vehicle.edges
    parts = [Vector(x * edges.x, 0 * x - edges.y / 2, z * edges.z)]
    if bell := vehicle.engine.bell:
        x, z = _BELL[..., None] * bell.radius
        rim = Vector(x, 0 * x - bell.length, z)
        parts += [mount.position.vector + rim for mount in vehicle.mounts]
    points = jax.tree.map(lambda *rows: jnp.concatenate([row + zeros for row in rows]), *parts)
    places = state.position + plant.offset_of(state, points)
    return plant.world.surface_under(places).altitude.min(0)


def stand(plant: Plant, now: Stance, ticks: int, substeps: int) -> tuple[Stance, Array, Array]:
    """Advance a few ticks. Also gives how many pads touched, and the states [ticks, 14, batch]."""
    legs, first, step = plant.vehicle.legs, now.state, TICK / substeps
    assert legs and legs.gear  # noqa: PT018
    gear, load = legs.gear, jnp.maximum(first.fuel, 0)
    mass, inertia = plant.vehicle.dry_mass + load, plant.mass.inertia(load)
    begun = pad_offsets(plant, first, now.strokes)
    # For so short a time, the ground under each pad is a plane.
    altitude, upward = plant.world.plane_under(first.position + begun, gear.pad_radius)
    upward = upward.map(lambda part: part + 0 * altitude)
    normal, gaps = computed_once((upward / upward.norm(), altitude / upward.norm()))
    least = reduce(jnp.minimum, inertia[:3])
    stiffness = (FREQUENCY / step) ** 2 / (1 / mass + begun.dot(begun) / least).sum(0)

    def substep(_: Array, carry: tuple[Stance, Vector]) -> tuple[Stance, Vector]:
        (state, strokes, grips, relief), travel = carry
        axes, offsets = body_axes(state.attitude), computed_once(pad_offsets(plant, state, strokes))
        depth = -gaps - normal.dot(travel + offsets - begun)
        motion = state.velocity + state.angular_velocity.cross(offsets)
        sinking = -normal.dot(motion)
        pressure = jnp.where(depth > 0, stiffness * (depth + DAMPING * step * sinking), 0)
        grips, sliding = grips - normal * normal.dot(grips), motion + normal * sinking
        grips = grips - sliding * (stiffness * step)
        unyielding = computed_once((pressure, grips - sliding * (stiffness * DAMPING * step)))

        # A leg gives way at once, by as much as brings its load down to its crushing force. What
        # friction holds changes with that, so it takes a few rounds, from the last step's answer.
        upright = axes.y.dot(normal)
        relief = jnp.minimum(relief, jnp.maximum(unyielding[0], 0) / jnp.maximum(upright, 0.1))
        aside, crushing = computed_once((axes.y - normal * upright, gear.force_at(strokes)))
        for _ in range(ROUNDS):
            most = gear.friction * (pressure := jnp.maximum(unyielding[0] - relief * upright, 0))
            forces = normal * pressure + _within(unyielding[1] - aside * relief, most)
            relief = computed_once(jnp.maximum(relief + 0.7 * (axes.y.dot(forces) - crushing), 0))
        forces, give = computed_once(forces), relief / (stiffness * (1 + DAMPING))
        grips = grips - aside * (stiffness * give)

        force, torque = (
            each.map(lambda rows: rows.sum(0)) for each in (forces, offsets.cross(forces))
        )
        velocity = state.velocity + (force / mass + plant.world.gravity(state.position)) * step
        attitude, spin = tumble(state, axes, inertia, axes.to_body(torque), step)
        state = state._replace(velocity=velocity, attitude=attitude, angular_velocity=spin)
        return Stance(state, strokes + give, _within(grips, most), relief), travel + velocity * step

    def tick(carry: tuple[Stance, Vector], _: None) -> tuple[tuple[Stance, Vector], Array]:
        after, travel = jax.lax.fori_loop(0, substeps, substep, carry)
        state = after.state._replace(position=first.position + travel)
        return (after._replace(state=state), travel), jnp.stack(state.rows())

    (after, _), states = jax.lax.scan(tick, (now, first.velocity * 0), length=ticks)
    return after, (gaps < TOUCHING).sum(0), states


def _within(force: Vector, most: Array) -> Vector:
    return force * (most / jnp.maximum(force.norm(), most + 1e-9))
