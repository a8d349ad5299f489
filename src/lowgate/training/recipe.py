"""A recipe: one way to learn a scenario."""

import math
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, model_validator

from lowgate.agents.learner import LearnerSettings
from lowgate.agents.off_policy.settings import OffPolicySettings
from lowgate.agents.ppo.settings import PPOSettings
from lowgate.agents.schedules import Schedule
from lowgate.control.autopilot import command_period
from lowgate.control.braking_plan import plan_braking
from lowgate.control.gains import AutopilotGains
from lowgate.errors import InputError
from lowgate.files.overrides import merge
from lowgate.files.settings import Count, Positive, Settings
from lowgate.gym.design import GymPolicySettings
from lowgate.scenarios.phases import high_gate
from lowgate.scenarios.schema import Scenario
from lowgate.task.actions import suited_period
from lowgate.task.design import DecisionPeriod, PolicySettings
from lowgate.task.guided import suited_hold
from lowgate.task.rewards.settings import Rewards
from lowgate.task.strategies.settings import Strategies

MAX_STEPS = 10**12
MAX_STAGES = 20
USUAL_SEQUENCE = 16  # decisions, or the most of them that divide a rollout and a minibatch
TWO_LEARNERS = "has both `ppo` and `off_policy` settings; keep one, or start from another recipe"

ActionRepeat = Annotated[Count, Field(le=100)]


class Stage(Settings):
    """How a stage departs from the rest of the recipe."""

    share: Positive = 1  # of `steps`, relative to the other stages
    # These change single keys. A subclass's sections replace the recipe's as a whole.
    ppo: dict[str, Any] = Field(default_factory=dict)
    off_policy: dict[str, Any] = Field(default_factory=dict)


class LanderStage(Stage):
    rewards: Rewards | None = None
    strategies: Strategies | None = None


class GymStage(Stage):
    action_repeat: ActionRepeat | None = None


class StagePlan(NamedTuple):
    """A stage with everything filled in."""

    iterations: int
    learner: LearnerSettings
    recipe: Any  # with the stage's own sections in place

    @property
    def steps(self) -> int:
        return self.iterations * self.learner.batch


