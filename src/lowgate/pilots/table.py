"""Pilots that take the state as a table with a row for each lander, as an ONNX file does."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from lowgate.errors import InputError
from lowgate.physics.dynamics import STATE_SIZE, State
from lowgate.pilots.pilot import Pilot, Signature, checked_period
from lowgate.scenarios.sensors import Reading
from lowgate.user_code import as_numbers, blamed_on, name_of

UPRIGHT = np.eye(1, STATE_SIZE, 6, dtype=np.float32) + np.eye(1, STATE_SIZE, 1, dtype=np.float32)


def state_table(state: State) -> np.ndarray:
    """States as [batch, 14], in the order of the ONNX input."""
    return np.stack([np.asarray(row) for row in state.rows()], axis=1)


class StatePilot(Pilot):
    """A user's function from sensed states [batch, 14] to commands [batch, n]."""

    thread_safe: ClassVar[bool] = False

    def __init__(self, function: Callable[[np.ndarray], Any], decision_period: int = 10) -> None:
        period = checked_period(decision_period)
        self._function, self.__name__ = function, name_of(function)
        self._signature = Signature(period, self._ask(UPRIGHT.copy()).shape[1], 0)

    @property
    def signature(self) -> Signature:
        return self._signature

    @property
    def title(self) -> str:
        return f"the pilot `{self.__name__}`"

    def decide(self, reading: Reading, memory: Any, noise: Any) -> tuple[Any, Any]:
        return self._ask(state_table(reading.estimate)).T, memory

    def _ask(self, states: np.ndarray) -> np.ndarray:
        with blamed_on(self.title):
            commands = as_numbers(self._function(states), self.title)
        if commands.shape[:-1] != (len(states),):
            raise InputError(f"{self.title}: must return a row of commands for each state")
        return commands
