"""A sweep's settings side by side, with the spread across seeds."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lowgate.views.figures import figure, over_training
from lowgate.views.metrics import METRICS, series

Rows = list[dict[str, Any]]
POINTS = 50


def draw_sweep(trials: Rows, curves: Rows, path: Path) -> None:
    settings = by_setting(curves)
    logged = [name for name in METRICS if any(name in row for row in curves)]
    title = f"{path.parent.name}: lines are medians, and bands span all seeds"
    with figure(path, title, (11, 7)) as drawing:
        *panels, cost = drawing.subplots(2, 2).flat
        for axes, name in zip(panels, logged, strict=False):
            over_training(axes, *METRICS[name])
            for number, seeds in enumerate(settings.values()):
                draw_band(axes, seeds, name, color=f"C{number}")
        for number, setting in enumerate(settings):
            own = [
                t for t in trials if t["setting"] == setting and t.get("final_reward") is not None
            ]
            seconds, rewards = (
                [trial[key] for trial in own] for key in ("seconds", "final_reward")
            )
            cost.scatter(seconds, rewards, color=f"C{number}", label=f" {setting[:70]}")
        cost.set(
            title="Final reward against wall time", xlabel="s", ylabel="per episode, last quarter"
        )
        if settings:
            drawing.legend(loc="outside lower center", ncols=3)


def by_setting(curves: Rows) -> dict[str, list[Rows]]:
    """For each setting, the rows of each of its seeds."""
    found: dict[str, dict[int, Rows]] = {}
    for row in curves:
        found.setdefault(row["setting"], {}).setdefault(row["seed"], []).append(row)
    return {setting: list(seeds.values()) for setting, seeds in found.items()}


def draw_band(axes: Axes, runs: list[Rows], name: str, color: str, label: str = "") -> None:
    """A metric's median over some runs, within their whole spread."""
    seeds = [
        (steps, values) for steps, values in (series(rows, name) for rows in runs) if len(steps)
    ]
    if not seeds:
        return
    steps = np.unique(np.concatenate([steps for steps, _ in seeds]))
    values = np.array([np.interp(steps, *seed) for seed in seeds])
    bins = np.array_split(np.arange(len(steps)), min(POINTS, len(steps)))
    steps, values = (
        np.stack([a[..., part].mean(-1) for part in bins], -1) for a in (steps, values)
    )
    axes.plot(steps, np.median(values, 0), color=color, label=label)
    axes.fill_between(steps, values.min(0), values.max(0), color=color, alpha=0.13, linewidth=0)
