"""What a user asks to train, resolved into everything that decides the result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lowgate.devices import accelerators
from lowgate.errors import InputError
from lowgate.files.migrations import FORMAT_VERSION
from lowgate.files.overrides import Overrides, apply_overrides, first_difference, split_overrides
from lowgate.gym.scenario import GymScenario, names_gym
from lowgate.scenarios.defects import refuse_defects
from lowgate.scenarios.loading import built_in_name, load_scenario
from lowgate.scenarios.phases import approach_of
from lowgate.scenarios.schema import Scenario
from lowgate.seeds import check_seed
from lowgate.training.manifest import GymManifest, LanderManifest, Manifest
from lowgate.training.recipe import LanderRecipe, Recipe
from lowgate.training.recipe_files import LoadedRecipe, built_in_recipes, load_recipe, recipe_type
from lowgate.training.sources import AnyScenario, changed, load_any_scenario, scenario_name

# A user who sets one of these has chosen the batch's size, and a GPU leaves it alone.
SIZES = {"steps", "ppo", "ppo.envs", "ppo.minibatch", "stages"}


@dataclass(frozen=True)
class Request:
    """The arguments of `train`."""

    scenario: str | Path
    recipe: str | Path | None = None
    seed: int | None = None
    initialize_from: str | Path | None = None
    overrides: Overrides = field(default_factory=dict)
    behavior: str | None = None
    overrides_source: str = "--set"  # names them in errors
    stored_scenario: AnyScenario | None = None  # a run's, in place of reading `scenario`

    def problem(self, first: Overrides | None = None) -> AnyScenario:
        """The scenario with the overrides, which is what the built-in recipes are chosen for."""
        nominal = self.stored_scenario or load_any_scenario(self.scenario)
        return self._changed(nominal, {**(first or {}), **self.overrides})

    def resolve(self, loaded: LoadedRecipe | None = None, for_gpu: bool | None = None) -> Manifest:
        """A new run's manifest. `loaded` stands in for reading the recipe."""
        scenario = self.problem()
        loaded = loaded or load_recipe(self.recipe or "default", scenario, self.behavior)
        seed = (loaded.seed or 0) if self.seed is None else self.seed
        check_seed(seed)
        overrides = {**loaded.scenario_overrides, **self.overrides}
        if loaded.scenario_overrides:
            scenario = self.problem(loaded.scenario_overrides)
        if isinstance(scenario, Scenario):
            stored: Any = self.stored_scenario
            refuse_defects(scenario, scenario_name(self.scenario), stored)
        for_gpu = bool(accelerators()) if for_gpu is None else for_gpu
        recipe = self._completed(loaded.recipe, scenario, overrides, for_gpu)
        if isinstance(recipe, LanderRecipe) and isinstance(scenario, Scenario):
            if recipe.autopilot:
                source = f"{self.recipe or 'default'} or {self.overrides_source}"
                recipe.autopilot.validate_effects(scenario, source)
            recipe = recipe.with_braking_plan(scenario)
        kind: Any = GymManifest if isinstance(scenario, GymScenario) else LanderManifest
        return kind(
            scenario_name=scenario_name(self.scenario),
            recipe_name=self._recipe_name,
            overrides=overrides,
            seed=seed,
            initialized_from=self._origin,
            scenario=scenario,
            recipe=recipe,
        )

    def check_against(self, stored: Manifest) -> Manifest:
        """A stored run's manifest, if all that this request does say agrees with it."""
        if names_gym(self.scenario) != isinstance(stored, GymManifest):
            raise InputError(f"--resume: the run trains on {stored.scenario_name}; name that")
        if difference := self.difference(stored):
            key, before, now = difference
            raise InputError(
                f"--resume: the run has {key} = {before}, not {now}; resume with its own settings, "
                "or start a new run from it with --initialize-from"
            )
        return stored

    def difference(self, stored: Manifest) -> tuple[str, Any, Any] | None:
        """The first key on which this request contradicts a stored run, with both values.

        A built-in name means what it meant when the run began, and so does a file that is gone.
        An earlier release filled a file's gaps otherwise, so there only what the file says counts.
        """
        every, new = self._merge_overrides(stored)
        earlier = stored.format_version < FORMAT_VERSION
        scenario = self.load_resumed_scenario(stored)

        source, recipe = self.recipe or stored.recipe_name, stored.recipe
        named_alike = Path(source).name.lower() == stored.recipe_name.lower()
        is_file = source not in built_in_recipes(scenario) and Path(source).is_file()
        if self.recipe and (is_file or not named_alike):
            base = recipe if named_alike and earlier else None
            scaled = getattr(recipe, "accelerator_scale", 1) == 1
            loaded = load_recipe(source, scenario, self.behavior, base)
            recipe = self._completed(loaded.recipe, scenario, every, scaled)
        else:
            recipe = self._completed(recipe, scenario, new, for_gpu=False)
        if isinstance(recipe, LanderRecipe) and not recipe.braking:  # a run keeps its own plan
            recipe = recipe.model_copy(update={"braking": getattr(stored.recipe, "braking", None)})

        asked = {
            "seed": stored.seed if self.seed is None else self.seed,
            "initialized_from": self._origin or stored.initialized_from,
            "scenario": scenario,
            "recipe": recipe,
        }
        return first_difference(stored.decisive(), stored.model_copy(update=asked).decisive())

    def load_resumed_scenario(self, stored: Manifest) -> AnyScenario:
        """Return this request's scenario for resuming `stored`, by the rules of `difference`."""
        all_overrides, new_overrides = self._merge_overrides(stored)
        if scenario_name(self.scenario) == stored.scenario_name:
            if built_in_name(self.scenario) or not Path(self.scenario).exists():
                return self._changed(stored.scenario, new_overrides)
            if stored.format_version < FORMAT_VERSION and isinstance(stored.scenario, Scenario):
                return self._changed(load_scenario(self.scenario, stored.scenario), all_overrides)
        return self._changed(load_any_scenario(self.scenario), all_overrides)

    def _merge_overrides(self, stored: Manifest) -> tuple[Overrides, Overrides]:
        """Return the run's overrides with this request's, and those of them that are new."""
        merged = {**stored.overrides, **self.overrides}
        return merged, {k: v for k, v in merged.items() if (k, v) not in stored.overrides.items()}

    @property
    def _recipe_name(self) -> str:
        return Path(self.recipe or "default").name

    @property
    def _origin(self) -> str | None:
        return str(Path(self.initialize_from).resolve()) if self.initialize_from else None

    def _split(self, scenario: AnyScenario, overrides: Overrides) -> list[dict[str, Any]]:
        owners = [type(scenario), recipe_type(scenario)]
        return split_overrides(overrides, owners, self.overrides_source)

    def _changed(self, scenario: AnyScenario, overrides: Overrides) -> AnyScenario:
        return changed(scenario, self._split(scenario, overrides)[0], self.overrides_source)

    def _completed(
        self, recipe: Recipe, scenario: AnyScenario, overrides: Overrides, for_gpu: bool
    ) -> Recipe:
        """With the overrides, and with all that is left to the vehicle and the device."""
        changes = self._split(scenario, overrides)[1]
        recipe = apply_overrides(recipe, changes, self.overrides_source)
        if not (isinstance(recipe, LanderRecipe) and isinstance(scenario, Scenario)):
            return recipe
        completed = recipe.suited_to(approach_of(scenario))
        return completed.for_accelerator() if for_gpu and not SIZES & changes.keys() else completed
