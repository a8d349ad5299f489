"""What the evaluator needs of a pilot."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, Self

from lowgate.arrays import Array
from lowgate.control.braking import Braking
from lowgate.errors import InputError
from lowgate.scenarios.schema import MAX_DECISION_PERIOD, Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.task.design import PolicyDesign

MAX_MEMORY_SIZE = 10_000  # of a pilot from a file


def checked_period(ticks: int) -> int:
    if ticks not in range(1, MAX_DECISION_PERIOD + 1):
        raise InputError(f"decision_period must be from 1 to {MAX_DECISION_PERIOD} ticks")
    return int(ticks)


class Signature(NamedTuple):
    """How often a pilot decides, and the sizes of what it returns."""

    decision_period: int  # ticks for which each command is held
    command_size: int
    memory_size: int
    action_size: int = 0  # of a pilot that can sample its actions

    @classmethod
    def of(cls, design: PolicyDesign) -> Self:
        rows, period = len(design.nominal.vehicle.channels), design.settings.decision_period
        return cls(period, rows, design.memory_size, design.action_space.dimensions)


class Pilot(ABC):
    """Whatever turns readings into commands."""

    compiles: ClassVar[bool] = False  # a pytree whose `decide` JAX can trace; else run on the host
    thread_safe: ClassVar[bool] = True
    samples: ClassVar[bool] = False  # it has a distribution of commands to draw from
    trusted: ClassVar[bool] = False  # lowgate's own, so that its commands need no screening

    @property
    @abstractmethod
    def signature(self) -> Signature: ...

    @property
    def title(self) -> str:
        """Its name in a message."""
        return "the pilot"

    @property
    def command_names(self) -> tuple[str, ...] | None:
        """What its command's rows are meant for, if it is known."""
        return None

    @property
    def proportional(self) -> bool:
        """It is known to give commands between the whole numbers."""
        return False

    @property
    def navigates(self) -> bool:
        """It has its own filter, and reads `Reading.sensed` in place of the estimate."""
        return False

    @property
    def braking(self) -> Braking | None:
        """The law that flies its braking phase from orbit, if it is known to have one."""
        return None

    def validate_scenario(self, scenario: Scenario) -> None:
        """Raise an `InputError` unless this pilot's inputs and outputs fit `scenario`."""
        names, given = scenario.vehicle.command_names, self.signature.command_size
        if given != len(names):
            raise InputError(
                f"the pilot gives {given} commands, and this vehicle takes {len(names)} "
                f"({', '.join(names)}); choose a pilot trained for this kind of vehicle"
            )
        if (meant := self.command_names or names) != names:
            raise InputError(
                f"the pilot commands {', '.join(meant)}, and this vehicle takes "
                f"{', '.join(names)}; choose a pilot trained for this kind of vehicle"
            )
        if self.proportional and not scenario.vehicle.proportional:
            raise InputError(
                "the pilot throttles, and this vehicle's engines are on or off; "
                "choose a pilot trained for this kind of vehicle"
            )
        period, least = self.signature.decision_period, scenario.limits.decision_ticks
        if period < least:
            raise InputError(
                f"the pilot decides every {period} ticks, and limits.decision_ticks asks for at "
                f"least {least}; give it a longer decision_period"
            )

    def list_missing_software(self, scenario: Scenario) -> tuple[str, ...]:
        """Return the parts of the flight software of `scenario` that its file does not hold."""
        return ()

    @abstractmethod
    def decide(self, reading: Reading, memory: Array, noise: Array | None) -> tuple[Array, Array]:
        """The command [command_size, batch] and the next memory [memory_size, batch].

        Memory is zero at the start of a flight. Given uniform noise [action_size, batch], the
        pilot samples its action; without, it is deterministic.
        """
