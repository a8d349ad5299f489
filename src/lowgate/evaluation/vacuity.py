"""Percentile requirements that no landing on a scenario can break."""

import math

from lowgate.evaluation.randomness import find_varying_start_keys
from lowgate.evaluation.records import touchdown_limits
from lowgate.files.overrides import value_at_key
from lowgate.physics.actuators import TICK
from lowgate.scenarios.changes import extent
from lowgate.scenarios.requirements import Percentile
from lowgate.scenarios.schema import Scenario

ENGINE_KEYS = ("vehicle.main_engine", "vehicle.side_engines", "vehicle.rcs.jets")
# Prefixes of record names.
FUEL_RECORDS = ("fuel_used", "final.fuel", "ran_dry", "margin.fuel_reserve")
ROTATION_RECORDS = (
    *("tilt_deg", "angular_velocity_deg", "spin_deg", "peak_spin_deg"),
    *("final.attitude.", "final.angular_velocity."),
)
NON_NEGATIVE_RECORDS = (
    *("seconds", "fuel_used", "ran_dry", "distance", "site_distance", "speed", "impact_speed"),
    *("horizontal_speed", "vertical_speed", "path_angle_deg", "final_clearance"),
    *("tilt_deg", "angular_velocity_deg", "spin_deg", "peak_spin_deg", "duty.", "switchings."),
)


def describe_vacuity(scenario: Scenario, limit: Percentile) -> str | None:
    """Why `limit` tests nothing: its record is constant, or it bounds no value of it. Else None."""
    record = limit.record
    if record.startswith(FUEL_RECORDS) and not _burns_fuel(scenario):
        return (
            f"{record} never changes, since this vehicle burns no fuel; remove the requirement, or "
            "give vehicle.fuel and an engine's fuel_rate or specific_impulse"
        )
    if record.startswith(ROTATION_RECORDS) and not scenario.vehicle.turns:
        return f"{record} never changes, since this vehicle never turns; remove the requirement"
    if record.startswith("start.") and record[6:] not in find_varying_start_keys(scenario):
        return f"{record} is the same in every flight; remove the requirement"
    if (
        record.startswith(NON_NEGATIVE_RECORDS)
        and limit.at_least is not None
        and limit.at_least <= 0
    ):
        return f"{record} is never negative, so it cannot fail; give an at_least over 0"
    if record.startswith(("duty.", "ran_dry")) and (limit.at_most or 0) >= 1:
        return f"{record} is a fraction from 0 to 1, so it cannot fail; give an at_most under 1"
    return None


def is_implied_by_landing(scenario: Scenario, limit: Percentile) -> bool:
    """Whether the outcome rules already hold every landing within `limit`."""
    if limit.at_least is not None:
        return limit.at_least <= 0 and limit.record.startswith(("margin.", "box_margin"))
    maxima = touchdown_limits(scenario) | {
        "seconds": scenario.limits.ticks * TICK,
        "fuel_used": extent(scenario, "vehicle.fuel")[1],
    }
    return (limit.at_most or 0) >= maxima.get(limit.record, math.inf)


def _burns_fuel(scenario: Scenario) -> bool:
    return any(
        extent(scenario, f"{key}.fuel_rate")[1] or value_at_key(scenario, f"{key}.specific_impulse")
        for key in ENGINE_KEYS
    )
