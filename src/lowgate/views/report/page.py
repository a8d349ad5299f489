"""Filling the report's templates."""

import base64
import tempfile
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from lowgate.evaluation.resilience import STRESSES
from lowgate.evaluation.scoring import percent, rounded
from lowgate.evaluation.telemetry import Telemetry
from lowgate.files import yaml
from lowgate.gym.scenario import GymScenario
from lowgate.gym.scoring import GymEvaluation
from lowgate.optimal.bound import Bound
from lowgate.optimal.finding import Finding
from lowgate.scenarios.schema import Scenario
from lowgate.training.history import Row
from lowgate.views import wording
from lowgate.views.replay import film_flight
from lowgate.views.report import charts, flight_charts
from lowgate.views.report.flight_charts import Entry
from lowgate.views.report.vehicle import key_figures

MOST_FILM_SECONDS = 400  # in all; later pilots go without, to keep the file small


class Setting(NamedTuple):
    """What a report's pilots fly."""

    scenario: Scenario
    findings: list[Finding]  # of `check`
    overrides: dict[str, Any]  # by dotted key, that changed the flights
    nominal: dict[str, Any]  # what those keys held before, if it was a number


def lander_report(title: str, setting: Setting, entries: list[Entry], bound: Bound | None) -> bytes:
    """The HTML of a report on lowgate's own landers."""
    speeds = [np.linalg.norm(f.states[3:6], axis=0).max() for e in entries for f in e.flights]
    lengths = np.cumsum([entry.flights[0].seconds[-1] for entry in entries])
    films = [
        (entry, _film(entry.flights[0]))
        for number, entry in enumerate(entries)
        if not number or lengths[number] <= MOST_FILM_SECONDS
    ]
    return _render(
        "lander.html",
        title=title,
        **setting._asdict(),
        figures=key_figures(setting.scenario),
        stresses=STRESSES,
        entries=entries,
        names=[entry.name for entry in entries],
        histories=[(entry.name, entry.history) for entry in entries],
        top_speed=float(max(speeds)),
        films=films,
        bound=bound,
        draw=flight_charts,
    )


def gym_report(
    title: str, scenario: GymScenario, entries: list[tuple[str, GymEvaluation, list[Row]]]
) -> bytes:
    """The HTML of a report on a Gymnasium environment."""
    returns = [(name, np.array(score.returns)) for name, score, _ in entries]
    by_speed = [
        charts.style(number, name)
        | charts.with_intervals(
            [
                f"{low} to {high}" if high else f"over {low}"
                for low, high in (b["speed"] for b in bands)
            ],
            [(band["success_rate"], band["success_interval"]) for band in bands],
        )
        for number, (name, score, _) in enumerate(entries)
        if (bands := score.by_initial_speed)
    ]
    figures = [charts.histogram(returns, "return (sum of rewards)", "episodes")]
    if by_speed:
        figures.append(charts.chart(by_speed, "initial horizontal speed (m/s)", "on the pad (%)"))
    return _render(
        "gym.html",
        title=title,
        scenario=scenario,
        scores=[score for _, score, _ in entries],
        names=[name for name, *_ in entries],
        histories=[(name, history) for name, _, history in entries],
        figures=figures,
    )


def _film(flight: Telemetry) -> str:
    with tempfile.TemporaryDirectory() as folder:
        film_flight(flight, path := Path(folder, "flight.mp4"), small=True)
        return base64.b64encode(path.read_bytes()).decode()


def _render(template: str, **content: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lowgate.views.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "rounded": rounded, "thousands": "{:,.0f}".format}
    page = environment.get_template(template).render(
        content,
        charts=charts,
        words=wording,
        settings=yaml.dump(_for_readers(content["scenario"].to_data())).decode(),
        plotly=(files("plotly") / "package_data/plotly.min.js").read_text("utf-8"),
        version=version("lowgate"),
    )
    return page.encode(errors="replace")


def _for_readers(data: Any) -> Any:
    """Without the keys that are not set, and without the folders of its files."""
    if isinstance(data, list):
        return [_for_readers(item) for item in data]
    if not isinstance(data, dict):
        return data
    if "sha256" in data and "path" in data:
        data = data | {"path": Path(data["path"]).name}
    return {key: _for_readers(value) for key, value in data.items() if value not in (None, [])}
