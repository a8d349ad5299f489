"""Charts of lowgate's own landers."""

import math
from typing import Any, NamedTuple

import numpy as np

from lowgate.evaluation.analysis import Analysis
from lowgate.evaluation.failures import Survivable, is_survivable
from lowgate.evaluation.faults import FaultResult
from lowgate.evaluation.navigation import AXES
from lowgate.evaluation.predictors import Predictor
from lowgate.evaluation.rare.flights import RareEstimate
from lowgate.evaluation.records import Records, has_landed, margin_names, take, touchdown_limits
from lowgate.evaluation.resilience import STRESSES
from lowgate.evaluation.telemetry import Telemetry
from lowgate.evaluation.timing import Latency
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, tilt_of
from lowgate.scenarios.schema import Scenario
from lowgate.training.history import Row
from lowgate.views.replay_command import ReplayCommand
from lowgate.views.report.charts import (
    LIMIT,
    Chart,
    chart,
    histogram,
    numbers,
    style,
    vertical_line,
    with_intervals,
)
from lowgate.views.wording import OUTCOMES, fault_title, input_label, navigation_label, record_label

MOST_DOTS = 1500  # of each pilot in a scatter plot
TRACK_POINTS, MAP_POINTS = 120, 200
ELLIPSE_SHARE = 0.99
NAVIGATED_FLIGHTS = 3


class Entry(NamedTuple):
    """One pilot of a report."""

    name: str
    analysis: Analysis
    flights: list[Telemetry]  # the campaign's first few, then any of its worst failures
    latency: Latency
    history: list[Row]  # of its training, if it is a run
    command: ReplayCommand
    worst_failures: list[tuple[int, str, float]]  # each one's number, outcome and last speed
    rare: RareEstimate | None

    def records(self, landed: bool) -> Records:
        return take(self.analysis.records, has_landed(self.analysis.records) == landed)


def landing_ellipse(scenario: Scenario, entries: list[Entry]) -> Chart:
    """Each ellipse has the landings' covariance, and is grown until it holds 99% of them."""
    angles, traces = np.linspace(0, 2 * math.pi, 73), []
    for number, entry in enumerate(entries):
        landings, look = entry.records(landed=True), style(number, entry.name)
        points = np.array([landings["final.position.x"], landings["final.position.z"]], float)
        x, z = map(numbers, points[:, :MOST_DOTS])
        dots = look["marker"] | {"size": 3, "opacity": 0.4}
        traces.append(look | {"x": x, "y": z, "mode": "markers", "marker": dots})
        if points.shape[1] > 2:
            centre = points.mean(1, keepdims=True)
            shape = np.linalg.cholesky(np.cov(points) + 1e-9 * np.eye(2))
            reach = np.linalg.norm(np.linalg.solve(shape, points - centre), axis=0)
            circle = np.quantile(reach, ELLIPSE_SHARE) * np.array([np.cos(angles), np.sin(angles)])
            x, z = map(numbers, centre + shape @ circle)
            traces.append(look | {"x": x, "y": z, "mode": "lines"})
    radius = scenario.target.radius
    target = {"type": "circle", "x0": -radius, "x1": radius, "y0": -radius, "y1": radius}
    square = {"scaleanchor": "x", "autorange": "reversed"}
    return chart(traces, "x (m)", "z (m)", yaxis=square, shapes=[target | {"line": LIMIT}])


def landing_histogram(entries: list[Entry], name: str, limit: float | None = None) -> Chart:
    samples = [(e.name, e.analysis.records[name][has_landed(e.analysis.records)]) for e in entries]
    return histogram(samples, record_label(name), "landings", limit)


def margins(scenario: Scenario, entries: list[Entry]) -> list[Chart]:
    limits = touchdown_limits(scenario) | ({} if scenario.vehicle.legs else {"impact_speed": None})
    return [landing_histogram(entries, name, limit) for name, limit in limits.items()]


