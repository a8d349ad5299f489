"""Trials on a Ray cluster."""

from pathlib import Path

from lowgate.cluster import joined
from lowgate.evaluation.cluster import refuse_local_parts
from lowgate.files.atomic import write_atomically
from lowgate.scenarios.schema import Scenario
from lowgate.sweeps.local import Finished
from lowgate.sweeps.plan import Trial
from lowgate.sweeps.trial import run_trial_elsewhere
from lowgate.training.run import TRIAL, Run


def run_on_cluster(trials: list[Trial], folder: Path, address: str) -> Finished:
    for trial in trials:
        if isinstance(scenario := trial.manifest.scenario, Scenario):
            refuse_local_parts(scenario)
    with joined(address, run_trial_elsewhere) as (ray, start):
        waiting = {
            start(trial.manifest.model_dump_json(), trial.episodes): trial for trial in trials
        }
        while waiting:
            (ready,), _ = ray.wait(list(waiting))
            trial = waiting.pop(ready)
            try:
                files = ray.get(ready)
            except ray.exceptions.RayError as error:
                yield trial, str(getattr(error, "cause", error))
            else:
                _store(Run(folder / trial.run_id), trial, files)
                yield trial, None


def _store(run: Run, trial: Trial, files: dict[str, bytes]) -> None:
    with run.claim():
        run.begin(trial.manifest)
        for name in sorted(files, key=lambda name: (name == TRIAL, name)):
            write_atomically(run.folder / Path(name).name, files[name])
