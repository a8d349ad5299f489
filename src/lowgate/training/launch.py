"""From a request to train to a finished, scored run."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from lowgate.compilation import keeping_programs
from lowgate.errors import InputError
from lowgate.evaluation.scoring import Evaluation, checked_episodes
from lowgate.files.overrides import Overrides
from lowgate.optimal.feasibility import check_feasibility, refuse_hopeless
from lowgate.scenarios.loading import built_in_name, load_scenario
from lowgate.scenarios.schema import Scenario
from lowgate.training.diagnosis import POOR, diagnose
from lowgate.training.loop import Progress, Trainer
from lowgate.training.manifest import LanderManifest, Manifest
from lowgate.training.request import Request
from lowgate.training.resume import resolve_resumed_manifest, warn_about_versions
from lowgate.training.run import Run, write_json
from lowgate.training.sources import scenario_name


@dataclass(frozen=True)
class TrainingResult:
    """A finished run, with its closing score."""

    folder: Path
    evaluation: Evaluation
    diagnosis: str | None = None  # if it ended poorly: the likeliest cause, and what to try


def train(
    scenario: str | Path,
    recipe: str | Path | None = None,
    *,
    run_id: str | None = None,
    results_dir: str | Path = "results",
    seed: int | None = None,
    resume: bool = False,
    force: bool = False,
    initialize_from: str | Path | None = None,
    overrides: Overrides | None = None,
    behavior: str | None = None,
    episodes: int | None = None,
    check: bool = True,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> TrainingResult:
    """Train a pilot into `results_dir/run_id`, then score it on `episodes` fresh flights.

    `recipe` defaults to "default" and `seed` to 0; when resuming, both default to the run's own.
    `episodes` defaults to 10,000, or to 100 on a Gymnasium environment.
    `overrides` maps dotted keys of the scenario or the recipe to values. `behavior` chooses
    among several in an ML-Agents trainer file. `check` refuses a scenario that no pilot can land.
    """
    if resume and force:
        raise InputError("--resume and --force contradict each other; give one")
    if episodes is not None:
        episodes = checked_episodes(episodes)
    if run_id is None:
        name = re.sub(r"[:/]", "-", scenario_name(scenario))
        run_id = f"{re.sub(r'(?i)[.]ya?ml$', '', name)}-{Path(recipe or 'default').stem}"
    if run_id in ("", "..") or Path(run_id).name != run_id:
        raise InputError(f"--run-id {run_id!r}: must be a plain name; --results-dir sets the place")
    run = Run(Path(results_dir) / run_id)
    if initialize_from and Path(initialize_from).resolve() == run.folder.resolve():
        raise InputError("--initialize-from names the run to be written; choose another --run-id")
    for given in map(Path, filter(None, (scenario, recipe))):
        if force and given.resolve().parent == run.folder.resolve() and run.owns(given.name):
            raise InputError(f"{given}: --force would replace this input; choose another --run-id")
    request = Request(scenario, recipe, seed, initialize_from, overrides or {}, behavior)
    manifest = resolve_resumed_manifest(request, run) if resume else request.resolve()
    if check and not resume:
        _refuse_if_hopeless(manifest)
    return execute(run, manifest, episodes, resume=resume, force=force, on_progress=on_progress)


def _refuse_if_hopeless(manifest: Manifest) -> None:
    scenario, name = manifest.scenario, manifest.scenario_name
    if not isinstance(scenario, Scenario) or (
        built_in_name(name) and scenario.problem == load_scenario(name)
    ):
        return
    refuse_hopeless(scenario, name, "trains")


@keeping_programs()
def execute(
    run: Run,
    manifest: Manifest,
    episodes: int | None,
    *,
    resume: bool = False,
    force: bool = False,
    on_progress: Callable[[Progress], None] = lambda _: None,
) -> TrainingResult:
    """Train a manifest into a run folder, and score the result."""
    # All that can be refused is refused before the folder is touched.
    trainer = Trainer(run, manifest)
    with manifest.device():
        agent = None if resume else trainer.first_agent()
    with run.claim(), manifest.device():
        if agent:
            if run.exists() and not force:
                raise InputError(
                    f"{run.folder}: this run exists; continue it with --resume, "
                    "replace it with --force, or choose another --run-id"
                )
            run.begin(manifest)
            trainer.start(agent)
        elif run.checkpoint_path.exists() or run.policy_path.exists():
            trainer.restore()
        else:
            trainer.start(trainer.first_agent())
        if resume:
            warn_about_versions(run)
            if run.update_requirements(manifest):
                message = "%s: the requirements have changed; `verify` will judge the new ones"
                logging.getLogger("lowgate").warning(message, run.folder)
        run.write_settings(manifest)
        with ThreadPoolExecutor(1) as helper:
            # Compiling keeps only one core busy, so the closing score compiles alongside.
            helper.submit(manifest.rehearse_score, trainer.untrained_agent())
            trainer.finish(on_progress)
        evaluation = manifest.score(run.policy(), episodes or manifest.closing_episodes)
        write_json(run.evaluation_path, evaluation.to_data())
    findings = []
    if isinstance(manifest, LanderManifest) and (evaluation.success_rate or 0) < POOR:
        findings = check_feasibility(manifest.scenario, manifest.design.braking)
    return TrainingResult(run.folder, evaluation, diagnose(trainer.rows, evaluation, findings))
