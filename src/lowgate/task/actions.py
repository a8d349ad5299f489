"""Actions that drive the actuators directly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from lowgate.arrays import Array, namespace
from lowgate.control.mixing import effort_count, mix
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario

ACTION_KINDS = ("discrete", "continuous", "acceleration")
DEAD_ZONE = 0.5
SUITED_PERIODS = (4, 10)  # ticks
ENVELOPED_SPIN = 20  # °/s, taken for an envelope that sets no limit on it
DECISIONS_TO_SPIN_OUT = 12  # at the least, for an action of 1


def suited_period(nominal: Scenario) -> int:
    """The longest for which one decision changes no speed by more than its touchdown limit."""
    vehicle = nominal.vehicle
    performance = capabilities(nominal)
    shortest, longest = SUITED_PERIODS
    if nominal.touchdown is None:
        return max(longest, nominal.limits.decision_ticks)
    seconds = performance.limits.safe_sink / performance.acceleration(vehicle.fuel)
    if vehicle.turns and not vehicle.proportional:  # any other can use a part of its torque
        seconds = min(
            seconds,
            performance.limits.angular_velocity_deg
            * DEGREE
            / performance.angular_acceleration(0).x
            / 2,
        )
    return max(min(round(seconds / TICK), longest), shortest, nominal.limits.decision_ticks)


@dataclass(frozen=True)
class DirectControls:
    """How a learner's actions become a nominal vehicle's commands."""

    hold: ClassVar[int] = 1
    memory_size: ClassVar[int] = 0
    feature_count: ClassVar[int] = 0

    nominal: Scenario
    continuous: bool
    period: int

    def features(self, state: State, memory: Sequence[Array]) -> list[Array]:
        return []

    def command(
        self, action: Array, state: State, memory: Sequence[Array]
    ) -> tuple[list[Array], list[Array]]:
        """A command's rows for an action [efforts, batch]. It needs no state and keeps no memory.

        Discrete choices count up from the lowest setting. With on/off commands, a continuous action
        fires the main engine above 0 and the others beyond ±0.5, like Gymnasium's lunar lander.
        Otherwise it acts in proportion.
        """
        xp, vehicle = namespace(action), self.nominal.vehicle
        main, *steering = (action[row, :] for row in range(effort_count(self.nominal)))

        def beyond(row: Array, threshold: float) -> Array:
            return xp.astype(row > threshold, xp.float32)

        if not self.continuous:
            efforts = [main, *(row - 1 for row in steering)]
        elif vehicle.proportional:
            pairs = zip(steering, self._steering_gains(), strict=True)
            efforts = [(main + 1) / 2, *(xp.clip(row * gain, -1.0, 1.0) for row, gain in pairs)]
        else:
            efforts = [
                beyond(main, 0),
                *(beyond(r, DEAD_ZONE) - beyond(-r, DEAD_ZONE) for r in steering),
            ]
        return mix(self.nominal, efforts)[0] if vehicle.proportional else efforts, []

    def _steering_gains(self) -> list[float]:
        """An agile lander would spin out before a learner's random actions taught it much."""
        vehicle = self.nominal.vehicle
        if not vehicle.turns:
            return [1, 1]
        limits, envelope = self.nominal.limits, self.nominal.envelope
        fastest = limits.spin_deg
        if envelope:
            fastest = min(fastest, 3 * (envelope.spin_deg or ENVELOPED_SPIN))
        useful = fastest * DEGREE / (DECISIONS_TO_SPIN_OUT * self.period * TICK)
        return [
            useful / max(turn, useful)
            for turn in capabilities(self.nominal).angular_acceleration(vehicle.fuel)
        ]