class Recipe(Settings):
    """What all recipes share."""

    steps: Annotated[Count, Field(le=MAX_STEPS)]  # decisions; each stage rounds up to whole batches
    ppo: PPOSettings | None = None  # the learner, unless there is an `off_policy` section
    off_policy: OffPolicySettings | None = None
    stages: tuple[Stage, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _check_one_learner(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("ppo") and data.get("off_policy"):
            raise ValueError(TWO_LEARNERS)
        return data

    @model_validator(mode="after")
    def _check_stages(self) -> Self:
        if any(stage.ppo if self.off_policy else stage.off_policy for stage in self.stages):
            raise ValueError(f"stages: {TWO_LEARNERS}")
        if len({plan.learner.algorithm for plan in self.plan()} | {self.learner.algorithm}) > 1:
            raise ValueError("stages: all must keep the recipe's algorithm")
        return self

    @property
    def learner(self) -> LearnerSettings:
        return self.off_policy or self.ppo or PPOSettings()

    def plan(self) -> list[StagePlan]:
        stages, key = self.stages or (Stage(),), "off_policy" if self.off_policy else "ppo"
        steps_per_share = self.steps / sum(stage.share for stage in stages)
        plans = []
        for index, stage in enumerate(stages):
            changed = merge(self.learner.to_data(), getattr(stage, key))
            learner = self.learner.from_data(changed, f"stages.{index}.{key}")
            iterations = math.ceil(stage.share * steps_per_share / learner.batch)
            own = {name: value for name, value in stage if value and name not in Stage.model_fields}
            plans.append(StagePlan(iterations, learner, self.model_copy(update=own)))
        return plans


class LanderRecipe(Recipe, PolicySettings):
    """A recipe for one of lowgate's scenarios."""

    # Left out, it is chosen for the vehicle when the run is set up.
    decision_period: DecisionPeriod | None = None  # type: ignore[assignment]
    rewards: Rewards
    extra_rewards: dict[str, Schedule] = Field(default_factory=dict)  # users' terms, in all stages
    strategies: Strategies = Field(default_factory=Strategies)
    # On a GPU, PPO's environments and minibatches grow by this factor, and `steps` with them.
    accelerator_scale: Annotated[Count, Field(le=1024)] = 1
    stages: Annotated[tuple[LanderStage, ...], Field(max_length=MAX_STAGES)] = ()

    @model_validator(mode="after")
    def _check_actions(self) -> Self:
        if self.off_policy and self.actions == "discrete":
            raise ValueError(f"actions: {self.off_policy.algorithm} needs `continuous`")
        for key in ("action_hold", "autopilot"):
            if getattr(self, key) and self.actions != "acceleration":
                raise ValueError(
                    f"{key}: has no effect unless actions is `acceleration`; remove it"
                )
        if self.network.memory and self.off_policy:
            raise ValueError("network.memory: only PPO trains a recurrent network; remove it")
        if not self.network.memory and any(
            getattr(plan.learner, "sequence_length", None) for plan in self.plan()
        ):
            raise ValueError("ppo.sequence_length: has no effect without network.memory; remove it")
        return self

    def suited_to(self, scenario: Scenario) -> Self:
        """With all that it leaves to the vehicle filled in, so that a run stores it."""
        guided, least = self.actions == "acceleration", scenario.limits.decision_ticks
        period = self.decision_period or (command_period if guided else suited_period)(scenario)
        if period < least:
            raise InputError(
                f"decision_period: the scenario's limits.decision_ticks is {least}; raise it"
            )
        chosen: dict[str, Any] = {"decision_period": period}
        if guided:
            chosen["action_hold"] = self.action_hold or suited_hold(scenario, period)
            chosen["autopilot"] = self.autopilot or AutopilotGains()
        if self.network.memory and not (ppo := self.ppo or PPOSettings()).sequence_length:
            plans = (plan.learner for plan in self.plan() if isinstance(plan.learner, PPOSettings))
            sizes = (size for each in plans for size in (each.rollout_steps, each.minibatch))
            length = math.gcd(USUAL_SEQUENCE, ppo.rollout_steps, ppo.minibatch, *sizes)
            chosen["ppo"] = ppo.model_copy(update={"sequence_length": length})
        return self.model_copy(update=chosen)

    def with_braking_plan(self, scenario: Scenario) -> Self:
        """Return a copy whose `braking`, unless it is given, is planned for `scenario`."""
        if self.braking and not high_gate(scenario):
            raise InputError("braking: has no effect unless the start is from orbit; remove it")
        return self.model_copy(update={"braking": self.braking or plan_braking(scenario)})

    def for_accelerator(self) -> Self:
        """The same number of updates, each from a batch `accelerator_scale` times as large."""
        scale = self.accelerator_scale if self.ppo else 1
        data = self.to_data()
        data.update(steps=self.steps * scale, accelerator_scale=1)
        for ppo in filter(None, (data["ppo"], *(stage["ppo"] for stage in data["stages"]))):
            ppo |= {
                key: int(float(ppo[key])) * scale for key in ("envs", "minibatch") if key in ppo
            }
        return self.from_data(data, "accelerator_scale")

    @property
    def settings(self) -> PolicySettings:
        return PolicySettings(**{name: getattr(self, name) for name in PolicySettings.model_fields})


class GymRecipe(Recipe, GymPolicySettings):
    """A recipe for a Gymnasium environment."""

    action_repeat: ActionRepeat = 1  # steps for each decision, in training alone
    envpool: bool = True  # train on EnvPool's copy of the environment, where there is one
    stages: Annotated[tuple[GymStage, ...], Field(max_length=MAX_STAGES)] = ()

    @model_validator(mode="after")
    def _check_no_memory(self) -> Self:
        learners = (plan.learner for plan in self.plan())
        if self.network.memory or any(getattr(each, "sequence_length", None) for each in learners):
            raise ValueError(
                "network.memory and ppo.sequence_length are for lowgate's scenarios; remove them"
            )
        return self

    @property
    def settings(self) -> GymPolicySettings:
        return GymPolicySettings(
            **{name: getattr(self, name) for name in GymPolicySettings.model_fields}
        )
