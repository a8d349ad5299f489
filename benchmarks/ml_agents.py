"""`thesis-as-printed` beside the real ML-Agents 0.27.0, on the same landers and trainer files.

The trainer needs an environment of its own, whose Python `ML_AGENTS_PYTHON` names:

    micromamba create -p ml-agents -c conda-forge python=3.8 pip
    ml-agents/bin/pip install mlagents==0.27.0 "protobuf<3.21" "numpy<1.24" six
    ML_AGENTS_PYTHON=ml-agents/bin/python taskset -c 0 python benchmarks/run.py ml_agents --keep DIR

It takes about 45 minutes. A training that DIR already holds is not repeated.
"""

import csv
import json
import os
import pickle
import resource
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
from commands import SEEDS, train
from scipy.stats import mannwhitneyu
from tables import each, row

from lowgate.compilation import prepare_jax
from lowgate.training.request import Request

HERE = Path(__file__).parent
TRAINER_FILES = {
    "3dof-v1": HERE / "mlagents" / "3dof-v1.yaml",
    "3dof-v2": HERE.parent / "examples" / "ml-agents.yaml",
}
TRAINERS = {"lowgate": ("tab:blue", "-"), "ML-Agents": ("tab:orange", "--")}
CURVES = {"Outcomes/touchdown": "Training flights that land", "Outcomes/timeout": "That time out"}
POINTS = 40  # of a learning curve
RUNS = 4
LEAST_RATIO = 15


def ml_agents(results):
    figure, grid = plt.subplots(2, 2, figsize=(10, 6), sharex="col", sharey=True, layout="tight")
    for scenario, column in zip(TRAINER_FILES, grid.T, strict=True):
        runs = {
            name: [training(results, name, scenario, seed) for seed in SEEDS[:RUNS]]
            for name in TRAINERS
        }
        draw(column, scenario, runs)
        compare(scenario, runs)
        ours, theirs = (np.median([run["seconds"] for run in runs[name]]) for name in TRAINERS)
        cells = f"`{scenario}`", f"{ours:.0f}", f"{theirs:.0f}", f"{theirs / ours:.1f}"
        yield row("ml-agents-speed", *cells, met=theirs / ours >= LEAST_RATIO)
    grid[0, 0].legend()
    figure.savefig(Path(results) / "ml-agents.png", dpi=90)


def training(results, trainer, scenario, seed):
    """A training's `seconds`, `steps` and curves."""
    kept = Path(results) / f"{scenario}-{trainer}-{seed}.json"
    if not kept.exists():
        run = train_ours if trainer == "lowgate" else train_theirs
        before = child_seconds()
        found = run(results, scenario, seed)
        kept.write_text(json.dumps(found | {"seconds": child_seconds() - before}))
    return json.loads(kept.read_text())


def child_seconds():
    """Processor time: of all of `lowgate train`, or of ML-Agents without the simulator."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def train_ours(results, scenario, seed):
    folder, *_ = train(results, scenario, "thesis-as-printed", seed)
    with Path(folder, "metrics.csv").open() as file:
        rows = list(csv.DictReader(file))
    ended = np.diff([0] + [float(row["episodes"]) for row in rows])
    counts = {name: ended * [float(row[name] or 0) for row in rows] for name in CURVES}
    return curves([float(row["step"]) for row in rows], ended, counts)


def train_theirs(results, scenario, seed):
    prepare_jax()
    manifest = Request(scenario, TRAINER_FILES[scenario]).resolve(for_gpu=False)
    environment, count = manifest.environment(manifest.recipe.plan()[0]), manifest.recipe.ppo.envs
    tuning, rng = environment.tuning_at(0), np.random.default_rng(seed)

    @jax.jit
    def step(state, actions, noise):
        state, result = environment.step(state, actions.T, noise, tuning)
        rows = jnp.stack([result.reward, result.terminated, result.truncated])
        return state, jnp.concatenate([rows, result.observation]), result.report.sum(-1)

    folder = Path(results) / f"{scenario}-ml-agents-{seed}"
    program = [HERE / "mlagents" / "trainer.py", TRAINER_FILES[scenario], str(seed), folder]
    reports = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([os.environ["ML_AGENTS_PYTHON"], *program], **pipes) as trainer:
        state = environment.initial_state(count)
        message = (count, environment.observation_size, environment.action_space.sizes)
        while True:
            trainer.stdin.write(pickle.dumps(message, 4))
            trainer.stdin.flush()
            if (actions := pickle.load(trainer.stdout)) is None:
                break
            noise = rng.random((environment.noise_size, count), np.float32)
            chosen = np.frombuffer(actions, np.float32).reshape(count, -1)
            state, rows, report = step(state, chosen, noise)
            message = np.asarray(rows).tobytes()
            reports.append(np.asarray(report))
    totals = dict(zip(environment.report_names, np.transpose(reports), strict=True))
    steps = count * np.arange(1, len(reports) + 1)
    return curves(steps, totals["episodes"], totals)


def curves(steps, episodes, counts):
    """The share of each outcome among the flights that end in each stretch of the training."""
    edges = np.linspace(0, steps[-1], POINTS + 1)
    ended = np.maximum(np.histogram(steps, edges, weights=np.float64(episodes))[0], 1)
    shares = {
        name: (np.histogram(steps, edges, weights=np.float64(counts[name]))[0] / ended).tolist()
        for name in CURVES
    }
    return shares | {"steps": edges[1:].tolist()}


def compare(scenario, runs):
    """Mann and Whitney's exact test, which with four seeds a side can reach p = 0.029."""
    measures = {
        "At the peak": np.max,
        "In the last tenth": lambda curve: np.mean(curve[-POINTS // 10 :]),
    }
    for when, measure in measures.items():
        rates = [[measure(run["Outcomes/touchdown"]) for run in runs[name]] for name in TRAINERS]
        sides = (each((100 * rate for rate in side), ".0f") for side in rates)
        p = mannwhitneyu(*rates).pvalue
        row("ml-agents", f"`{scenario}`", when, *sides, f"{p:.2f}", keys=2)


def draw(column, scenario, runs):
    for axes, (name, label) in zip(column, CURVES.items(), strict=True):
        for trainer, (colour, style) in TRAINERS.items():
            for index, run in enumerate(runs[trainer]):
                points = np.divide(run["steps"], 1e6), np.multiply(run[name], 100)
                axes.plot(*points, style, color=colour, label=None if index else trainer)
        axes.set_ylabel(f"{label} (%)")
    column[0].set_title(scenario)
    column[-1].set_xlabel("Decisions (millions)")


if __name__ == "__main__":  # one training, so that several can run side by side
    training(*sys.argv[1:4], int(sys.argv[4]))
