"""What SUBJECT and --pilot stand for."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lowgate.envs.task import task_for
from lowgate.errors import InputError, unknown_name
from lowgate.evaluation.campaign import Campaign, example_reading
from lowgate.files.overrides import Overrides, split_overrides
from lowgate.guidance.catalog import LAWS, pilot_from_file, shipped_pilot
from lowgate.guidance.user_laws import UserLaw
from lowgate.gym import pilots as gym_pilots
from lowgate.gym.design import Spaces
from lowgate.gym.policy import GymPolicy
from lowgate.gym.scenario import GymScenario, names_gym
from lowgate.pilots.compiled import CompiledPilot
from lowgate.pilots.function import FunctionPilot
from lowgate.pilots.network import read_policy_file
from lowgate.pilots.pilot import Pilot
from lowgate.pilots.policy import PACKAGED, Policy
from lowgate.scenarios.changes import as_flown, with_overrides
from lowgate.scenarios.defects import refuse_defects
from lowgate.scenarios.loading import built_in_name, scenario_names
from lowgate.scenarios.schema import Scenario
from lowgate.training.history import trained_share
from lowgate.training.recipe_files import recipe_type
from lowgate.training.run import Run
from lowgate.training.sources import AnyScenario, changed, load_any_scenario, scenario_name

PilotSource = str | Path | Callable[[Any], Any] | Pilot | UserLaw


def scenario_of(subject: str | Path, overrides: Overrides | None = None) -> AnyScenario:
    """A run's scenario or a named one, as it is flown under `--set`."""
    nominal = _nominal(subject)
    changes = _scenario_changes(nominal, overrides)
    if isinstance(nominal, GymScenario):
        return changed(nominal, changes)
    flown = as_flown(nominal, changes)
    refuse_defects(flown, name_of(subject), nominal if run_at(subject) else None)
    return flown


def lander_scenario(subject: str | Path, overrides: Overrides | None, command: str) -> Scenario:
    """The same, for a command that takes no `gym:`."""
    return _lander(scenario_of(subject, overrides), command)


def design_of(subject: str | Path, overrides: Overrides | None, command: str) -> Scenario:
    """The scenario as `--set` redesigns it, with whatever defects that leaves."""
    nominal = _lander(_nominal(subject), command)
    return with_overrides(nominal, _scenario_changes(nominal, overrides))


def _nominal(subject: str | Path) -> AnyScenario:
    run = run_at(subject)
    return run.manifest().scenario if run else load_any_scenario(subject)


def _lander(scenario: AnyScenario, command: str) -> Scenario:
    if isinstance(scenario, GymScenario):
        raise InputError(f"`{command}` needs one of lowgate's scenarios, not {scenario.name}")
    return scenario


def _scenario_changes(scenario: AnyScenario, overrides: Overrides | None) -> Overrides:
    changes, others = split_overrides(overrides or {}, [type(scenario), recipe_type(scenario)])
    if others:
        raise InputError(
            f"--set {next(iter(others))}: a trained pilot keeps its recipe; "
            f"evaluation takes scenario keys ({', '.join(type(scenario).model_fields)})"
        )
    return changes


def name_of(source: PilotSource) -> str:
    """For headings. It gives away no more of a path than its last part."""
    if not isinstance(source, str | Path):
        return getattr(source, "__name__", type(source).__name__)
    return str(source) if names_gym(source) else Path(source).name or Path(source).resolve().name


def policy_of(subject: str | Path) -> Policy | GymPolicy:
    """A run's policy, a scenario's packaged one, or a policy file."""
    path = Path(subject)
    if run := Run(path.parent) if _is_policy_of_run(path) else run_at(subject):
        policy = run.policy()
        if (share := trained_share(run)) < 1:
            message = "%s: this run is unfinished, at %d%% of its training; --resume continues it"
            logging.getLogger("lowgate").warning(message, subject, 100 * share)
        return policy
    if built_in_name(subject) or names_gym(subject):
        path = PACKAGED / f"{scenario_name(subject).replace(':', '-')}.safetensors"
    elif names_policy_file(path):
        return _load_policy(path)
    elif not path.is_file():
        hint = unknown_name("pilot", subject, [*scenario_names(), *LAWS])
        raise InputError(f"no such run or file, and an {hint}")
    if path.parent == PACKAGED and path.exists():
        return _load_policy(path)
    raise InputError(f"{subject}: no trained pilot comes with it; name a run (--pilot RUN)")


