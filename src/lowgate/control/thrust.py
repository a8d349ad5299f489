"""An observer of the thrust for each kg, which a wrong mass, engine or gauge all change."""

import math
from typing import NamedTuple

from lowgate.arrays import Array, namespace
from lowgate.control.gains import AutopilotGains, Scales
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import body_axes
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

LARGEST_ERROR, LARGEST_FAULT = 0.3, 0.6
SETTLING, SETTLED = 3.0, 15.0  # s: the observer's time scale at the start, and at its slowest


class ThrustEstimate(NamedTuple):
    """It compares the measured vertical speed with the one that the commands should have given."""

    seconds: Array  # since the first command
    excess: Array  # of the true acceleration over the nominal one, as a share of it
    climb: Array  # m/s, expected at the next command
    effort: Array  # as the engines lag

    def after(
        self,
        nominal: Scenario,
        scales: Scales,
        state: State,
        effort: Array,
        step: float,
        gains: AutopilotGains,
    ) -> "ThrustEstimate":
        """The estimate `step` s later, for a command that gives the share `effort` of the thrust.

        Like a least-squares fit, it listens less to each reading as they add up, unless it is to
        watch for a fault.
        """
        xp, performance = namespace(effort), capabilities(nominal)
        frequency = 2 * gains.adaptation / xp.minimum(SETTLING + self.seconds, SETTLED)
        lowest = -LARGEST_ERROR
        if gains.thrust_observer is not None:
            frequency, lowest = xp.maximum(frequency, gains.thrust_observer), -LARGEST_FAULT
        climb = xp.where(self.seconds > 0, self.climb, state.velocity.y)
        surprise = (state.velocity.y - climb) * (frequency * step)
        fading = math.exp(-step / max(performance.dead_time, 1e-3))
        mean = effort + (self.effort - effort) * ((1 - fading) * performance.dead_time / step)
        lift = scales.push * mean * body_axes(state.attitude).y.y
        excess = self.excess + 1.5 * frequency * surprise * lift / (lift**2 + scales.lateral**2 / 4)
        return ThrustEstimate(
            self.seconds + step,
            xp.clip(excess, lowest, LARGEST_ERROR),
            climb + 2 * surprise + (lift - performance.gravity) * step,
            effort + (self.effort - effort) * fading,
        )
