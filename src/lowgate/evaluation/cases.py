"""A flight that no campaign numbers, written as one word for `replay --case`.

The word holds all that sets the flight apart: its start, its draws and its noise's seeds.
"""

import base64
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from lowgate.errors import InputError
from lowgate.evaluation.records import Records, input_names
from lowgate.scenarios.dispersions import draw_names
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import PIECEWISE_SEED_ROWS, SEED_ROWS
from lowgate.scenarios.start import START_VALUES
from lowgate.scenarios.starts import Starts

PREFIX = "c"  # so that no case begins like an option


@dataclass(frozen=True)
class FailingFlight:
    """A failure, with what replays it."""

    outcome: str
    speed: float  # m/s, at the last tick
    inputs: dict[str, float]  # its start and its draws, under their names in records
    case: str


def failing_flights(
    scenario: Scenario, starts: Starts, records: Records, rows: Iterable[int]
) -> list[FailingFlight]:
    return [
        FailingFlight(
            records["outcome"][row],
            float(records["speed"][row]),
            # The shortest digits that give the same float32.
            {name: float(str(records[name][row])) for name in input_names(scenario)},
            case_of(starts, row),
        )
        for row in rows
    ]


def case_of(starts: Starts, row: int) -> str:
    numbers = np.concatenate([part[:, row] for part in starts[1:]]).astype("<f4")
    return PREFIX + base64.urlsafe_b64encode(numbers.tobytes()).decode().rstrip("=")


def starts_of(scenario: Scenario, case: str) -> Starts:
    """The one flight that a case stands for."""
    drawn = START_VALUES + len(draw_names(scenario))
    try:
        content = base64.urlsafe_b64decode(case.strip().removeprefix(PREFIX) + "==")
        numbers = np.frombuffer(content, "<f4")[:, None]
    except ValueError:
        numbers = np.zeros((0, 1), np.float32)
    if (
        len(numbers) - drawn not in (SEED_ROWS, PIECEWISE_SEED_ROWS)
        or not np.isfinite(numbers).all()
    ):
        raise InputError(
            "--case: is cut off, or belongs to another scenario; copy the whole command that "
            "lowgate printed, with its --set options"
        )
    return Starts(np.zeros(1, np.uint32), *np.split(numbers, [START_VALUES, drawn]))
