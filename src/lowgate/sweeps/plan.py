"""A sweep file, and the trials that it stands for."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from lowgate.errors import InputError
from lowgate.evaluation.scoring import MAX_EPISODES
from lowgate.files.overrides import dotted_values
from lowgate.files.settings import Count, Settings
from lowgate.files.yaml import read_mapping
from lowgate.gym.scenario import names_gym
from lowgate.scenarios.loading import built_in_name
from lowgate.seeds import MAX_SEED
from lowgate.training.manifest import Manifest
from lowgate.training.recipe_files import built_in_recipes, load_recipe
from lowgate.training.request import Request
from lowgate.training.run import TRIAL, Run

MAX_TRIALS = 2000


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


class SweepFile(Settings):
    """The keys of a sweep file."""

    scenario: str
    recipe: Annotated[list[str], Field(min_length=1), BeforeValidator(_as_list)] = ["default"]  # noqa: RUF012
    behavior: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)  # for every trial
    arms: dict[str, dict[str, Any] | None] = Field(default_factory=dict)  # named sets of changes
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    seeds: Annotated[list[Annotated[int, Field(ge=0, le=MAX_SEED)]], Field(min_length=1)] = [0]  # noqa: RUF012
    episodes: Annotated[Count, Field(le=MAX_EPISODES)] | None = None


class Trial(NamedTuple):
    """One training of a sweep."""

    setting: str  # names what the trial shares with its other seeds
    values: dict[str, Any]  # its arm and its grid values
    manifest: Manifest
    episodes: int
    request: Request
    run_id: str = ""  # its folder's name

    def named(self, folder: Path) -> "Trial":
        """With the name of a finished run of the same request in `folder`, or else a new one.

        A new name changes with anything that decides the result, so an edited sweep reuses what
        it may. Defaults stay out of it, so a later release's new key changes none.
        """
        identity = json.dumps([self.setting, self.manifest.decisive(True), self.episodes])
        words = re.sub(r"[^A-Za-z0-9._]+", "-", self.setting)[:60].strip("-.")
        stem = f"{words}-seed{self.manifest.seed}-"
        own = stem + hashlib.sha256(identity.encode()).hexdigest()[:8]
        others = [] if (folder / own).exists() else sorted(folder.glob(f"{stem}*/{TRIAL}"))
        earlier = (path.parent.name for path in others if self._is_stored_in(Run(path.parent)))
        return self._replace(run_id=next(earlier, own))

    def _is_stored_in(self, run: Run) -> bool:
        stored, scores = run.manifest(), json.loads((run.folder / TRIAL).read_bytes())
        asked = {"scenario_name", "recipe_name", "overrides"}
        return (
            stored.model_dump(mode="json", include=asked)
            == self.manifest.model_dump(mode="json", include=asked)
            and scores["deterministic"]["episodes"] == self.episodes
            and not self.request.difference(stored)
        )


def read_trials(path: Path, results: Path) -> list[Trial]:
    """Every trial, validated, so that a typo stops the sweep before it starts."""
    sweep = SweepFile.from_data(read_mapping(path), str(path))
    try:
        return [trial.named(results) for trial in _expand(sweep, path.parent)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _expand(sweep: SweepFile, folder: Path) -> list[Trial]:
    seeds = list(dict.fromkeys(sweep.seeds))
    count = math.prod(map(len, (sweep.recipe, sweep.arms or [""], seeds, *sweep.grid.values())))
    if count > MAX_TRIALS:
        raise InputError(f"makes {count:,} trials, and the limit is {MAX_TRIALS:,}; split it")

    def beside_file(name: str, built_in: object) -> str | Path:
        file = folder / name
        return name if built_in or not (file.suffix or file.exists()) else file

    if names_gym(sweep.scenario) and sweep.scenario.count(":") > 1:
        raise InputError("scenario: a file may not import a module; write gym:ID")
    scenario = beside_file(
        sweep.scenario, built_in_name(sweep.scenario) or names_gym(sweep.scenario)
    )
    trials, recipes = {}, {}
    for name, (labels, values, overrides) in itertools.product(sweep.recipe, _settings(sweep)):
        request = Request(scenario, None, None, None, overrides, sweep.behavior, "changes")
        catalog = built_in_recipes(problem := request.problem())
        if getattr(problem, "models", None):
            raise InputError(
                "models: a trial runs in a process of its own, which lacks your functions; "
                "call lowgate.train for each setting instead"
            )
        request = replace(request, recipe=(recipe := beside_file(name, name.lower() in catalog)))
        if (key := (name, *catalog.values())) not in recipes:
            recipes[key] = load_recipe(recipe, problem, sweep.behavior)
        manifest = request.resolve(recipes[key])
        if len(sweep.recipe) > 1:
            labels, values = [name, *labels], {"recipe": name} | values
        setting = ", ".join(labels) or Path(name).stem
        for seed in seeds:
            seeded = manifest.model_copy(update={"seed": seed})
            episodes = sweep.episodes or manifest.closing_episodes
            trials[setting, seed] = Trial(setting, values, seeded, episodes, request)
    return list(trials.values())


def _settings(sweep: SweepFile) -> Iterator[tuple[list[str], dict[str, Any], dict[str, Any]]]:
    """For each arm at each point of the grid: its labels, its columns and its overrides."""
    arms = sweep.arms or {"": None}
    for (arm, changes), *choice in itertools.product(arms.items(), *sweep.grid.values()):
        point = dict(zip(sweep.grid, choice, strict=True))
        # A section in `set` or an arm changes the keys that it names, like their dotted forms.
        overrides = dict([*dotted_values(sweep.set), *dotted_values(changes or {})]) | point
        labels = [arm, *(f"{key}={json.dumps(value)}" for key, value in point.items())]
        yield list(filter(None, labels)), ({"arm": arm} if arm else {}) | point, overrides
