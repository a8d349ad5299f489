"""Which flights met the faults that they drew. A flight may end before an onset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import Records
from lowgate.physics.actuators import TICK
from lowgate.scenarios.changes import extent
from lowgate.scenarios.fault_defects import find_timed_failures
from lowgate.scenarios.faults import SENSORS
from lowgate.scenarios.schema import Scenario

# Flights that drew a mode. If none of so many meets it, the verdict is withheld. Fewer can all miss
# a late onset by chance.
MIN_DRAWN = 20


class FaultMasks(NamedTuple):
    """One failure mode, over a block of flights."""

    key: str  # of the scenario
    mode: str
    earliest_onset: float  # s
    drawn: np.ndarray
    met: np.ndarray


@dataclass(frozen=True)
class FaultExposure:
    """How many of a verdict's flights met one failure mode."""

    key: str
    mode: str
    drawn: int
    met: int
    untested: bool  # the flights show that it does not occur, so no verdict can cover it


def compute_active_mask(
    scenario: Scenario, records: Records, fault_index: int, choice: int, decision_period: int
) -> np.ndarray:
    """Where the drawn onset and duration let mode `choice` act on at least one tick or reading."""
    mode, prefix = scenario.faults[fault_index].one_of[choice], f"faults.{fault_index}"
    onset = records[f"{prefix}.at"].astype(float)
    tick = np.ceil(onset / TICK - 0.5)  # the first whose midpoint is past the onset
    if mode.part in SENSORS:
        tick = np.maximum(tick, 1)  # the first reading is always sound
        if scenario.sensors.rate:
            rate = _get_drawn_value(records, "sensors.rate", scenario.sensors.rate) * TICK
            last_decision = (tick - 1) // decision_period * decision_period
            next_reading = np.floor((last_decision + 0.25) * rate) + 1
            tick = np.maximum(tick, np.ceil(next_reading / rate - 0.25))
        tick = np.ceil(tick / decision_period) * decision_period
    end = onset + records.get(f"{prefix}.lasts", math.inf)
    return mode.has_effect & ((tick + 0.5) * TICK < np.minimum(end, records["seconds"]))


def get_drawn_mask(records: Records, fault_index: int, choice: int) -> np.ndarray:
    return records.get(f"faults.{fault_index}.mode", 0 * records["flight"]) == choice


class ExposureCounter:
    """Counts the flights that drew and met each failure mode, block by block."""

    def __init__(self, campaign: Campaign) -> None:
        self._scenario, self._period = campaign.scenario, campaign.pilot.signature.decision_period
        self._modes: list[tuple[str, str, float]] = []
        self._counts: Any = 0  # [modes, 2], of those drawn and those met
        self._max_duration = 0.0

    def add_records(self, records: Records) -> np.ndarray:
        """Count a block, and return a mask of its flights that drew a fault and met none."""
        masks = list(self._compute_masks(records))
        self._modes = [(mask.key, mask.mode, mask.earliest_onset) for mask in masks]
        self._max_duration = max(self._max_duration, float(records["seconds"].max(initial=0)))
        flags = np.array([(mask.drawn, mask.met) for mask in masks], bool)
        flags = flags.reshape(len(masks), 2, len(records["flight"]))
        self._counts = self._counts + flags.sum(2)
        any_drawn, any_met = flags.any(0)
        return any_drawn & ~any_met

    def get_exposures(self) -> list[FaultExposure]:
        return [
            FaultExposure(
                key,
                mode,
                drawn,
                met,
                not met and (drawn >= MIN_DRAWN or onset >= self._max_duration),
            )
            for (key, mode, onset), (drawn, met) in zip(
                self._modes, self._counts.tolist(), strict=True
            )
        ]

    def _compute_masks(self, records: Records) -> Iterator[FaultMasks]:
        scenario = self._scenario
        for index, fault in enumerate(scenario.faults):
            for choice, mode in enumerate(fault.one_of):
                if mode.part:
                    drawn = get_drawn_mask(records, index, choice)
                    active = compute_active_mask(scenario, records, index, choice, self._period)
                    yield FaultMasks(
                        f"faults.{index}", mode.label, fault.at[0], drawn, drawn & active
                    )
        for key, part, nominal in find_timed_failures(scenario):
            met = _get_drawn_value(records, key, nominal) < records["seconds"]
            yield FaultMasks(key, f"{part}: dies", extent(scenario, key)[0], np.ones_like(met), met)


def _get_drawn_value(records: Records, key: str, nominal: float) -> Any:
    """A scenario key's value in each flight, whether or not it is dispersed."""
    return records.get(f"drawn.{key}", nominal * records.get(f"factor.{key}", 1))
