"""A sweep's results as tidy tables."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from lowgate.sweeps.plan import Trial
from lowgate.training.history import REWARD, read_metrics
from lowgate.training.run import TRIAL, Run

FINAL_SHARE = 0.25  # of the training, over which the thesis averages the final reward


def trial_row(trial: Trial, folder: Path, failure: str | None) -> dict[str, Any]:
    values = {
        key: json.dumps(value) if isinstance(value, list | dict | None) else value
        for key, value in trial.values.items()
    }
    row = {"setting": trial.setting, **values, "seed": trial.manifest.seed, "run": trial.run_id}
    if failure:
        return row | {"status": "failed", "error": failure}
    run = Run(folder / trial.run_id)
    scores, history = json.loads((run.folder / TRIAL).read_bytes()), read_metrics(run)
    deterministic, end = scores["deterministic"], history[-1]
    late = [
        r[REWARD] for r in history if REWARD in r and r["step"] > (1 - FINAL_SHARE) * end["step"]
    ]
    low, high = deterministic["success_interval"] or (None, None)
    returns = {
        key: deterministic[key] for key in ("return_mean", "return_std") if key in deterministic
    }
    return row | {
        "status": "finished",
        "decisions": int(end["step"]),
        "seconds": round(end["seconds"], 1),
        "final_reward": float(np.mean(late)) if late else None,
        "episodes": deterministic["episodes"],
        "success_rate": deterministic["success_rate"],
        "success_low": low,
        "success_high": high,
        "sampled_success_rate": scores["sampled"]["success_rate"],
        "fuel_used_mean": deterministic["fuel_used_mean"],
        **returns,
    }


def curve_rows(trial_rows: list[dict[str, Any]], folder: Path) -> list[dict[str, Any]]:
    """Every logged row of every finished trial."""
    return [
        {"setting": trial["setting"], "seed": trial["seed"], **row}
        for trial in trial_rows
        if trial["status"] == "finished"
        for row in read_metrics(Run(folder / trial["run"]))
    ]
