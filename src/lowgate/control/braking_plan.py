"""The choice of the braking law's settings, so that it has a reserve for the worst draws."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lowgate.control.braking import IGNITION, BrakingSettings, braking_phase
from lowgate.control.braking_prediction import (
    BrakingCase,
    HandOver,
    list_worst_cases,
    predict_hand_over,
)
from lowgate.scenarios.models import force_model_names
from lowgate.scenarios.phases import approach_of, high_gate
from lowgate.scenarios.schema import Scenario

IGNITION_THROTTLES = (IGNITION, 0.85, 0.82, 0.79, 0.76, 0.72, 0.68, 0.64, 0.6)
SPEED_GAINS = (0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2, 0.25, 0.3, 0.4)
ERROR_TOLERANCE = 1.25  # of `HandOver.compute_error`, for a corner of all the draws
THRUST_RESERVE = 0.015  # beyond the weakest draw, for navigation errors and the attitude's lag
GATE_FUEL_TOLERANCE = 0.1  # relative; within it, the rocket equation's estimate is kept


class CandidateResults(NamedTuple):
    """Each candidate's settings [candidates], and its hand-overs [candidates, cases]."""

    ignition_throttles: np.ndarray
    speed_gains: np.ndarray
    hand_over: HandOver


def simulate_candidates(nominal: Scenario, cases: Sequence[BrakingCase]) -> CandidateResults:
    """Simulate a grid of settings on `cases`. The first candidate is the default."""
    throttles, gains = (grid.ravel() for grid in np.meshgrid(IGNITION_THROTTLES, SPEED_GAINS))
    settings = BrakingSettings().model_copy(
        update={"ignition_throttle": throttles[:, None], "speed_gain": gains[:, None]}
    )
    law = braking_phase(nominal, 1, settings)
    assert law
    return CandidateResults(throttles, gains, predict_hand_over(law, cases))


@lru_cache(64)
def plan_braking(nominal: Scenario) -> BrakingSettings | None:
    """Return the settings for `nominal`, or None where the defaults serve or there is no braking.

    If the defaults miss high gate with a worst draw, this takes the candidate that burns the least
    among those that reach it with `THRUST_RESERVE` too, or else the one that comes nearest.
    """
    gate = high_gate(nominal)
    if not gate or force_model_names(nominal):  # the prediction has no force models
        return None
    cases = list_worst_cases(nominal)
    reserve_cases = [case._replace(thrust_factor=1 - THRUST_RESERVE) for case in cases[:2]]
    throttles, gains, hand_over = simulate_candidates(nominal, [*cases, *reserve_cases])
    errors = np.maximum(hand_over.compute_error(gate), ERROR_TOLERANCE)
    stated_error, fuel = errors[:, : len(cases)].max(1), hand_over.fuel[:, : len(cases)]
    best = 0
    if stated_error[0] > ERROR_TOLERANCE:
        best = int(np.lexsort((-fuel.min(1), errors.max(1), stated_error))[0])

    gate_fuel, estimate = float(f"{fuel[best].mean():.4g}"), approach_of(nominal).vehicle.fuel
    replaces_estimate = gate_fuel > 0 and abs(gate_fuel - estimate) > GATE_FUEL_TOLERANCE * estimate
    settings = BrakingSettings(
        ignition_throttle=float(throttles[best]),
        speed_gain=float(gains[best]),
        gate_fuel=gate_fuel if replaces_estimate else None,
    )
    return None if settings == BrakingSettings() else settings
