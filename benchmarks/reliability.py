"""Trainings, sweeps and exports that are killed at random moments, or meet a full disk."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

from commands import command_line, verdict
from tables import row

STAGED = ("3dof-v3", "--set", "steps=3e6", "--set", "stages=[{}, {}]", "--episodes", 100)
SWEEP = "scenario: 3dof-v1\nrecipe: quick\nseeds: [0, 1, 2, 3]\nepisodes: 100\nset: {steps: 1e6}\n"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "start_new_session": True}


def run(*arguments, kill_after=None):
    """Whether the command finished. A kill takes its workers along, as a power cut would."""
    process = subprocess.Popen(command_line(*arguments), **QUIET)
    try:
        _, errors = process.communicate(timeout=kill_after)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        return False
    if process.returncode:
        raise SystemExit(errors.decode())
    return True


def products(folder):
    names = ("policy.safetensors", "evaluation.json", "*.onnx")
    paths = (path for name in names for path in Path(folder).rglob(name))
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def survives(title, count, results, arguments_for):
    """Kill a command `count` times. Each time that it gets to its end, compare, and begin anew."""
    rng, whole, broken = random.Random(0), Path(results, "whole"), Path(results, "broken")
    for _ in range(2):  # the second is as quick as those to be killed
        shutil.rmtree(whole, ignore_errors=True)
        began = time.perf_counter()
        run(*arguments_for(whole))
    seconds, expected, same, kills = time.perf_counter() - began, products(whole), [], 0
    while kills < count or broken.exists():
        limit = rng.uniform(0.1, 1) * seconds if kills < count else None
        if run(*arguments_for(broken), kill_after=limit):
            same.append(products(broken) == expected)
            shutil.rmtree(broken)
        else:
            kills += 1
            # A score is written last, so whatever has one must be whole.
            done = {path.parent for path in products(broken) if path.suffix != ".safetensors"}
            kept = {
                path: content for path, content in products(broken).items() if path.parent in done
            }
            same.append(kept.items() <= expected.items())
    equal = f"{sum(same)} of {len(same)}"
    return row("kills", f"`{title}`", kills, equal, met=all(same) and bool(expected))


def _train(folder):
    resume = ["--resume"] * (folder / "run/run.json").exists()
    return "train", *STAGED, "--results-dir", folder, "--run-id", "run", *resume


def kills(results):
    (sweep := Path(results, "killed.yaml")).write_text(SWEEP)
    yield survives("train", 25, results, _train)
    yield survives("sweep", 10, results, lambda folder: ("sweep", sweep, "--results-dir", folder))
    yield survives(
        "export", 15, results, lambda folder: ("export", "6dof", "-o", folder / "a.onnx")
    )


def full_disk(results):
    """SMALL_DISK names an empty folder on a file system of 8 to 64 MB, which this fills."""
    if (disk := os.environ.get("SMALL_DISK")) is None or shutil.disk_usage(disk).total > 2**26:
        print("full_disk: skipped; set SMALL_DISK to a folder on a file system of 8 to 64 MB")
        return
    folder, ballast, whole = Path(disk, "runs"), Path(disk, "ballast"), Path(results, "roomy")
    run(*_train(whole))
    run("export", whole / "run", "-o", whole / "a.onnx")
    shutil.copy(whole / "a.onnx", Path(disk, "a.onnx"))
    training = subprocess.Popen(command_line(*_train(folder)), **QUIET)
    while not (folder / "run/metrics.csv").exists():
        time.sleep(0.05)
    time.sleep(2)
    with contextlib.suppress(OSError):
        ballast.write_bytes(bytes(shutil.disk_usage(disk).total))
    export = subprocess.Popen(command_line("export", "6dof", "-o", Path(disk, "a.onnx")), **QUIET)
    for process in (training, export):
        message = process.communicate()[1].decode()
        clear = process.returncode == 2 and "No space" in message and "Traceback" not in message
        yield verdict(f"  {message.splitlines()[-1]}", clear)
    ballast.unlink()
    run(*_train(folder))
    Path(disk, "a.onnx").rename(folder / "a.onnx")
    yield verdict(
        "resumed, it equals an unbroken run; the old export is whole",
        products(folder) == products(whole),
    )
    shutil.rmtree(folder)
