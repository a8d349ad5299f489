"""Running lowgate's commands as a user would, against the clock."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEEDS = list(range(200, 205))  # of trainings; tuning has seen none from 200 up
FRESH_SEED = 1972  # of evaluations; no tuning has seen it


def command_line(*arguments):
    return [sys.executable, "-m", "lowgate", *map(str, arguments)]


def get_peer_python(environment_name):
    """Return the interpreter of `peers` or `sbx`, the environments that `make peers` creates."""
    python = Path(__file__).parents[1] / f".venv-{environment_name}" / "bin" / "python"
    if not python.exists():
        sys.exit(f"{python} is missing; run `make peers`")
    return python


def timed(*arguments, cache=None):
    """A command's output, wall time in s and peak memory in GB. No `cache` is an empty one."""
    return measured(command_line(*arguments), cache)


def measured(command, cache=None):
    if cache is None:
        with tempfile.TemporaryDirectory() as empty:
            return measured(command, empty)
    caching = {
        "JAX_COMPILATION_CACHE_DIR": cache,
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.02",
    }
    began = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=os.environ | caching
    )
    output = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(output)
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return output, time.perf_counter() - began, gigabytes


def train(results, scenario, recipe, seed):
    """The run's folder, with the wall time in s and the peak memory in GB."""
    name = f"{Path(scenario).stem.replace(':', '-')}-{Path(recipe).stem}-{seed}"
    where = ("--results-dir", results, "--run-id", name, "--force")
    _, seconds, memory = timed("train", scenario, "--recipe", recipe, "--seed", seed, *where)
    return f"{results}/{name}", seconds, memory


def score(command, subject, episodes, *options):
    """A command's JSON on fresh starts, with its `seconds` and its `memory` in GB."""
    flights = ("--episodes", episodes, "--seed", FRESH_SEED)
    output, seconds, memory = timed(command, subject, *flights, "--json", *options)
    return json.loads(output.splitlines()[-1]) | {"seconds": seconds, "memory": memory}


def verdict(text, met):
    print(text + ("" if met else "; MISSED"), flush=True)
    return met
