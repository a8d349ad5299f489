"""From a sweep file to its tables and plots."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lowgate import progress
from lowgate.files.tables import write_table
from lowgate.sweeps.cluster import run_on_cluster
from lowgate.sweeps.local import run_locally
from lowgate.sweeps.plan import read_trials
from lowgate.sweeps.results import curve_rows, trial_row
from lowgate.training.run import TRIAL, Run


@dataclass(frozen=True)
class SweepResult:
    """Where a sweep's files are, and how its trials scored."""

    folder: Path
    trials: list[dict[str, Any]]  # the rows of trials.csv

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [row for row in self.trials if row["status"] == "failed"]


def sweep(
    file: str | Path,
    *,
    results_dir: str | Path = "results",
    workers: int | None = None,
    address: str | None = None,
    on_trial: Callable[[dict[str, Any], int, int], None] = lambda *_: None,
) -> SweepResult:
    """Run the trials of a sweep file that have not finished yet, then tabulate and plot them all.

    `address` sends them to a Ray cluster. `on_trial` gets each trial's row as it ends, with the
    numbers of ended and of all trials.
    """
    folder = Path(results_dir) / f"sweep-{Path(file).stem}"
    trials = read_trials(Path(file), folder)
    ended = [trial for trial in trials if (folder / trial.run_id / TRIAL).exists()]
    if earlier := sum(
        Run(folder / trial.run_id).manifest().decisive() != trial.manifest.decisive()
        for trial in ended
    ):
        logging.getLogger("lowgate").warning(
            "%s: %d finished trials are kept, though the built-in settings have changed since; "
            "delete their folders to train them again",
            *(folder, earlier),
        )
    rows = {trial.run_id: trial_row(trial, folder, None) for trial in ended}
    if waiting := [trial for trial in trials if trial.run_id not in rows]:
        finished = (
            run_on_cluster(waiting, folder, address)
            if address
            else run_locally(waiting, folder, workers)
        )
        with closing(finished):
            for trial, failure in finished:
                rows[trial.run_id] = trial_row(trial, folder, failure)
                progress.count("trials")
                on_trial(rows[trial.run_id], len(rows), len(trials))

    table = [rows[trial.run_id] for trial in trials]
    curves = curve_rows(table, folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "trials.csv", table)
    write_table(folder / "curves.csv", curves)
    from lowgate.views.sweep_plots import draw_sweep

    draw_sweep(table, curves, folder / "sweep.png")
    return SweepResult(folder, table)
