"""What the classical pilots share. They differ only in how they approach the gate."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from lowgate.arrays import Array, namespace
from lowgate.control.autopilot import Autopilot, command_period
from lowgate.control.braking import Braking, after_braking, braking_phase, get_approach
from lowgate.control.braking_plan import plan_braking
from lowgate.control.gains import Scales
from lowgate.control.reference import look_ahead
from lowgate.guidance.descent import least_lift, spring
from lowgate.guidance.gains import Gains
from lowgate.physics.dynamics import State
from lowgate.physics.vectors import Vector
from lowgate.pilots.pilot import Pilot, Signature
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.sensors import Reading


def law_period(nominal: Scenario) -> int:
    """The ticks between a law's commands. It never decides less often than a learnt pilot."""
    return max(min(command_period(nominal), 5), nominal.limits.decision_ticks)


@dataclass(frozen=True)
class ClassicalPilot(Pilot):
    """Its memory holds the autopilot's, then 1 once the final descent has begun."""

    compiles: ClassVar[bool] = True
    trusted: ClassVar[bool] = True
    own_memory: ClassVar[int] = 0  # further rows, for the law

    scenario: Scenario = field(metadata={"static": True})
    gains: Gains
    # JAX takes two dataclasses of like fields for equal, and may then run the other's program.
    law: str = field(metadata={"static": True})

    @property
    def nominal(self) -> Scenario:
        """The part of the flight that the law flies."""
        return get_approach(self.scenario, plan_braking(self.scenario))

    @property
    def braking(self) -> Braking | None:
        return braking_phase(self.scenario, law_period(self.nominal), plan_braking(self.scenario))

    @property
    def signature(self) -> Signature:
        autopilot, rows = self.autopilot, len(self.nominal.vehicle.channels)
        own = autopilot.memory_size + 1 + self.own_memory
        return Signature(
            autopilot.period, rows, own + (self.braking.memory_size if self.braking else 0)
        )

    @property
    def autopilot(self) -> Autopilot:
        return Autopilot(self.nominal, self.gains, law_period(self.nominal))

    @property
    def proportional(self) -> bool:
        return self.nominal.vehicle.proportional

    @property
    def gravity(self) -> float:
        return capabilities(self.nominal).gravity

    @property
    def gate(self) -> tuple[float, float]:
        """The centre's height there, in m, and its sink rate, in m/s."""
        nominal, gains = self.nominal, self.gains
        height = nominal.vehicle.rest_height + gains.gate_height * nominal.target.radius
        return height, gains.gate_sink * capabilities(nominal).limits.safe_sink

    @abstractmethod
    def approach(
        self, state: State, scales: Scales, position: Vector, velocity: Vector, memory: Array
    ) -> tuple[Vector, Array, Array]:
        """The wanted acceleration without gravity, the time to the gate, and the law's own memory.

        `position` and `velocity` look ahead of `state`.
        """

    def decide(self, reading: Reading, memory: Array, noise: Array | None) -> tuple[Array, Array]:
        return after_braking(self.braking, self._descend, reading, memory)

    def _descend(self, reading: Reading, memory: Array) -> tuple[Array, Array]:
        state = reading.estimate
        xp = namespace(state.fuel)
        nominal = self.nominal
        gains = self.gains
        rows = self.autopilot.memory_size
        flown = [memory[row, :] for row in range(rows)]
        scales = self.autopilot.scales(state, flown)
        ahead = look_ahead(scales, state, gains.lead * scales.response)
        own = memory[rows + 1 :, :] if self.own_memory else None
        wanted, to_go, own = self.approach(state, scales, *ahead, own)
        final = (memory[rows, :] > 0) | (to_go < gains.hand_over * scales.response)
        pull = spring(gains.centring / scales.response, gains.damping, *ahead)
        # In the final descent the ground guard alone sets the lift.
        wanted = Vector(
            xp.where(final, pull.x, wanted.x),
            xp.where(final, 0.0, wanted.y + self.gravity),
            xp.where(final, pull.z, wanted.z),
        )
        guard = least_lift(nominal, gains, scales, state)
        command, kept = self.autopilot.command(scales, state, wanted, guard, flown)
        after = xp.stack([*kept, xp.astype(final, xp.float32)])
        return xp.stack(command), xp.concat([after, own]) if self.own_memory else after