def chosen(pilot: PilotSource | None, subject: str | Path) -> PilotSource:
    """Without `--pilot`, the subject flies itself."""
    return subject if pilot is None else pilot


def campaign_of(
    subject: str | Path,
    flown: Scenario,
    pilot: PilotSource | None,
    seed: int,
    sampled: bool = False,
) -> Campaign:
    """The subject's scenario as it is `flown`, under `pilot` or else the subject's own."""
    if isinstance(pilot, UserLaw):
        pilot = pilot.pilot(design_of(subject, None, "--pilot"), example_reading(flown))
    return Campaign(flown, lander_pilot(chosen(pilot, subject), subject), seed, sampled)


def lander_pilot(source: Any, subject: str | Path) -> Pilot:
    """`subject` gives the nominal scenario of a pilot that brings none of its own."""
    if isinstance(source, Pilot):
        return source
    if callable(source):
        return function_pilot(source, subject)
    if isinstance(source, str) and source.lower() in LAWS:
        _refuse_ambiguous(source)
        return shipped_pilot(source.lower(), design_of(subject, None, source))
    if source != subject and Path(source).suffix.lower() in (".yaml", ".yml"):
        return pilot_from_file(Path(source), design_of(subject, None, "--pilot"))
    if _is_onnx(source):
        from lowgate.pilots.onnx import OnnxPilot

        return OnnxPilot(Path(source))
    if source != subject and is_exported(source):
        return CompiledPilot(Path(source))
    policy = policy_of(source)
    if isinstance(policy, GymPolicy):
        raise InputError(f"{source}: flies {policy.design.scenario.name}; choose a lander's pilot")
    return policy


def gym_pilot(
    source: PilotSource, scenario: GymScenario, seed: int = 0, sampled: bool = False
) -> gym_pilots.GymPilot:
    if isinstance(source, str) and source.lower() in LAWS:
        raise InputError(f"{source}: flies lowgate's landers; choose a pilot for {scenario.name}")
    with scenario.make() as env:
        spaces = Spaces.of(env, scenario.name)
    if isinstance(source, str | Path) and not _is_onnx(source):
        if isinstance(policy := policy_of(source), GymPolicy):
            return gym_pilots.policy_pilot(policy, spaces, seed, sampled)
    elif sampled:
        raise InputError("--sampled: this pilot is deterministic; evaluate a run to sample")
    elif isinstance(source, str | Path):
        return gym_pilots.onnx_pilot(Path(source), spaces)
    elif callable(source):
        return gym_pilots.function_pilot(source, spaces)
    raise InputError(f"{source}: flies lowgate's landers; choose a pilot for {scenario.name}")


def function_pilot(
    function: Callable[[Any], Any],
    scenario: str | Path,
    *,
    batched: bool = False,
    **options: Any,
) -> FunctionPilot:
    """A function as the pilot of `gymnasium.make("lowgate/Lander-v0", scenario=..., **options)`.

    With `batched`, it is given many observations at once, along the first axis.
    """
    return FunctionPilot(function, task_for(scenario, **options).design, batched)


def run_at(subject: str | Path) -> Run | None:
    """A path into a folder that names no file can only have meant a run."""
    if built_in_name(subject) or names_gym(subject):
        _refuse_ambiguous(subject)
        return None
    path = Path(subject)
    missing_run = len(path.parts) > 1 and not path.suffix and not path.exists()
    return Run(path) if path.is_dir() or missing_run else None


def _refuse_ambiguous(name: str | Path) -> None:
    if not names_gym(name) and Run(Path(name)).exists():
        raise InputError(
            f"{name}: is both built in and a run folder here; write ./{name} for the run, or "
            "rename that folder"
        )


def _is_policy_of_run(path: Path) -> bool:
    return path == Run(path.parent).policy_path and Run(path.parent).exists()


def is_exported(source: str | Path) -> bool:
    return Path(source).suffix.lower() in (".onnx", ".c") and not Path(source).is_dir()


def names_policy_file(source: str | Path) -> bool:
    return Path(source).suffix.lower() == ".safetensors"


def _is_onnx(source: str | Path) -> bool:
    return Path(source).suffix.lower() == ".onnx" and not Path(source).is_dir()


def _load_policy(path: Path) -> Policy | GymPolicy:
    file = read_policy_file(path)
    return (GymPolicy if "spaces" in file.header else Policy).from_file(file)
