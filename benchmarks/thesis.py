"""The `thesis` recipes against the published rates, and why `3dof-v2` collapses as printed."""

import contextlib
import csv
import signal
from pathlib import Path
from unittest import mock

import jax.numpy as jnp
import numpy as np
from commands import SEEDS, score, train
from tables import each, interval, percent, rate, row

import lowgate
from lowgate.agents.ppo import learner
from lowgate.agents.ppo.agent import RAW_CRITIC_CLIP, Agent
from lowgate.agents.ppo.losses import critic_loss

# The published rate, the number of seeds and the most seconds.
TARGETS = {
    "3dof-v1": (0.955, 5, 300),
    "3dof-v2": (0.977, 5, 300),
    "3dof-v3": (0.917, 5, 300),
    "6dof": (0.8934, 3, 900),
}
FLIGHTS = 10_000
LEAK = 0.01
# Another processor rounds differently, and may need another seed to reach the brink.
BRINK_SEED, BRINK_STEP = 2, 500_000
REST = {  # the next 600,000 decisions of the tables' schedules
    "steps": 600_000,
    "ppo": {
        "clip_branches": False,
        "learning_rate": [2.6e-4, 1.6e-4],
        "clip": [0.21, 0.17],
        "entropy_weight": [1.1e-3, 7e-4],
    },
}


def thesis(results):
    for scenario, (published, seeds, most_seconds) in TARGETS.items():
        runs = [train(results, scenario, "thesis", seed) for seed in SEEDS[:seeds]]
        longest = max(seconds for _, seconds, _ in runs)
        for pilot, option in (("Deterministic", ()), ("Sampled", ("--sampled",))):
            scores = [score("evaluate", run, FLIGHTS, *option) for run, *_ in runs]
            worst = min(scores, key=lambda found: found["success_rate"])
            yield row(
                "thesis",
                *(f"`{scenario}`", pilot, percent(published), ", ".join(map(rate, scores))),
                *(interval(worst), "" if option else f"{runs[0][1]:.0f}"),
                keys=2,
                met=worst["success_rate"] >= published and longest <= most_seconds,
            )


def leaky_input(_, observation):
    """What ML-Agents' critic sees, and a hundredth of what its clip hides."""
    clipped = jnp.clip(observation, -RAW_CRITIC_CLIP, RAW_CRITIC_CLIP)
    return clipped + LEAK * (observation - clipped)


def unclipped_loss(outputs, samples, values):
    return critic_loss(outputs, samples._replace(old_value=None), values)


def collapse(results):
    """One run of `thesis-as-printed` stops as its flights grow long, and goes on three ways."""
    same = {"scenario": "3dof-v2", "recipe": "thesis-as-printed", "results_dir": results}

    def stop(progress):
        if progress.step >= BRINK_STEP:
            signal.raise_signal(signal.SIGINT)

    with contextlib.suppress(KeyboardInterrupt):
        whole = {"overrides": {"ppo.clip_branches": False}, "on_progress": stop}
        lowgate.train(**same, **whole, seed=BRINK_SEED, run_id="brink", force=True)
    same |= {"initialize_from": Path(results, "brink"), "overrides": REST, "episodes": 1}
    arms = {
        "As printed": (contextlib.nullcontext(), True),
        "No clip on its loss": (mock.patch.object(learner, "critic_loss", unclipped_loss), True),
        "It sees far": (mock.patch.object(Agent, "critic_input", leaky_input), False),
    }
    for arm, (change, should_collapse) in arms.items():
        with change:
            runs = [
                lowgate.train(**same, seed=seed, run_id=f"{arm} {seed}", force=True).folder
                for seed in range(4)
            ]
        landed, late = (
            [last_sixth(run, name) for run in runs] for name in ("touchdown", "timeout")
        )
        met = (np.median(late) > 50) == should_collapse
        yield row("collapse", arm, each(landed, ".0f"), each(late, ".0f"), met=met)


def last_sixth(run, outcome):
    with Path(run, "metrics.csv").open() as file:
        shares = [line[f"Outcomes/{outcome}"] for line in csv.DictReader(file)]
    return 100 * np.array_split([float(share) for share in shares if share], 6)[-1].mean()
