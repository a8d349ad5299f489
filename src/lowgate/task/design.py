"""How a network is connected to a lander."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Annotated, Any

from pydantic import Field

from lowgate.agents.design import Design
from lowgate.agents.distributions import ActionSpace, MultiDiscrete
from lowgate.agents.networks import NetworkSettings
from lowgate.arrays import Array, namespace
from lowgate.control.autopilot import Autopilot
from lowgate.control.braking import (
    Braking,
    BrakingSettings,
    after_braking,
    braking_phase,
    get_approach,
)
from lowgate.control.gains import AutopilotGains
from lowgate.control.mixing import effort_count
from lowgate.files.settings import Count, Settings, one_of
from lowgate.scenarios.schema import MAX_DECISION_PERIOD, Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.task.actions import ACTION_KINDS, DirectControls
from lowgate.task.guided import GuidedControls
from lowgate.task.observations import ObservationSettings, Observer

Choose = Callable[[Array, Any], tuple[Array, Any]]
DecisionPeriod = Annotated[Count, Field(le=MAX_DECISION_PERIOD)]


class PolicySettings(Settings):
    """The keys of a recipe that fix a network's inputs, outputs and shape. A policy stores them."""

    decision_period: DecisionPeriod  # ticks between two commands
    observations: ObservationSettings
    actions: Annotated[str, one_of("kind of actions", lambda: ACTION_KINDS)] = "discrete"
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    # Only for `actions: acceleration`:
    action_hold: Annotated[Count | None, Field(le=MAX_DECISION_PERIOD)] = None  # commands
    autopilot: AutopilotGains | None = None
    braking: BrakingSettings | None = None  # only for a start from orbit


class PolicyDesign(Design):
    """A network's link to a lander: its observations and its controls."""

    nominal: Scenario  # all that the pilot knows of the vehicle it flies
    settings: PolicySettings

    @property
    def approach(self) -> Scenario:
        """The part of the flight that the network flies."""
        return get_approach(self.nominal, self.settings.braking)

    @property
    def braking(self) -> Braking | None:
        return braking_phase(self.nominal, self.settings.decision_period, self.settings.braking)

    @cached_property
    def observer(self) -> Observer:
        return Observer(self.approach, self.settings.observations)

    @property
    def controls(self) -> DirectControls | GuidedControls:
        settings, period = self.settings, self.settings.decision_period
        if settings.actions != "acceleration":
            return DirectControls(self.approach, settings.actions == "continuous", period)
        autopilot = Autopilot(self.approach, settings.autopilot or AutopilotGains(), period)
        return GuidedControls(autopilot, settings.action_hold or 1)

    @property
    def memory_size(self) -> int:
        """Rows of a pilot's memory: the observer's, the controls', the network's, the braking's."""
        own = self.observer.memory_size + self.controls.memory_size + (self.network.memory or 0)
        return own + (self.braking.memory_size if self.braking else 0)

    def observe(self, reading: Reading, frames: Array, kept: list[Array]) -> tuple[Array, Array]:
        """The network's input and the observer's next memory. `kept` is that of the controls."""
        observation, frames = self.observer.observe(reading, frames)
        if own := self.controls.features(reading.estimate, kept):
            xp = namespace(observation)
            observation = xp.concat([observation, xp.stack(own)], axis=0)
        return observation, frames

    def decide(self, reading: Reading, memory: Array, choose: Choose) -> tuple[Array, Array]:
        """The command and the next memory of a pilot.

        `choose` turns an observation and the network's memory into an action and the next one.
        """
        return after_braking(self.braking, partial(self._approach, choose), reading, memory)

    def _approach(self, choose: Choose, reading: Reading, memory: Array) -> tuple[Array, Array]:
        xp, seen = namespace(reading.estimate.fuel), self.observer.memory_size
        kept = [memory[row, :] for row in range(seen, seen + self.controls.memory_size)]
        frames = memory[:seen, :] if seen else None
        recalled = memory[seen + len(kept) :, :] if self.network.memory else None
        observation, next_frames = self.observe(reading, frames, kept)
        action, next_recalled = choose(observation, recalled)
        command, own = self.controls.command(action, reading.estimate, kept)

        def moved(new: Array, old: Array) -> list[Array]:
            """Only with an action do frames and the network's memory move on."""
            return [] if old is None else [xp.where(kept[0] == 0, new, old) if own else new]

        parts = [*moved(next_frames, frames), *([xp.stack(own)] if own else [])]
        parts += moved(next_recalled, recalled)
        return xp.stack(command), xp.concat(parts, axis=0) if parts else memory

    @property
    def network(self) -> NetworkSettings:
        return self.settings.network

    @property
    def normalizes(self) -> bool:
        return self.settings.observations.normalize

    @property
    def observation_size(self) -> int:
        return self.observer.size + self.controls.feature_count

    @property
    def action_space(self) -> ActionSpace:
        if self.settings.actions == "acceleration":
            return self.continuous_space(3)
        rows = effort_count(self.nominal)
        if self.settings.actions == "continuous":
            return self.continuous_space(rows)
        return MultiDiscrete((2,) + (3,) * (rows - 1))
