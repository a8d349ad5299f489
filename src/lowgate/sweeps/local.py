"""Trials on this machine, each in a process of its own, so that a crash takes only that trial."""

import json
import os
import queue
import subprocess
import sys
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import jax

from lowgate.devices import ONE_DEVICE, core_numbers
from lowgate.sweeps.plan import Trial

Finished = Generator[tuple[Trial, str | None], None, None]  # each trial, with why it failed


def run_locally(trials: list[Trial], folder: Path, workers: int | None) -> Finished:
    cores = core_numbers()
    # One training fills a GPU.
    workers = min(workers or (len(cores) if jax.default_backend() == "cpu" else 1), len(trials))
    shares: queue.SimpleQueue[list[int]] = queue.SimpleQueue()
    for worker in range(workers):
        shares.put(cores[worker % len(cores) :: workers])
    processes: list[subprocess.Popen[str]] = []

    def run(trial: Trial, environment: dict[str, str]) -> tuple[Trial, str | None]:
        share = shares.get()
        arguments = [str(folder / trial.run_id), str(trial.episodes), json.dumps(share)]
        command = [sys.executable, "-P", "-m", "lowgate.sweeps.worker", *arguments]
        pipe = subprocess.PIPE
        try:
            with subprocess.Popen(
                command, stdin=pipe, stderr=pipe, text=True, env=environment
            ) as process:
                processes.append(process)
                assert process.stderr
                print(trial.manifest.model_dump_json(), file=process.stdin, flush=True)
                complaint = process.stderr.read().strip().rpartition("\n")[2]
                status = process.wait()
        finally:
            shares.put(share)
        if status < 0:
            return trial, f"killed by signal {-status}"
        return trial, (complaint or f"exit status {status}") if status else None

    with ThreadPoolExecutor(workers) as pool:
        environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **os.environ, **ONE_DEVICE}
        try:
            futures = [pool.submit(run, trial, environment) for trial in trials]
            yield from (future.result() for future in as_completed(futures))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for process in processes:
                process.terminate()
