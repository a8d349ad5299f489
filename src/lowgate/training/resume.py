"""What `--resume` takes from a changed request, and the warnings about what it does not take."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lowgate.errors import InputError
from lowgate.files.overrides import first_difference
from lowgate.files.yaml import lower_keys
from lowgate.gym.scenario import names_gym
from lowgate.scenarios.loading import built_in_name
from lowgate.scenarios.schema import Scenario
from lowgate.training.manifest import Manifest
from lowgate.training.recipe_files import built_in_recipes, load_recipe
from lowgate.training.request import Request
from lowgate.training.run import Run
from lowgate.training.sources import AnyScenario
from lowgate.versions import get_versions

_LOGGER = logging.getLogger("lowgate")


def resolve_resumed_manifest(request: Request, run: Run) -> Manifest:
    """Return the run's manifest, with the requirements of `request`.

    A setting that would change the training is refused. Any other that is not applied is logged.
    """
    stored = request.check_against(run.manifest())
    scenario = _load_current_scenario(request, stored)
    for message in (
        *_list_unapplied_scenario_keys(request, stored, scenario),
        *_list_unapplied_recipe_keys(request, stored),
        *_list_edited_copies(request, run),
    ):
        _LOGGER.warning("--resume: %s", message)
    if not isinstance(scenario, Scenario):
        return stored
    overrides = lower_keys(dict(request.overrides))
    updates = {
        "scenario": stored.scenario.model_copy(update={"requirements": scenario.requirements}),
        "overrides": stored.overrides | {k: v for k, v in overrides.items() if _is_requirement(k)},
    }
    return stored.model_copy(update=updates)


def warn_about_versions(run: Run) -> None:
    """Log a warning unless the run began under the software versions that are installed."""
    stored, installed = run.manifest().versions, get_versions()
    if stored is None:
        message = "%s: records no software versions, so it may not repeat bit for bit"
        _LOGGER.warning(message, run.folder)
    elif changes := [
        f"{name} {stored.get(name, 'unknown')} (now {version})"
        for name, version in installed.items()
        if stored.get(name) != version
    ]:
        message = "%s: began under %s, so it will not repeat bit for bit"
        _LOGGER.warning(message, run.folder, ", ".join(changes))


def _is_requirement(key: str) -> bool:
    return key.partition(".")[0] == "requirements"


def _is_scenario_file(source: str | Path) -> bool:
    return not (names_gym(source) or built_in_name(source))


def _load_current_scenario(request: Request, stored: Manifest) -> AnyScenario:
    """Return the scenario of `request`, without the stored values for keys that its file omits."""
    if _is_scenario_file(request.scenario):
        with suppress(InputError):  # it is gone, or valid only in the run's format
            return request.problem(stored.overrides)
    return request.load_resumed_scenario(stored)


def _list_unapplied_scenario_keys(
    request: Request, stored: Manifest, scenario: AnyScenario
) -> Iterator[str]:
    if _is_scenario_file(request.scenario):
        if not Path(request.scenario).exists():
            yield f"there is no file {request.scenario}, so the run's own scenario is used"
        for key, value in stored.overrides.items():
            if _is_requirement(key) and key not in lower_keys(dict(request.overrides)):
                yield f"the run's --set {key}={value} still replaces the value in the file"
    current = stored.model_copy(update={"scenario": scenario})
    stored_data, current_data = (
        manifest.decisive()["scenario"] | {"recipes": getattr(manifest.scenario, "recipes", None)}
        for manifest in (stored, current)
    )
    if difference := first_difference(stored_data, current_data):
        yield _describe_difference(request.scenario, *difference)


def _list_unapplied_recipe_keys(request: Request, stored: Manifest) -> Iterator[str]:
    source = request.recipe or stored.recipe_name
    is_built_in = str(source).lower() in built_in_recipes(stored.scenario)
    if is_built_in or not Path(source).is_file():
        if request.recipe and not is_built_in:
            yield f"there is no file {source}, so the run's own recipe is used"
        if request.behavior:
            yield "--behavior has no effect, since no ML-Agents trainer file is read"
        return
    try:
        difference = replace(request, recipe=source).difference(stored)
        loaded = load_recipe(source, stored.scenario, request.behavior, stored.recipe)
    except InputError:  # only without --recipe: with it, `check_against` has read the file
        yield f"{source} is not read without --recipe, so the run's own recipe is used"
        return
    if difference:
        yield _describe_difference(source, *difference)
    if request.seed is None and loaded.seed not in (None, stored.seed):
        yield _describe_difference(source, "seed", stored.seed, loaded.seed)
    for key, value in loaded.scenario_overrides.items():
        if key not in request.overrides and stored.overrides.get(key) != value:
            yield _describe_difference(source, key, stored.overrides.get(key), value)


def _list_edited_copies(request: Request, run: Run) -> Iterator[str]:
    sources = [Path(source).resolve() for source in (request.scenario, request.recipe) if source]
    for path, difference in run.find_edited_copies().items():
        if path.resolve() not in sources:
            yield _describe_difference(path, *difference)


def _describe_difference(source: str | Path, key: str, stored: object, given: object) -> str:
    return (
        f"{source} gives {key} = {given}, which is not applied: the run keeps {stored}. "
        "To apply it, start a new run with --initialize-from"
    )