def resting(scenario: Scenario, entries: list[Entry]) -> list[Chart]:
    """Of the landings on a gear, or on a chosen site."""
    gear, limits = scenario.vehicle.gear, dict[str, float | None]()
    if gear:
        limits |= {"rest.tilt_deg": gear.resting_tilt_deg, "rest.stroke": gear.stroke}
        limits |= {"rest.clearance": 0, "rest.slide": None}
    if scenario.lidar:
        limits["site_distance"] = None
    return [landing_histogram(entries, name, limit) for name, limit in limits.items()]


def site_map(scenario: Scenario, entries: list[Entry]) -> Chart:
    """Flight 0's ground, with any hazards that its lidar found, and where each pilot came down."""
    first = entries[0].flights[0]
    half = first.scan.half if first.scan else max(2 * scenario.target.radius, 20)
    places = np.linspace(-half, half, MAP_POINTS)
    heights = first.flown.world().height(places[None], places[:, None])
    bar = {"title": {"text": "height (m)", "side": "right"}, "thickness": 12}
    grid = {"type": "heatmap", "x": numbers(places), "y": numbers(places), "name": "ground"}
    traces = [grid | {"z": heights.round(2).tolist(), "colorscale": "Greys", "colorbar": bar}]
    if scan := first.scan:
        cells = numbers(np.linspace(-half, half, 2 * len(scan.margins) + 1)[1::2])
        red = {
            "colorscale": [[0, "rgba(0,0,0,0)"], [1, "rgba(235,70,50,0.4)"]],
            "zmin": 0,
            "zmax": 1,
        }
        unsafe = {"x": cells, "y": cells, "z": (scan.margins < 0).astype(int).tolist()}
        traces.append(grid | red | unsafe | {"showscale": False, "hoverinfo": "skip"})
        ring = {"symbol": "circle-open", "size": 22, "color": "#19e07f", "line": {"width": 3}}
        site = {"x": numbers(scan.site[:1]), "y": numbers(scan.site[2:]), "name": "chosen site"}
        traces.append(site | {"mode": "markers", "marker": ring})
    for number, entry in enumerate(entries):
        x, _, z = map(numbers, entry.flights[0].states[:3, -1:])
        traces.append(style(number, entry.name) | {"x": x, "y": z, "mode": "markers"})
    square = {"scaleanchor": "x", "range": [half, -half], "constrain": "domain"}
    return chart(
        traces,
        "x (m)",
        "z (m)",
        yaxis=square,
        xaxis={"range": [-half, half], "constrain": "domain"},
    )


def envelope_margins(scenario: Scenario, entries: list[Entry]) -> list[Chart]:
    """Of every flight, landed or not."""
    return [
        histogram(
            [(e.name, e.analysis.records[name]) for e in entries], record_label(name), "flights", 0
        )
        for name in margin_names(scenario)
    ]


def tilt_by_height(scenario: Scenario, entries: list[Entry]) -> Chart:
    """The flights shown, under the envelope's limit."""
    assert scenario.envelope
    traces, top = [], 1.0
    for number, entry in enumerate(entries):
        for flight in entry.flights:
            state = State.from_rows([*flight.states[:, _thinned(flight)]])
            x, y = numbers(state.position.y), numbers(tilt_of(state.attitude) / DEGREE)
            traces.append(
                style(number, entry.name) | {"x": x, "y": y, "mode": "lines", "opacity": 0.35}
            )
            top = max(top, *x)
    heights = np.geomspace(min(scenario.vehicle.rest_height, top), top, 200)
    limit = {"x": numbers(heights), "y": numbers(scenario.envelope.tilt_limit(heights))}
    traces.append(limit | {"mode": "lines", "line": LIMIT, "name": "limit"})
    log = {"type": "log", "dtick": "D2" if top < 500 else 1, "tickformat": "~r"}
    return chart(traces, "centre of mass above the target (m)", "tilt (°)", xaxis=log)


def _thinned(flight: Telemetry) -> np.ndarray:
    return np.unique(np.linspace(0, len(flight.seconds) - 1, TRACK_POINTS).astype(int))


