"""The task that an environment's arguments stand for."""

from dataclasses import replace
from pathlib import Path

from lowgate.compilation import prepare_jax
from lowgate.errors import InputError
from lowgate.files.overrides import Overrides
from lowgate.scenarios.loading import built_in_name
from lowgate.task.environment import LanderEnvironment
from lowgate.task.strategies.settings import Strategies
from lowgate.training.manifest import LanderManifest
from lowgate.training.request import Request
from lowgate.training.run import Run


def task_for(
    scenario: str | Path,
    recipe: str | Path | None = None,
    overrides: Overrides | None = None,
    continuous: bool = False,
) -> LanderEnvironment:
    """The scenario with a recipe's observations and rewards, and none of its training aids.

    `scenario` may be a run folder, which stands for the scenario that the run trained on.
    """
    prepare_jax()
    run = Run(Path(scenario))
    stored = run.manifest().scenario if run.exists() and not built_in_name(scenario) else None
    changes = {**(overrides or {}), **({"actions": "continuous"} if continuous else {})}
    request = Request(
        scenario,
        recipe or "direct",
        overrides=changes,
        overrides_source="overrides",
        stored_scenario=stored,
    )
    manifest = request.resolve(for_gpu=False)  # an environment steps on the CPU
    if not isinstance(manifest, LanderManifest):
        raise InputError(f"{scenario}: is Gymnasium's already; name one of lowgate's scenarios")
    return replace(manifest.environment(manifest.recipe.plan()[0]), strategies=Strategies())
