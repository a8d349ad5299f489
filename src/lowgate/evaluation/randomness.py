"""What is random in a campaign, and so how many of its flights are distinct trials."""

import numpy as np

from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.records import Records, input_names, take
from lowgate.navigation.settings import Errors
from lowgate.pilots.function import FunctionPilot
from lowgate.pilots.table import StatePilot
from lowgate.scenarios.changes import extent
from lowgate.scenarios.dispersions import SCALED, draw_names
from lowgate.scenarios.models import models_of
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.start import START_KEYS
from lowgate.scenarios.start_file import read_starts

NOISE_KEYS = (
    "disturbances.sensor_noise",
    "force.noise",
    "lidar.noise",
    "sensors.accelerometer.noise",
    *(f"sensors.noise.{name}" for name in Errors.model_fields),
    *(f"sensors.beams.{name}" for name in ("range_noise", "range_share", "rate_noise")),
)
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def count_start_rows(scenario: Scenario) -> int | None:
    """The row count of `start.file`, or None without one."""
    return read_starts(scenario.start.file).values.shape[1] if scenario.start.file else None


def find_varying_start_keys(scenario: Scenario) -> set[str]:
    """The `START_KEYS` that differ between flights."""
    start = scenario.start
    return set(np.array(START_KEYS)[start.gaussian | (np.ptp(start.ranges, axis=1) > 0)].tolist())


def has_finite_flights(campaign: Campaign) -> bool:
    """Whether the row of `start.file` and the discrete draws determine a flight."""
    scenario = campaign.scenario
    # A user's Python function may draw random numbers of its own.
    has_random_pilot = campaign.sampled or isinstance(campaign.pilot, FunctionPilot | StatePilot)
    return not (has_random_pilot or _has_noise(scenario) or _has_continuous_draws(scenario))


def count_distinct_flights(campaign: Campaign) -> int | None:
    """The number of flights after which a campaign only repeats them, or None if it never does."""
    scenario = campaign.scenario
    if not has_finite_flights(campaign) or _has_discrete_draws(scenario):
        return None
    return count_start_rows(scenario) or 1


class StartCounter:
    """Counts the starts and the distinct trials in consecutive blocks of a campaign's records."""

    def __init__(self, campaign: Campaign) -> None:
        self.row_count, self.trial_count = count_start_rows(campaign.scenario), 0
        self._max_trials = count_distinct_flights(campaign)
        self._columns = _list_file_records(campaign.scenario)
        self._hashes: list[np.ndarray] = []

    @property
    def is_exhaustive(self) -> bool:
        return self.trial_count == self._max_trials

    def drop_repeats(self, records: Records) -> Records:
        """Count the next block, and return its flights that repeat no earlier flight."""
        if self._max_trials:
            records = take(records, slice(self._max_trials - self.trial_count))
        # A campaign flies every row once before it flies any again.
        if (remaining := (self.row_count or 0) - self.trial_count) > 0:
            hashes = np.zeros(len(records["flight"][:remaining]), np.uint64)
            for name in self._columns:
                bits = records[name][:remaining].astype(np.float32).view(np.uint32)
                hashes = (hashes + bits) * HASH_MULTIPLIER
                hashes ^= hashes >> 32
            self._hashes.append(hashes)
        self.trial_count += len(records["flight"])
        return records

    def count_distinct_starts(self) -> int | None:
        """The rows of `start.file` flown so far, with equal rows counted once."""
        return len(np.unique(np.concatenate(self._hashes))) if self._hashes else None


def _list_file_records(scenario: Scenario) -> list[str]:
    """The names of the records that a row of `start.file` sets."""
    if not scenario.start.file:
        return []
    table = read_starts(scenario.start.file)
    names = [f"start.{START_KEYS[index]}" for index in table.keys]
    return names + [
        entry.name for entry in scenario.dispersions if entry.key in table.vehicle_columns
    ]


def _has_noise(scenario: Scenario) -> bool:
    return (
        any(extent(scenario, key)[1] for key in NOISE_KEYS)
        or any(mode.mode == "goes_wild" for fault in scenario.faults for mode in fault.one_of)
        or any(model.kind != "force" for model in models_of(scenario))
    )


def _has_continuous_draws(scenario: Scenario) -> bool:
    file_records = _list_file_records(scenario)
    ranges = [
        extent(scenario, entry.key)
        for entry in scenario.dispersions
        if not entry.one_of and entry.name not in file_records
    ]
    for fault in scenario.faults:
        ranges += filter(None, (fault.at, fault.lasts, *(mode.to for mode in fault.one_of)))
    return bool(
        any(f"start.{key}" not in file_records for key in find_varying_start_keys(scenario))
        or any(low < high for low, high in ranges)
        or any(getattr(scenario.disturbances, name) for name in SCALED)
        or any(name.startswith("bias.") for name in input_names(scenario))
        or "drawn.ground.seed" in draw_names(scenario)
    )


def _has_discrete_draws(scenario: Scenario) -> bool:
    modes = [mode for fault in scenario.faults for mode in fault.one_of]
    return (
        len(modes) > len(scenario.faults)
        or any(m.part and m.chosen_unit == "any" and scenario.units[m.part] > 1 for m in modes)
        or any(len(set(entry.one_of or ())) > 1 for entry in scenario.dispersions)
    )
