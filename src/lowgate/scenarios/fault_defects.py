"""Faults that no flight can meet, so that a verdict would cover them in name only."""

import math
from collections.abc import Iterator

from lowgate.files.overrides import value_at_key
from lowgate.physics.actuators import TICK
from lowgate.scenarios.changes import extent
from lowgate.scenarios.faults import Fault
from lowgate.scenarios.schema import Scenario

NOZZLE_KEYS = {"engine": "vehicle.main_engine.mounts", "jet": "vehicle.rcs.jets.nozzles"}


def find_timed_failures(scenario: Scenario) -> Iterator[tuple[str, str, float]]:
    """The key, the part and the nominal time in s of each `fails_at`."""
    for part, key in NOZZLE_KEYS.items():
        for index, nozzle in enumerate(value_at_key(scenario, key) or ()):
            if nozzle.fails_at is not None:
                yield f"{key}.{index}.fails_at", part, nozzle.fails_at


def find_fault_defects(scenario: Scenario) -> Iterator[tuple[str, str]]:
    """The key of each such fault, with the cause and the remedy."""
    onsets = {key: extent(scenario, key)[0] for key, _, _ in find_timed_failures(scenario)}
    onsets |= {f"faults.{index}.at": fault.at[0] for index, fault in enumerate(scenario.faults)}
    for key, onset in onsets.items():
        if onset > (scenario.limits.ticks - 0.5) * TICK:
            yield (
                key,
                f"{onset:g} s is not before the time limit of {scenario.limits.ticks * TICK:g} s "
                "(limits.ticks), so the fault never occurs; give an earlier onset, in seconds",
            )
    for index, fault in enumerate(scenario.faults):
        if fault.lasts and not _can_cover_tick(fault, fault.lasts[1]):
            yield (
                f"faults.{index}.lasts",
                f"{fault.lasts[1]:g} s covers no tick, so the fault never occurs; give at least "
                f"{TICK:g} s, or remove the key for a permanent fault",
            )
        for choice, mode in enumerate(fault.one_of):
            if mode.part and not mode.has_effect:
                name, value, remedy = ("to", 1, "under 1") if mode.to else ("share", 0, "over 0")
                yield (
                    f"faults.{index}.one_of.{choice}.{name}",
                    f"is {value}, so the fault changes nothing; give a value {remedy}",
                )


def _can_cover_tick(fault: Fault, duration: float) -> bool:
    """A fault acts on the ticks whose midpoints lie within its duration."""
    first_midpoint = (math.ceil(fault.at[0] / TICK - 0.5) + 0.5) * TICK
    return duration > 0 and first_midpoint < fault.at[1] + duration
