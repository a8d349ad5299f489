"""The report, a million flights, a replay and the `robust` recipe, through the command line."""

from pathlib import Path

import imageio_ffmpeg
import pandas as pd
from commands import SEEDS, score, timed, train, verdict
from tables import landings, row

from lowgate.scenarios.loading import load_scenario
from lowgate.scenarios.start import START_KEYS
from lowgate.scenarios.starts import evaluation_starts

TOGETHER = ("--set", "disturbances={dry_mass: 0.1, thrust: 0.05, sensor_noise: 0.05}")


def within(title, seconds, memory, most_seconds, most_memory=2):
    goal = f"{most_seconds} s, {most_memory} GB"
    met = seconds <= most_seconds and memory <= most_memory
    return row("commands", title, f"{seconds:.1f} s, {memory:.2f} GB", goal, met=met)


def review(results):
    """What a design review runs."""
    _, *cost = timed("verify", "apollo", "--set", "requirements.success_rate=0.997")
    yield within("`verify` of 99.7% on `apollo`", *cost, 10)
    for name in ("6dof", "apollo"):
        _, *cost = timed("report", name, "-o", path := Path(results, f"{name}.html"))
        yield within(f"A full report on `{name}`", *cost, 15)
        yield verdict(f"it has {path.stat().st_size / 1e6:.1f} MB", path.stat().st_size < 10e6)


def start_file(results):
    """A million starts with decimal commas, each flown once."""
    starts = evaluation_starts(load_scenario("6dof"), 1, range(10**6))
    path = Path(results, "starts.csv")
    pd.DataFrame(starts.values.T, columns=START_KEYS).to_csv(path, sep=";", decimal=",")
    result = score("evaluate", "6dof", 10**6, "--set", f"start.file={path}")
    yield within("A million `6dof` flights from a CSV file", *cost_of(result), 120, 1)


def cost_of(result):
    return result["seconds"], result["memory"]


def million(_):
    result = score("evaluate", "6dof", 1_000_000)
    yield within("A million `6dof` flights", *cost_of(result), 120)
    yield verdict(f"{landings(result)}% of them land", result["success_rate"] >= 0.9998)


def replay(results):
    path = Path(results, "replay.mp4")
    _, *cost = timed("replay", "6dof", "--pilot", "polynomial", "-o", path)
    length = imageio_ffmpeg.count_frames_and_secs(path)[1]
    print(f"the film lasts {length:.0f} s")
    yield within("A whole `6dof` flight as MP4", *cost, 15)


def robust(results):
    for seed in SEEDS:
        run, seconds, _ = train(results, "6dof", "robust", seed)
        nominal, stressed = (score("evaluate", run, 100_000, *more) for more in ((), TOGETHER))
        yield verdict(
            f"robust {seed}: {landings(nominal)}% nominal on {nominal['fuel_used_mean']:.0f} kg, "
            f"{landings(stressed)}% under stress; training {seconds:.0f} s",
            nominal["success_rate"] >= 0.999 and stressed["success_rate"] >= 0.99,
        )
