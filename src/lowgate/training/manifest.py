"""What a run is: its scenario, recipe and seed. There is a class for each kind of scenario."""

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from lowgate.agents.environment import Environment
from lowgate.devices import on_cpu
from lowgate.evaluation.campaign import Campaign
from lowgate.evaluation.scoring import Evaluation, score
from lowgate.files.migrations import FORMAT_VERSION
from lowgate.files.overrides import replaced
from lowgate.files.settings import Settings
from lowgate.gym.design import GymDesign
from lowgate.gym.environment import GymEnvironment
from lowgate.gym.pilots import policy_pilot
from lowgate.gym.policy import GymPolicy
from lowgate.gym.scenario import GymScenario
from lowgate.gym.scoring import score_on_gym
from lowgate.physics.elevation import Elevation
from lowgate.pilots.policy import Policy
from lowgate.scenarios.schema import Scenario
from lowgate.task.design import PolicyDesign
from lowgate.task.environment import LanderEnvironment
from lowgate.task.rewards.custom import custom_terms
from lowgate.training.recipe import GymRecipe, LanderRecipe, Recipe, StagePlan

# A run's copies of start.file, and of the square that ground.elevation reads.
STARTS, GROUND = "starts.csv", "ground.safetensors"


class Manifest(Settings):
    """The content of run.json, and all that training needs to know of its kind of problem."""

    policy_type: ClassVar[type[Policy] | type[GymPolicy]]
    closing_episodes: ClassVar[int]  # of the score that ends a training, by default

    kind: Literal["lowgate run"] = "lowgate run"
    format_version: int = FORMAT_VERSION  # in which it was stored
    lowgate_version: str = Field(default_factory=lambda: version("lowgate"))
    versions: dict[str, str] | None = None  # under which training began; early runs have none
    scenario_name: str
    recipe_name: str
    overrides: dict[str, Any]  # already applied to the scenario and the recipe below
    seed: int
    initialized_from: str | None
    scenario: Scenario | GymScenario
    recipe: Recipe

    @property
    @abstractmethod
    def design(self) -> Any: ...

    @abstractmethod
    def environment(self, plan: StagePlan) -> Environment: ...

    @abstractmethod
    def score(self, policy: Any, episodes: int, sampled: bool = False) -> Evaluation:
        """On the first episodes of evaluation seed 0."""

    def rehearse_score(self, agent: Any) -> None:
        """Compile what `score` will need, where that is worth doing ahead."""

    def device(self) -> AbstractContextManager[None]:
        """A block within which it trains."""
        return nullcontext()

    @property
    def starts_path(self) -> Path | None:
        """Of the scenario's start.file."""
        file = self.scenario.start.file if isinstance(self.scenario, Scenario) else None
        return Path(file.path) if file else None

    @property
    def elevation(self) -> Elevation | None:
        ground = self.scenario.ground if isinstance(self.scenario, Scenario) else None
        return ground.elevation if ground else None

    def with_copies_in(self, folder: Path) -> Self:
        """With a run's own copies in the place of the files that its scenario names."""
        moved = self.scenario
        if self.starts_path:
            moved = replaced(moved, "start.file.path", str(folder / STARTS))
        if self.elevation:
            moved = replaced(moved, "ground.elevation.path", str(folder / GROUND))
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self).model_construct(None, **fields | {"scenario": moved})

    def decisive(self, without_defaults: bool = False) -> dict[str, Any]:
        """The part that two runs must share to give the same policy."""
        return self.model_dump(
            mode="json",
            include={"seed", "initialized_from", "scenario", "recipe"},
            exclude={
                "scenario": {
                    "recipes": True,
                    "requirements": True,
                    "start": {"file": {"path"}},
                    "ground": {"elevation": {"path"}},
                }
            },
            exclude_defaults=without_defaults,
        )


class LanderManifest(Manifest):
    """A run on one of lowgate's scenarios."""

    policy_type = Policy
    closing_episodes = 10_000

    scenario: Scenario
    recipe: LanderRecipe

    @cached_property
    def design(self) -> PolicyDesign:
        algorithm = self.recipe.learner.algorithm
        return PolicyDesign(
            algorithm=algorithm, nominal=self.scenario, settings=self.recipe.settings
        )

    def environment(self, plan: StagePlan) -> LanderEnvironment:
        recipe, extra = plan.recipe, custom_terms(self.recipe.extra_rewards)
        environment = LanderEnvironment(self.design, recipe.rewards, recipe.strategies, extra)
        if extra or environment.loop.models:
            environment.try_out()
        return environment

    def score(self, policy: Policy, episodes: int, sampled: bool = False) -> Evaluation:
        return score(Campaign(self.scenario, policy, 0, sampled), episodes)

    def rehearse_score(self, agent: Any) -> None:
        if self.scenario.navigation:  # compiling both programs at once would take over 2 GB
            return
        campaign = Campaign(self.scenario, Policy(self.design, agent.actor, agent.normalizer), 0)
        next(campaign.segments(campaign.starts(range(1))))


class GymManifest(Manifest):
    """A run on a Gymnasium environment."""

    policy_type = GymPolicy
    closing_episodes = 100

    scenario: GymScenario
    recipe: GymRecipe

    @cached_property
    def design(self) -> GymDesign:
        return GymDesign.create(self.scenario, self.recipe.settings, self.recipe.learner.algorithm)

    def environment(self, plan: StagePlan) -> GymEnvironment:
        return GymEnvironment(self.design, plan.recipe.action_repeat, plan.recipe.envpool)

    def device(self) -> AbstractContextManager[None]:
        return on_cpu()

    def score(self, policy: GymPolicy, episodes: int, sampled: bool = False) -> Evaluation:
        pilot = policy_pilot(policy, self.design.spaces, 0, sampled)
        return score_on_gym(self.scenario, pilot, episodes, 0, sampled)


def read_manifest(data: dict[str, Any], source: str) -> Manifest:
    scenario = data.get("scenario")
    on_gym = isinstance(scenario, dict) and "id" in scenario
    return (GymManifest if on_gym else LanderManifest).from_data(data, source)
