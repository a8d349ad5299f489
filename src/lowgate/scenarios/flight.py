"""A flight between two ticks."""

from typing import NamedTuple

import jax.numpy as jnp

from lowgate.arrays import Array
from lowgate.physics.actuators import ActuatorState
from lowgate.physics.allocation import Latched
from lowgate.physics.dynamics import Residual, State
from lowgate.scenarios.outcomes import FLYING


class Flight(NamedTuple):
    """A batch of flights. One that has ended stays as it was at its last tick."""

    state: State  # the true one
    ticks: Array
    outcome: Array  # an `Outcome`, `FLYING`, or below that a `Mistake`
    actuators: ActuatorState = ActuatorState()
    latched: Latched = None  # by the allocation
    residual: Residual | None = None
    sample: State | None = None  # the state at the latest reading, if a pilot can see an old one

    @property
    def flying(self) -> Array:
        return self.outcome == FLYING

    def ended(self, where: Array, outcome: int) -> "Flight":
        """With this outcome for those that are flying and where a condition holds."""
        return self._replace(outcome=jnp.where(self.flying & where, int(outcome), self.outcome))