def trajectories(scenario: Scenario, entry: Entry, top_speed: float) -> Chart:
    """Our y is plotly.js's z, and our z runs backward so that the frame stays right-handed."""
    x, z = (
        numbers(scenario.target.radius * f(np.linspace(0, math.tau, 37))) for f in (np.cos, np.sin)
    )
    ring = {"line": {"color": LIMIT["color"], "width": 6}, "mode": "lines", "name": "target"}
    traces = [ring | {"x": x, "y": z, "z": [0] * len(x)}]
    for flight in entry.flights:
        states = flight.states[:, _thinned(flight)]
        x, y, z = map(numbers, states[:3])
        line = {"color": numbers(np.linalg.norm(states[3:6], axis=0)), "coloraxis": "coloraxis"}
        name = f"flight {flight.number}: {OUTCOMES[flight.outcome.label]}"
        traces.append(
            {"x": x, "y": z, "z": y, "mode": "lines", "name": name, "line": line | {"width": 4}}
        )
        if flight.outcome.label != "touchdown":
            mark = {"symbol": "x", "size": 3, "color": LIMIT["color"]}
            end = {"x": x[-1:], "y": z[-1:], "z": y[-1:], "mode": "markers", "marker": mark}
            traces.append(end | {"name": name})
    scene = {
        "xaxis": {"title": {"text": "x (m)"}, "nticks": 6},
        "yaxis": {"title": {"text": "z (m)"}, "autorange": "reversed", "nticks": 3},
        "zaxis": {"title": {"text": "y, up (m)"}, "rangemode": "tozero", "nticks": 4},
        "aspectratio": {"x": 2, "y": 0.8, "z": 0.8},
        "camera": {"eye": {"x": 0.9, "y": -3.6, "z": 1.4}, "center": {"x": 0, "y": 0, "z": -0.15}},
    }
    bar = {"title": {"text": "speed (m/s)", "side": "right"}, "thickness": 12, "len": 0.7}
    colours = {"colorscale": "Viridis", "cmin": 0, "cmax": top_speed, "colorbar": bar}
    tooltip = "x %{x:.4~g} m<br>y %{z:.4~g} m<br>z %{y:.4~g} m"
    drawn = chart(
        [t | {"type": "scatter3d", "hovertemplate": tooltip} for t in traces],
        "",
        "",
        scene=scene,
        coloraxis=colours,
    )
    return drawn | {"layout": drawn["layout"] | {"margin": dict.fromkeys("lrtb", 0)}}


def fuel_distribution(entries: list[Entry]) -> Chart:
    """Cumulative curves, which unlike histograms never cover one another."""
    shares = np.concatenate([np.linspace(0, 99, 100), np.linspace(99.1, 100, 10)])
    traces = [
        style(number, entry.name)
        | {"x": numbers(np.percentile(used, shares)), "y": numbers(shares), "mode": "lines"}
        for number, entry in enumerate(entries)
        if len(used := entry.records(landed=True)["fuel_used"])
    ]
    return chart(traces, record_label("fuel_used"), "landings, cumulative (%)")


def fuel_left(entries: list[Entry]) -> Chart:
    traces = [
        style(number, entry.name)
        | {
            "x": numbers(flight.seconds[_thinned(flight)]),
            "y": numbers(flight.states[-1, _thinned(flight)]),
            "mode": "lines",
        }
        for number, entry in enumerate(entries)
        for flight in entry.flights[:1]
    ]
    return chart(traces, "time (s)", record_label("final.fuel"), yaxis={"rangemode": "tozero"})


