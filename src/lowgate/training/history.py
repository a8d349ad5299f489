"""Training metrics: averaged into rows, and read back from a run."""

import csv
from dataclasses import dataclass, field

from lowgate.training.run import Run

Row = dict[str, float]
REWARD = "Environment/Cumulative Reward"  # the column of the episodes' mean return


@dataclass
class History:
    """Plain data, so that it is part of the checkpoint and a resumed run logs nothing twice."""

    rows: list[Row] = field(default_factory=list)
    totals: Row = field(default_factory=dict)  # since the last row
    counts: Row = field(default_factory=dict)

    def add(self, totals: Row, count: float) -> None:
        """Take in sums over `count` things, such as episodes; a row holds their means."""
        if count:
            for name, total in totals.items():
                self.totals[name] = self.totals.get(name, 0) + total
                self.counts[name] = self.counts.get(name, 0) + count

    def close_row(self, **position: float) -> Row:
        means = {name: total / self.counts[name] for name, total in self.totals.items()}
        self.rows.append(position | means)
        self.totals, self.counts = {}, {}
        return self.rows[-1]


def read_metrics(run: Run) -> list[Row]:
    with run.metrics_path.open(newline="") as file:
        return [
            {name: float(cell) for name, cell in row.items() if cell}
            for row in csv.DictReader(file)
        ]


def trained_share(run: Run) -> float:
    """How much of its training a run has had, from 0 to 1, by its last logged row."""
    if run.evaluation_path.exists():
        return 1
    rows = read_metrics(run) if run.metrics_path.exists() else []
    return (
        rows[-1]["step"] / sum(plan.steps for plan in run.manifest().recipe.plan()) if rows else 0
    )
