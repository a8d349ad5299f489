"""Figures 3 to 6 of the DDPG paper, from the two `ddpg-` sweeps.

python sweeps/draw_ddpg_figures.py RESULTS_DIR FILE.png
"""

import csv
import sys
from pathlib import Path

from lowgate.views.figures import figure, over_training
from lowgate.views.sweep_plots import by_setting, draw_band

REPLAYED, RETURN = "Replay/Reward", "Environment/Cumulative Reward"
SIGMA = "Exploration/Parameter Sigma"
LABELS = {REPLAYED: "mean replayed reward", RETURN: "episode return", SIGMA: "parameter noise σ"}
COLOURS = {"none": "C7", "action-noise": "C0", "parameter-noise": "C1", "both": "C2"}
COLUMNS = [  # title, sweep, ways to explore
    ("Figure 3, left", "exploration", ["none", "action-noise"]),
    ("Figure 3, right", "exploration", ["none", "parameter-noise"]),
    ("Figure 5", "exploration", ["action-noise", "parameter-noise", "both"]),
    ("Figure 6", "long", ["parameter-noise"]),
]


def read_curves(folder):
    with (folder / "curves.csv").open(newline="") as file:
        rows = [
            {key: cell if key == "setting" else float(cell) for key, cell in row.items() if cell}
            for row in csv.DictReader(file)
        ]
    return by_setting(rows)


def main(results, output):
    sweeps = {name: read_curves(results / f"sweep-ddpg-{name}") for name in ("exploration", "long")}

    def panel(axes, title, sweep, modes, metric):
        for mode in modes:
            draw_band(axes, sweeps[sweep][f"ddpg-{mode}"], metric, COLOURS[mode], mode)
        over_training(axes, title, LABELS[metric])
        axes.legend()

    title = "DDPG on LunarLanderContinuous-v3: lines are medians, and bands span five seeds"
    with figure(output, title, (13, 8.5)) as drawing:
        grid = drawing.subplots(3, 4)
        for column, (heading, sweep, modes) in enumerate(COLUMNS):
            panel(grid[0, column], heading, sweep, modes, REPLAYED)
            panel(grid[1, column], "", sweep, modes, RETURN)
        panel(grid[2, 1], "Figure 4", "exploration", ["parameter-noise", "both"], SIGMA)
        panel(grid[2, 3], "Figure 4, at length", "long", ["parameter-noise"], SIGMA)
        grid[2, 0].remove()
        grid[2, 2].remove()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
