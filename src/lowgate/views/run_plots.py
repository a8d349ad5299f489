"""How a run learnt."""

import math
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from lowgate.training.history import Row, read_metrics
from lowgate.training.run import Run
from lowgate.training.snapshots import Track, fly_snapshots
from lowgate.views.figures import figure, over_training
from lowgate.views.metrics import METRICS, series

Snapshots = dict[int, list[Track]]

GROUPS = {"Rewards/": "Reward terms", "Rescues/": "Rescues (DUT)"}
OUTCOME_COLOURS = {
    "touchdown": "tab:green",
    "dirty_touchdown": "tab:olive",
    "target_hit": "tab:blue",
    "ground_crash": "tab:red",
    "out_of_fuel": "tab:orange",
    "spin_exceeded": "tab:purple",
    "rotation_exceeded": "tab:pink",
    "out_of_bounds": "tab:brown",
    "envelope_exceeded": "tab:cyan",
    "timeout": "tab:gray",
    "tipped_over": "black",
}


def draw_run(run: Run, folder: Path) -> list[Path]:
    manifest = run.manifest()
    origin = f"{manifest.scenario_name}, {manifest.recipe_name}, seed {manifest.seed}"
    title = f"{run.folder.resolve().name} ({origin})"
    rows, snapshots = read_metrics(run), dict(fly_snapshots(run))
    folder.mkdir(parents=True, exist_ok=True)
    paths = [_draw_learning(rows, folder / "learning.png", title)]
    if snapshots:
        paths.append(_draw_trajectories(snapshots, folder / "trajectories.png", title))
    if any(tracks[0].fuel.any() for tracks in snapshots.values()):
        paths.append(_draw_fuel(snapshots, folder / "fuel.png", title))
    return paths


def _draw_learning(rows: list[Row], path: Path, title: str) -> Path:
    """A panel for each thing that this run's learner and environment have logged."""

    def logged(prefix: str) -> bool:
        return any(name.startswith(prefix) for row in rows for name in row)

    curves = [
        name for name in METRICS if "Outcomes" not in name and any(name in row for row in rows)
    ]
    groups = [prefix for prefix in GROUPS if logged(prefix)]
    count = max(len(curves) + len(groups) + 2 * logged("Outcomes/"), 1)
    with figure(path, title, (12, 0.4 + 2.4 * math.ceil(count / 2))) as drawing:
        panels = [drawing.add_subplot(math.ceil(count / 2), 2, n + 1) for n in range(count)]
        for axes, name in zip(panels, curves, strict=False):
            axes.plot(*series(rows, name))
            over_training(axes, *METRICS[name])
        for axes, prefix in zip(panels[len(curves) :], groups, strict=False):
            _draw_group(axes, rows, prefix, GROUPS[prefix])
        if logged("Outcomes/"):
            _draw_outcomes(panels[-2], panels[-1], rows)
        steps, stages = series(rows, "stage")
        for axes in panels:
            axes.set_xlim(0, steps.max(initial=1))
            for step in steps[np.flatnonzero(np.diff(stages))]:
                axes.axvline(step, color="black", linewidth=0.7, linestyle=":")
    return path


def _draw_group(axes: Axes, rows: list[Row], prefix: str, heading: str) -> None:
    names = dict.fromkeys(name for row in rows for name in row if name.startswith(prefix))
    for name in names:
        axes.plot(*series(rows, name), label=name.removeprefix(prefix), linewidth=1.2)
    over_training(axes, heading, "per episode")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_outcomes(shares: Axes, counts: Axes, rows: list[Row]) -> None:
    rows = [row for row in rows if "Outcomes/touchdown" in row]
    episodes, below = np.diff(series(rows, "episodes")[1], prepend=0), np.zeros(len(rows))
    for name, colour in OUTCOME_COLOURS.items():
        steps, share = series(rows, f"Outcomes/{name}")
        if share.any():
            shares.fill_between(steps, below, below + share, color=colour, linewidth=0, label=name)
            counts.plot(steps, np.cumsum(share * episodes), color=colour)
            below = below + share
    over_training(shares, "Outcomes", "share of episodes")
    over_training(counts, "Outcomes so far", "episodes")
    shares.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _draw_trajectories(snapshots: Snapshots, path: Path, title: str) -> Path:
    """One episode of each snapshot in colour, with the others behind it."""
    speeds = Normalize(0, max(tracks[0].speed.max() for tracks in snapshots.values()))
    with figure(path, title, (11, 0.8 + 1.7 * len(snapshots))) as drawing:
        grid = drawing.subplots(len(snapshots), 2, squeeze=False, width_ratios=(3, 2))
        for (side, above), (step, (first, *others)) in zip(grid, snapshots.items(), strict=True):
            for axes, axis, label in ((side, 1, "height (m)"), (above, 2, "z (m)")):
                for track in others:
                    axes.plot(
                        track.position[0],
                        track.position[axis],
                        color="0.8",
                        linewidth=0.6,
                        zorder=1,
                    )
                dots = axes.scatter(*first.position[[0, axis]], c=first.speed, norm=speeds, s=5)
                axes.plot(0, 0, "r+")
                axes.set_ylabel(label)
            rescues = f" after {first.rescues} rescues" if first.rescues else ""
            side.set_title(
                f"{step:,} decisions: {first.ending} at {first.seconds[-1]:.0f} s{rescues}"
            )
        grid[0, 1].set_title("from above; + is the target")
        for axes in grid[-1]:
            axes.set_xlabel("x (m)")
        drawing.colorbar(dots, ax=grid, label="speed (m/s)", aspect=50)
    return path


def _draw_fuel(snapshots: Snapshots, path: Path, title: str) -> Path:
    colours = mpl.colormaps["plasma"](np.linspace(0.85, 0, len(snapshots)))
    with figure(path, title, (8, 4.5)) as drawing:
        axes = drawing.subplots()
        for (step, tracks), colour in zip(snapshots.items(), colours, strict=True):
            lines = [
                axes.plot(track.seconds, track.fuel, color=colour, linewidth=0.9)
                for track in tracks
            ]
            lines[0][0].set_label(f"{step:,} decisions")
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set(title="Fuel left; below zero is an overdraft", xlabel="time (s)", ylabel="kg")
        axes.legend()
    return path
