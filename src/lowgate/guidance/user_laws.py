"""Pilots from a user's function of the reading: a guidance law, or a whole control law."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import jax
import numpy as np

from lowgate.arrays import Array, namespace
from lowgate.control.autopilot import Autopilot
from lowgate.control.gains import AutopilotGains
from lowgate.errors import InputError
from lowgate.physics.vectors import Vector
from lowgate.pilots.pilot import Pilot, Signature, checked_period
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading
from lowgate.user_code import blamed_on, name_of, rows_like

Memory = Mapping[str, float | Vector]


class UserLaw(ABC):
    """A function of a `Reading`, and of its own memory if it has one."""

    kind: ClassVar[str]
    period: int  # ticks

    def __init__(
        self, function: Callable[..., Any], memory: Memory | None, compiled: bool | None
    ) -> None:
        self.__name__, self._function, self._compiled = name_of(function), function, compiled
        self.title = f"the {self.kind} `{self.__name__}`"
        try:
            self._first = {
                name: np.array([*value] if isinstance(value, Vector) else [float(value)], "f4")
                for name, value in ({} if memory is None else memory).items()
            }
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"{self.title}: `memory` must give each name its first value, a number or a Vector"
            ) from None

    def pilot(self, nominal: Scenario, example: Reading) -> Pilot:
        """The law on a vehicle. `example` has the shapes of a reading, on which it is traced."""
        size = sum(map(np.size, self._first.values())) + self.autopilot_rows(nominal)
        signature = Signature(self.period_on(nominal), len(nominal.vehicle.channels), size)
        if self._compiled is not False:
            pilot = _CompiledPilot(self, nominal, signature)
            memory = jax.ShapeDtypeStruct((size, *example.seconds.shape), np.float32)
            try:
                jax.eval_shape(pilot.decide, example, memory, None)
                return pilot
            except InputError as error:
                # With a cause, the function itself has failed on JAX's arrays, as NumPy code does.
                if self._compiled or not error.__cause__:
                    raise
        return _HostPilot(self, nominal, signature)

    def period_on(self, nominal: Scenario) -> int:
        return self.period

    def autopilot_rows(self, nominal: Scenario) -> int:
        """Of memory, for lowgate's own part of the pilot. They follow the law's."""
        return 0

    @abstractmethod
    def command(
        self, nominal: Scenario, reading: Reading, given: Any, memory: Array
    ) -> tuple[Array, Array]:
        """The command for what the function has given, and the autopilot's next memory."""

    def decide(self, nominal: Scenario, reading: Reading, memory: Array) -> tuple[Array, Array]:
        xp, own, row = namespace(reading.seconds), {}, 0
        for name, first in self._first.items():
            rows = xp.where(reading.seconds == 0, np.c_[first], memory[row : row + np.size(first)])
            own[name], row = Vector(*rows) if len(rows) > 1 else rows[0], row + len(rows)
        with blamed_on(self.title):
            given = self._function(reading, own) if own else self._function(reading)
        kept: list[Array] = []
        if own:
            given, kept = self._split(given, reading.seconds)
        command, autopilot = self.command(nominal, reading, given, memory[row:])
        return command, xp.concatenate([*(each[None] for each in kept), autopilot])

    def _split(self, given: Any, example: Array) -> tuple[Any, list[Array]]:
        match given:
            case (answer, Mapping() as memory) if memory.keys() == self._first.keys():
                rows = []
                for name, first in self._first.items():
                    count = np.size(first)
                    complaint = f"{self.title}: memory['{name}'] must keep its {count} component(s)"
                    value = memory[name] if count > 1 else [memory[name]]
                    rows += rows_like(example, value, count, complaint)
                return answer, rows
        raise InputError(
            f"{self.title}: must return a pair, of its answer and a dictionary with the next "
            f"{', '.join(self._first)}"
        )


class GuidanceLaw(UserLaw):
    """`function(reading)` gives the acceleration that it wants of the engines, in m/s².

    That is a vector in the world frame, so hovering takes (0, g, 0). lowgate's attitude control
    and allocation fly it, every 4 ticks or as the scenario allows, and keep the envelope's tilt,
    turn rate and heading. With `memory`, a dictionary of first values, the call is
    `function(reading, memory)` and returns the next memory too. A function that JAX can trace is
    compiled, and any other gets NumPy arrays; `compiled` insists on one or the other.
    """

    kind, period = "guidance law", 4

    def __init__(
        self,
        function: Callable[..., Any],
        memory: Memory | None = None,
        *,
        compiled: bool | None = None,
    ) -> None:
        super().__init__(function, memory, compiled)

    def period_on(self, nominal: Scenario) -> int:
        return max(self.period, nominal.limits.decision_ticks)

    def autopilot_rows(self, nominal: Scenario) -> int:
        return self._autopilot(nominal).memory_size

    def _autopilot(self, nominal: Scenario) -> Autopilot:
        return Autopilot(nominal, AutopilotGains.neutral(nominal), self.period_on(nominal))

    def command(
        self, nominal: Scenario, reading: Reading, given: Any, memory: Array
    ) -> tuple[Array, Array]:
        state, complaint = reading.estimate, f"{self.title}: must return x, y and z"
        wanted = Vector(*rows_like(state.fuel, given, 3, complaint))
        autopilot, rows = self._autopilot(nominal), [*memory]
        command, kept = autopilot.command(autopilot.scales(state, rows), state, wanted, 0.0, rows)
        # The autopilot's limits could hide a number that is not finite.
        xp = namespace(state.fuel)
        return xp.where(xp.isfinite(wanted.dot(wanted)), xp.stack(command), xp.nan), xp.stack(kept)


class ControlLaw(UserLaw):
    """`function(reading)` gives the command itself: the thrust's rows, then the steering's.

    It is held for `decision_period` ticks. `memory` and `compiled` are as for `GuidanceLaw`.
    """

    kind = "control law"

    def __init__(
        self,
        function: Callable[..., Any],
        memory: Memory | None = None,
        *,
        decision_period: int = 10,
        compiled: bool | None = None,
    ) -> None:
        super().__init__(function, memory, compiled)
        self.period = checked_period(decision_period)

    def command(
        self, nominal: Scenario, reading: Reading, given: Any, memory: Array
    ) -> tuple[Array, Array]:
        names = nominal.vehicle.command_names
        complaint = f"{self.title}: must return {', '.join(names)}"
        rows = rows_like(reading.seconds, given, len(names), complaint)
        return namespace(reading.seconds).stack(rows), memory


@dataclass(frozen=True)
class _HostPilot(Pilot):
    thread_safe: ClassVar[bool] = False

    law: UserLaw
    nominal: Scenario
    sizes: Signature

    @property
    def signature(self) -> Signature:
        return self.sizes

    @property
    def title(self) -> str:
        return self.law.title

    def decide(self, reading: Reading, memory: Array, noise: Array | None) -> tuple[Array, Array]:
        with np.errstate(all="ignore"):  # a result that is not finite is reported by name
            return self.law.decide(self.nominal, reading, memory)


@jax.tree_util.register_static
@dataclass(frozen=True)
class _CompiledPilot(_HostPilot):
    compiles: ClassVar[bool] = True
    thread_safe: ClassVar[bool] = True