def failure_map(entries: list[Entry], x: str, y: str) -> Chart:
    """Failures at their last tick. Survivable ones are hollow."""
    traces, limits = [], entries[0].analysis.failures.limits
    for number, entry in enumerate(entries):
        failures = take(entry.records(landed=False), slice(MOST_DOTS))
        look = style(number, entry.name)
        symbol = look["marker"]["symbol"]
        symbols = np.where(is_survivable(failures, Survivable(**limits)), f"{symbol}-open", symbol)
        traces.append(
            look
            | {"x": numbers(failures[x]), "y": numbers(failures[y]), "mode": "markers"}
            | {
                "text": [
                    f"flight {n}: {OUTCOMES[o]}"
                    for n, o in zip(failures["flight"], failures["outcome"], strict=True)
                ]
            }
            | {"marker": look["marker"] | {"symbol": symbols.tolist(), "size": 6, "opacity": 0.7}}
        )
    shapes = [vertical_line(limits[x])] if x in limits else []
    if y in limits:
        level = {"y0": limits[y], "y1": limits[y], "x0": 0, "x1": 1, "xref": "paper"}
        shapes.append(level | {"type": "line", "line": LIMIT})
    from_zero = {"rangemode": "tozero"}
    return chart(
        traces, record_label(x), record_label(y), shapes=shapes, xaxis=from_zero, yaxis=from_zero
    )


def predictor_chart(number: int, name: str, predictor: Predictor) -> Chart:
    edges = [f"{edge:.3g}" for edge in predictor.edges]
    ticks = {
        "tickvals": list(range(len(edges))),
        "ticktext": edges,
        "range": [-0.2, len(edges) - 0.8],
    }
    bars = {
        "type": "bar",
        "x": [part + 0.5 for part in range(len(predictor.failure_rates))],
        "y": numbers(100 * np.array(predictor.failure_rates)),
    }
    return chart(
        [style(number, name) | bars],
        input_label(predictor.name),
        "failures (% of flights)",
        xaxis=ticks,
    )


def fault_result(analysis: Analysis, like: FaultResult) -> FaultResult | None:
    """Another pilot's result for the same mode."""
    return next(
        (r for r in analysis.faults if (r.fault, r.choice) == (like.fault, like.choice)), None
    )


def by_onset(entries: list[Entry], like: FaultResult) -> Chart:
    traces = [
        style(number, entry.name)
        | with_intervals(
            [sum(part.at) / 2 for part in own.by_onset],
            [(part.success_rate or 0, part.success_interval) for part in own.by_onset],
        )
        for number, entry in enumerate(entries)
        if (own := fault_result(entry.analysis, like))
    ]
    onsets = {"range": list(like.overall.at)}
    return chart(traces, f"{fault_title(like)}: onset (s)", "landings (%)", xaxis=onsets)


def navigation_errors(entries: list[Entry]) -> list[Chart]:
    """The vertical axes leave out the widest bands, which only the first seconds have."""
    charts = []
    for row, axis in enumerate(AXES):
        bands, errors, reach = [], [], 1e-9
        for number, entry in enumerate(entries):
            for flight in entry.flights[:NAVIGATED_FLIGHTS]:
                assert flight.navigation is not None
                look: dict[str, Any] = style(number, entry.name) | {"mode": "lines"}
                ticks = _thinned(flight)
                x, (error, sigma) = numbers(flight.seconds[ticks]), flight.navigation[row::6, ticks]
                errors.append(
                    look | {"x": x, "y": numbers(error), "line": look["line"] | {"width": 1.2}}
                )
                grey = look | {"x": x, "line": {"color": "#aab", "width": 1}, "name": "3σ"}
                bands += [grey | {"y": numbers(side * sigma)} for side in (3, -3)]
                reach = max(reach, *np.percentile([3.3 * sigma, 1.1 * abs(error)], 92, axis=1))
        limits = {"range": numbers([-reach, reach])}
        charts.append(chart(bands + errors, "time (s)", navigation_label(axis), yaxis=limits))
    return charts


def resilience(entries: list[Entry]) -> list[Chart]:
    def curve(number: int, entry: Entry, name: str) -> Chart:
        points = entry.analysis.resilience[name]
        scores = [(point.success_rate, point.success_interval) for point in points]
        return style(number, entry.name) | with_intervals([p.value for p in points], scores)

    return [
        chart(
            [
                curve(number, e, name)
                for number, e in enumerate(entries)
                if name in e.analysis.resilience
            ],
            f"{stress.title} ({stress.unit})",
            "landings (%)",
            yaxis={"range": [-3, 103]},
        )
        for name, stress in STRESSES.items()
        if any(name in entry.analysis.resilience for entry in entries)
    ]
