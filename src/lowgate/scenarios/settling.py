"""How a landing ends on a gear: it comes to rest, tips over, bottoms out or strikes the ground."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from lowgate.arrays import Array, select
from lowgate.compilation import wide_jit
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.gear import Stance, belly_clearance, is_past_its_pads, pad_offsets, stand
from lowgate.physics.rotations import DEGREE, tilt_of
from lowgate.physics.vectors import UP
from lowgate.scenarios.dispersions import disperse
from lowgate.scenarios.outcomes import FLYING, Outcome, is_over_target
from lowgate.scenarios.schema import Scenario

LANES, LOOKS, TICKS_PER_LOOK = 160, 5, 5  # of one compiled call; the rules are judged at each look
SUBSTEPS, FINE_SUBSTEPS = 5, 50  # of a tick; the second for a landing that comes near to tipping
CALM_SPEED, CALM_LOOKS = 0.02, 3  # m/s, under which every pad must stay for so many looks
LONGEST = 30.0  # s; a lander that still moves then is sliding away

Tracks = dict[int, np.ndarray]  # by a flight's place, its states [14, ticks] after contact


class Settling(NamedTuple):
    """A batch of landings after their first contact. One that has ended stays as it was."""

    stance: Stance
    outcome: Array  # `FLYING` while it moves
    ticks: Array  # since contact
    calm: Array  # looks
    clearance: Array  # m, the least so far under the hull and the bells
    leaned: Array  # its centre of mass has been halfway to the edge of its pads

    @classmethod
    def at_contact(cls, scenario: Scenario, state: State, outcome: np.ndarray) -> Self:
        """Only a touchdown goes on."""
        assert scenario.vehicle.legs
        zeros = np.zeros((len(scenario.vehicle.legs.footpads), len(outcome)), np.float32)
        outcome, counts = np.where(outcome == Outcome.TOUCHDOWN, FLYING, outcome), 0 * outcome
        stance = Stance(state, zeros, state.velocity.map(lambda _: zeros), zeros)
        return cls(stance, outcome, counts, counts, zeros[0] + np.nan, zeros[0] > 0)

    def columns(self, contact: State) -> dict[str, np.ndarray]:
        """Of records."""
        state = self.stance.state
        return {
            "rest.tilt_deg": tilt_of(state.attitude) / np.float32(DEGREE),
            "rest.stroke": self.stance.strokes.max(0),
            "rest.clearance": np.nan_to_num(self.clearance),
            "rest.slide": (state.position - contact.position).horizontal_norm(),
            "rest.seconds": np.float32(self.ticks * TICK),
        }


def settle(
    scenario: Scenario,
    draws: np.ndarray,
    state: State,
    outcome: np.ndarray,
    tracks: Tracks | None = None,
) -> Settling:
    """The ends of some flights, from their last ticks in the air. All are NumPy's arrays.

    Each landing's states are put into `tracks`, if that is given.
    """
    traced = jax.device_put(jax.tree.map(np.float32, scenario))
    first = Settling.at_contact(scenario, state, outcome)
    now = _settled(traced, draws, first, SUBSTEPS, tracks)
    again = jax.tree.map(lambda a, b: np.where(now.leaned, a, b), first, now)
    return _settled(traced, draws, again, FINE_SUBSTEPS, tracks)


def _settled(
    scenario: Scenario, draws: np.ndarray, first: Settling, substeps: int, tracks: Tracks | None
) -> Settling:
    now, parts = jax.tree.map(np.array, first), defaultdict[int, list](list)
    while len(moving := np.flatnonzero(now.outcome == FLYING)):
        width = LANES * SUBSTEPS // substeps
        for chosen in np.split(moving, range(width, len(moving), width)):
            lanes = np.resize(chosen, width)
            taken = jax.tree.map(lambda array, lanes=lanes: array[..., lanes], (draws, now))
            after, states = _advance(scenario, *taken, substeps)
            for whole, part in zip(*map(jax.tree.leaves, (now, after)), strict=True):
                whole[..., chosen] = np.asarray(part)[..., : len(chosen)]
            for lane, number in enumerate(chosen) if tracks is not None else ():
                parts[int(number)] += [*np.asarray(states)[..., lane]]
    if tracks is not None:
        tracks |= {number: np.vstack(rows)[: now.ticks[number]].T for number, rows in parts.items()}
    return now


@partial(wide_jit, static_argnames="substeps")
def _advance(
    scenario: Scenario, draws: Array, now: Settling, substeps: int
) -> tuple[Settling, Array]:
    flown = disperse(scenario, draws)
    plant, gear = flown.plant(), flown.vehicle.gear
    assert gear

    # A pad is wider than the point at which contact was judged, so it may begin in a rock.
    first = now.stance.state
    pads = first.position + pad_offsets(plant, first)
    sunk = jnp.minimum(plant.world.plane_under(pads, gear.pad_radius).altitude.min(0), 0) * (
        now.ticks == 0
    )
    lifted = first._replace(position=first.position - UP * sunk)
    now = now._replace(stance=now.stance._replace(state=lifted))

    def look(now: Settling, _: None) -> tuple[Settling, Array]:
        stance, touching, states = stand(plant, now.stance, TICKS_PER_LOOK, substeps)
        state, ticks = stance.state, now.ticks + TICKS_PER_LOOK
        pads, clearance = pad_offsets(plant, state, stance.strokes), belly_clearance(plant, state)
        speed = state.velocity.norm() + state.angular_velocity.norm() * pads.norm().max(0)
        calm = jnp.where((speed < CALM_SPEED) & (touching >= 3), now.calm + 1, 0)
        rests = calm >= CALM_LOOKS
        rules = [
            (is_past_its_pads(pads), Outcome.TIPPED_OVER),
            (stance.strokes.max(0) >= gear.stroke, Outcome.BOTTOMED_OUT),
            (clearance <= 0, Outcome.ROCK_STRIKE),
            (rests & (tilt_of(state.attitude) > gear.resting_tilt_deg * DEGREE), Outcome.TOO_STEEP),
            (rests & ~is_over_target(flown, state), Outcome.GROUND_CRASH),
            (rests, Outcome.TOUCHDOWN),
            (ticks * TICK >= LONGEST, Outcome.TOO_STEEP),
        ]
        leaned = now.leaned | is_past_its_pads(pads + pads.map(lambda rows: rows.mean(0)))
        outcome = now.outcome
        for holds, result in reversed(rules):
            outcome = jnp.where(holds, int(result), outcome)
        after = Settling(stance, outcome, ticks, calm, jnp.fmin(now.clearance, clearance), leaned)
        return select(now.outcome == FLYING, after, now), states

    return jax.lax.scan(look, now, length=LOOKS)
