"""Single flights: replayed, or flown by hand."""

from collections.abc import Callable
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lowgate.api.files import list_inputs, output_path
from lowgate.compilation import keeping_programs
from lowgate.devices import on_cpu
from lowgate.errors import InputError
from lowgate.evaluation.cases import starts_of
from lowgate.evaluation.scoring import MAX_EPISODES
from lowgate.evaluation.telemetry import trace
from lowgate.files.overrides import Overrides
from lowgate.files.tables import write_columns
from lowgate.gym.scenario import GymScenario
from lowgate.scenarios.loading import built_in_name
from lowgate.seeds import check_seed
from lowgate.subjects import (
    PilotSource,
    campaign_of,
    chosen,
    gym_pilot,
    lander_scenario,
    scenario_of,
)

if TYPE_CHECKING:
    from lowgate.views.cockpit import FlightSummary


@keeping_programs()
def replay(
    subject: str | Path,
    output: str | Path,
    pilot: PilotSource | None = None,
    *,
    seed: int = 0,
    flight: int = 0,
    case: str | None = None,
    overrides: Overrides | None = None,
) -> Path:
    """Fly flight number `flight` of `evaluate`'s campaign again, into a video or a CSV file.

    Or fly a `case`, which the search for worst cases and `evaluate_rare` give for their failures.
    """
    check_seed(seed)
    if not (isinstance(flight, Integral) and 0 <= flight < MAX_EPISODES):
        raise InputError(f"--flight must be from 0 to {MAX_EPISODES - 1:,}, not {flight}")
    if case is not None and (seed or flight):
        raise InputError(
            "--case: is a whole flight, so --seed and --flight do nothing; remove them"
        )
    scenario = (
        scenario_of(subject, overrides)
        if case is None
        else lander_scenario(subject, overrides, "--case")
    )
    if isinstance(scenario, GymScenario):
        from lowgate.views.replay import film_episode

        flown_by = gym_pilot(chosen(pilot, subject), scenario)
        path = output_path(output, ".gif", ".mp4", inputs=list_inputs(subject, scenario, pilot))
        film_episode(scenario, flown_by, seed, flight, path)
        return path
    campaign = campaign_of(subject, scenario, pilot, seed)
    path = output_path(output, ".gif", ".mp4", ".csv", inputs=list_inputs(subject, scenario, pilot))
    starts = campaign.starts(np.array([flight])) if case is None else starts_of(scenario, case)
    (telemetry,) = trace(campaign, starts)
    if path.suffix.lower() == ".csv":
        write_columns(path, telemetry.table())
    else:
        from lowgate.views.replay import film_flight

        film_flight(telemetry, path)
    return path


@keeping_programs()
def fly(
    subject: str | Path,
    pilot: PilotSource | None = None,
    *,
    seed: int = 0,
    overrides: Overrides | None = None,
    on_flight: Callable[["FlightSummary"], None] = lambda _: None,
) -> None:
    """Open a window, and fly by keyboard until it is closed.

    P hands over to the pilot. A scenario file brings none, so `zem-zev` stands in.
    """
    from lowgate.views.cockpit import fly_by_keyboard

    scenario = lander_scenario(subject, overrides, "fly")
    if pilot is None and not built_in_name(subject) and Path(subject).is_file():
        pilot = "zem-zev"
    with on_cpu():
        for summary in fly_by_keyboard(campaign_of(subject, scenario, pilot, seed)):
            on_flight(summary)
