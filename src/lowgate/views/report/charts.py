"""What the report's charts share. A chart is plotly.js's own plain data."""

import html
from collections.abc import Iterable
from typing import Any

import numpy as np

from lowgate.training.history import Row
from lowgate.views.metrics import METRICS, series

Chart = dict[str, Any]

# For each pilot: a colour, a line's dashes, and a marker by plotly.js's name and as an SVG path.
LOOKS = (
    ("#0b6bcb", "1,0", "circle", "M12.5 6a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0"),
    ("#e06c00", "7,3", "square", "M13 2h8v8h-8z"),
    ("#15915b", "2,3", "diamond", "M17 0l6 6l-6 6l-6-6z"),
    ("#b5338a", "8,3,2,3", "triangle-up", "M17 0l6 11h-12z"),
    ("#6a51c8", "13,4", "triangle-down", "M17 12l6-11h-12z"),
    ("#7a6a00", "4,4", "triangle-left", "M11 6l11-6v12z"),
    ("#008c9e", "8,2,2,2,2,2", "triangle-right", "M23 6l-11-6v12z"),
    ("#666666", "1,5", "cross", "M15 0h4v4h4v4h-4v4h-4v-4h-4v-4h4z"),
)
LIMIT = {"color": "#c62828", "width": 1.5, "dash": "dash"}


def numbers(values: Iterable[float]) -> list[float]:
    """Five digits are all that a chart can show."""
    return [float(f"{value:.5g}") for value in values]


def style(number: int, name: str) -> dict[str, Any]:
    """A pilot's name and look. plotly.js reads markup in names, so they are escaped."""
    colour, dashes, symbol, _ = LOOKS[number]
    return {
        "name": html.escape(name, quote=False),
        "meta": {"pilot": number},
        "marker": {"color": colour, "symbol": symbol},
        "line": {"color": colour, "dash": dashes.replace(",", "px,") + "px" if number else "solid"},
    }


def chart(traces: list[Chart], x: str, y: str, **layout: Any) -> Chart:
    axes = {
        name: {
            "title": {"text": title},
            "zeroline": False,
            "automargin": True,
            **layout.pop(name, {}),
        }
        for name, title in (("xaxis", x), ("yaxis", y))
    }
    frame = {
        "margin": {"l": 55, "r": 15, "t": 10, "b": 45},
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "showlegend": False,
    }
    return {"data": traces, "layout": frame | axes | layout}


def vertical_line(x: float) -> Chart:
    return {"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": LIMIT}


def histogram(
    samples: list[tuple[str, np.ndarray]], label: str, things: str, limit: float | None = None
) -> Chart:
    """Each pilot's values in the same bins, as a share of its own."""
    edges = np.histogram_bin_edges(
        np.concatenate([values for _, values in samples]).astype(float), 40
    )
    traces: list[Chart] = [
        style(number, name)
        | {
            "x": numbers([edges[0], *edges]),
            "y": numbers([0, *100 * np.histogram(values, edges)[0] / len(values), 0]),
            "mode": "lines",
            "fill": "tozeroy" if len(samples) == 1 else "none",  # a fill would hide the others
        }
        for number, (name, values) in enumerate(samples)
        if len(values)
    ]
    for trace in traces:
        trace["line"] = trace["line"] | {"shape": "hv", "width": 1.5}
    shapes = [] if limit is None else [vertical_line(limit)]
    return chart(traces, label, f"{things} (%)", shapes=shapes)


def with_intervals(x: list[Any], scores: list[tuple[float, Any]]) -> Chart:
    """Rates in %, from pairs of a rate and its interval."""
    rates, (low, high) = np.array([rate for rate, _ in scores]), np.array([i for _, i in scores]).T
    bars = {"array": numbers(100 * (high - rates)), "arrayminus": numbers(100 * (rates - low))}
    return {
        "x": x,
        "y": numbers(100 * rates),
        "error_y": bars | {"thickness": 1, "width": 3},
        "mode": "lines+markers",
    }


def training_charts(histories: list[tuple[str, list[Row]]]) -> list[Chart]:
    charts = []
    for metric, (heading, unit) in METRICS.items():
        curves = [(name, *series(rows, metric)) for name, rows in histories]
        traces = [
            style(number, name) | {"x": steps.tolist(), "y": numbers(values), "mode": "lines"}
            for number, (name, steps, values) in enumerate(curves)
            if values.any()
        ]
        if traces:
            charts.append(chart(traces, "decisions of training", f"{heading.lower()}<br>({unit})"))
    return charts[:3]
