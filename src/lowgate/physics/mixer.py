"""Which jets fire, and how engines throttle apart, for each command, by the nominal geometry."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import jax
import numpy as np

from lowgate.physics.engines import Nozzle

# A jet with less than this share of the best one's leverage fires only to cancel a stray torque.
LEAST_LEVERAGE = 0.5
STEERING_SPAN = 0.3  # of the throttle's range, the most by which one torque command moves an engine


@jax.tree_util.register_static
@dataclass(frozen=True)
class Mixer:
    """Its six channels are +X, +Y, +Z, -X, -Y and -Z."""

    groups: tuple[tuple[int, ...], ...]  # the numbers of jets that always fire together
    duties: tuple[tuple[float, ...], ...]  # each group's duty cycle in each channel
    levers: tuple[float, ...]  # m: each channel's torque, over the thrust of one jet
    # Only if the jets also lift, which is a seventh channel:
    lift: float = 0  # its push along +Y, over the thrust of one jet
    stray_lift: tuple[float, ...] = ()  # of each torque channel, as a share of that


@lru_cache(64)
def mix_jets(jets: tuple[Nozzle, ...], centre_of_mass: tuple[float, ...], lifts: bool) -> Mixer:
    """For each channel, the duty cycles that give the most torque about that axis and no other."""
    from scipy.optimize import linprog  # here, since only a vehicle with jets needs it

    pushes, torques = _pushes_and_torques(jets, centre_of_mass)
    columns, levers = [], []
    for channel in range(6):
        axis = channel % 3
        wanted, strays = torques[axis] * (1 if channel < 3 else -1), np.delete(torques, axis, 0)
        # Pure couples if there are any; else jets that also push, or even fight each other.
        couples = np.vstack([strays, pushes.T])
        for balanced, price in (
            (couples, LEAST_LEVERAGE),
            (strays, LEAST_LEVERAGE),
            (strays, 1e-3),
        ):
            costs = price * max(wanted.max(), 1e-9) - wanted
            found = linprog(costs, A_eq=balanced, b_eq=np.zeros(len(balanced)), bounds=(0, 1))
            duties = found.x.round(4) + 0.0
            if duties.any():
                break
        columns.append(duties.tolist())
        levers.append(round(float(wanted @ duties), 4))

    lift, stray_lift = 0.0, ()
    if lifts:  # the most push along +Y that neither turns the lander nor pushes it aside
        balanced = np.vstack([torques, pushes.T[::2]])
        found = linprog(1e-3 - pushes[:, 1], A_eq=balanced, b_eq=np.zeros(5), bounds=(0, 1))
        duties = found.x.round(4) + 0.0
        if lift := round(float(pushes[:, 1] @ duties), 4):
            stray_lift = tuple(((columns @ pushes[:, 1] / lift).round(4) + 0.0).tolist())
        columns.append(duties.tolist())

    groups: dict[tuple[float, ...], list[int]] = {}
    for number, row in enumerate(zip(*columns, strict=True)):
        if any(row):
            groups.setdefault(row, []).append(number)
    return Mixer(tuple(map(tuple, groups.values())), tuple(groups), tuple(levers), lift, stray_lift)


class Differential(NamedTuple):
    """How engines that throttle apart share the work."""

    # For each engine, its throttle's departure from the mean: for a mean of 1, which balances the
    # thrust about the centre of mass, and for a torque command of 1 about X, Y and Z.
    offsets: tuple[tuple[float, ...], ...]
    levers: tuple[float, ...]  # m: each command's torque over one engine's thrust; 0 if it has none
    torques: tuple[tuple[float, ...], ...]  # m: each engine's about X, Y and Z, over its thrust
    # For each engine, its change for a change of 1 in each of them, such that no torque results.
    projection: tuple[tuple[float, ...], ...]


def mix_engines(
    mounts: tuple[Nozzle, ...], centre_of_mass: tuple[float, ...], span: float
) -> Differential:
    """The least changes that turn it about one axis alone. `span` is the throttle's range."""
    pushes, torques = _pushes_and_torques(mounts, centre_of_mass)
    effects = np.vstack([pushes[:, 1], torques / max(abs(torques).max(), 1e-9)])
    inverse = np.linalg.pinv(effects, rcond=1e-3)
    columns, levers = [-inverse[:, 1:] @ effects[1:].sum(1)], []
    for axis, column in enumerate(inverse.T[1:]):
        # Only its own axis must be pure: a weak yaw may come along with a pitch or a roll.
        others = np.delete(effects @ column, [axis + 1, 2] if axis != 1 else [2])
        works = (effects @ column)[axis + 1] > 0.5 and abs(others).max() < 0.05
        columns.append(column * (STEERING_SPAN * span / abs(column).max() if works else 0))
        levers.append(round(float(torques[axis] @ columns[-1]), 6))
    neutral = np.eye(len(mounts)) - np.linalg.pinv(effects[1:], rcond=1e-3) @ effects[1:]
    offsets, turns, projection = (
        tuple(map(tuple, (table.round(6) + 0.0).tolist()))
        for table in (np.array(columns).T, torques.T, neutral / np.maximum(np.diag(neutral), 0.1))
    )
    return Differential(offsets, (*levers,), turns, projection)


def _pushes_and_torques(
    nozzles: tuple[Nozzle, ...], centre_of_mass: tuple[float, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """For a thrust of 1: the forces [nozzles, 3], and the torques [3, nozzles]."""
    places, pushes = (
        np.array([[float(value) for value in getattr(each, name).vector] for each in nozzles])
        for name in ("position", "direction")
    )
    pushes *= [[each.scale / np.linalg.norm(p)] for each, p in zip(nozzles, pushes, strict=True)]
    return pushes, np.cross(places - centre_of_mass, pushes).T
