"""What SCENARIO stands for: a built-in lander, a scenario file or a Gymnasium environment."""

from pathlib import Path

from lowgate.files.overrides import Overrides, apply_overrides
from lowgate.gym.scenario import GymScenario, load_gym_scenario, names_gym
from lowgate.scenarios.changes import with_overrides
from lowgate.scenarios.loading import built_in_name, load_scenario
from lowgate.scenarios.schema import Scenario

AnyScenario = Scenario | GymScenario


def load_any_scenario(source: str | Path) -> AnyScenario:
    return load_gym_scenario(source) if names_gym(source) else load_scenario(source)


def changed(scenario: AnyScenario, overrides: Overrides, source: str = "--set") -> AnyScenario:
    """Either kind of scenario, with dotted keys laid over it."""
    if isinstance(scenario, GymScenario):
        return apply_overrides(scenario, overrides, source)
    return with_overrides(scenario, overrides, source)


def scenario_name(source: str | Path) -> str:
    if names_gym(source):
        return load_gym_scenario(source).name
    return built_in_name(source) or Path(source).name
