"""Finding a recipe by name or by path."""

from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from lowgate.errors import InputError, unknown_name
from lowgate.files.extends import read_chain
from lowgate.files.overrides import Overrides, merge
from lowgate.gym.scenario import GymScenario
from lowgate.interop.mlagents import trainer_file
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.phases import high_gate
from lowgate.scenarios.schema import Scenario
from lowgate.training.recipe import GymRecipe, LanderRecipe, Recipe

CATALOG = Path(__file__).parent / "catalog"
AS_PRINTED = "thesis-as-printed"
THESIS = ("thesis", AS_PRINTED)  # each has a file for each benchmark


def built_in_recipes(scenario: Scenario | GymScenario) -> dict[str, Path]:
    """The general recipes, with any that are tuned to this kind of scenario in their place.

    It depends on the scenario's content alone, never on its name.
    """
    if isinstance(scenario, GymScenario):
        return _recipes_in("gym") | (_recipes_in("gym-lander") if scenario.is_lander else {})
    found, vehicle, benchmark = _recipes_in("general"), scenario.vehicle, scenario.recipes
    tuned = "6dof" if vehicle.turns else "3dof"
    suited = benchmark is not None and benchmark.startswith(tuned)
    if high_gate(scenario) and _min_thrust_exceeds_weight(scenario):
        found |= _recipes_in("min-throttle")
    found["default"] = found["adaptive" if scenario.has_actuator_faults else "guided"]
    if not vehicle.proportional:
        found |= _recipes_in(tuned if suited and not scenario.has_actuator_faults else "on-off")
    if suited and not (vehicle.fuel or scenario.has_actuator_faults):  # it lands as often, sooner
        found["default"] = found["direct"]
    return found | {name: CATALOG / name / f"{benchmark}.yaml" for name in THESIS if suited}


def _min_thrust_exceeds_weight(scenario: Scenario) -> bool:
    """Return whether an engine that cannot stop nearly lifts the lander at its fuel reserve."""
    model = capabilities(scenario)
    min_acceleration = model.least_effort * model.acceleration(scenario.fuel_reserve)
    return not scenario.vehicle.engine.can_stop and min_acceleration > 0.9 * model.gravity


def _recipes_in(folder: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((CATALOG / folder).glob("*.yaml"))}


def recipe_type(scenario: Scenario | GymScenario) -> type[GymRecipe] | type[LanderRecipe]:
    return GymRecipe if isinstance(scenario, GymScenario) else LanderRecipe


class LoadedRecipe(NamedTuple):
    """A recipe, with what else an ML-Agents file may set."""

    recipe: Recipe
    scenario_overrides: Overrides = MappingProxyType({})
    seed: int | None = None


def load_recipe(
    source: str | Path,
    scenario: Scenario | GymScenario,
    behavior: str | None = None,
    stored: Recipe | None = None,
) -> LoadedRecipe:
    """Load a built-in recipe by name, a recipe file, or an ML-Agents trainer file.

    `stored` takes the place of the built-in part, and of whatever the user's files leave out.
    """
    catalog, recipe = built_in_recipes(scenario), stored
    chain = read_chain(_locate(catalog, source, Path()), partial(_locate, catalog))
    path, data = chain[0]
    if len(chain) == 1 and trainer_file.is_trainer_file(data):
        if not (isinstance(scenario, Scenario) and AS_PRINTED in catalog):
            raise InputError(
                f"{path}: an ML-Agents file takes its rewards from `{AS_PRINTED}`, which only "
                "the four benchmarks have; name one, and change it with --set"
            )
        thesis = load_recipe(AS_PRINTED, scenario).recipe.to_data()
        data, overrides, seed = trainer_file.translate(data, path, behavior, thesis, scenario)
        with_overrides(scenario, overrides, f"{path}: environment_parameters")  # to blame the file
        return LoadedRecipe(
            LanderRecipe.from_data(data, f"{path}, as a lowgate recipe"), overrides, seed
        )
    if behavior:
        raise InputError(f"--behavior: {source} is not an ML-Agents trainer file; leave it out")
    for path, data in chain:
        if not (stored and CATALOG in path.parents):
            # A validated base has no short forms, so a change to one key keeps its neighbours.
            base = recipe.to_data() if recipe else {}
            recipe = recipe_type(scenario).from_data(merge(base, data), str(path))
    assert recipe
    return LoadedRecipe(recipe)


def _locate(catalog: dict[str, Path], source: str | Path, folder: Path) -> Path:
    if isinstance(source, str) and source.lower() in catalog:
        return catalog[source.lower()]
    path = folder / source
    if not path.suffix and not path.exists():
        raise InputError(unknown_name("recipe", source, catalog))
    return path
