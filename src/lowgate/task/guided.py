"""Actions as accelerations: the network corrects a reference law, and the autopilot flies the sum.

Vectors are taken in the approach frame: outward from the target, upward, and across. In it the
task looks the same from every bearing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lowgate.arrays import Array, namespace
from lowgate.control.autopilot import Autopilot
from lowgate.control.gains import Scales
from lowgate.control.reference import reference
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import BodyAxes
from lowgate.physics.vectors import UP, Vector
from lowgate.physics.zero import ZERO
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.starts import middle_start

WIDEST_LEAN = 0.5  # the tangent of the tilt that an action of 1 stands for, at most
DECISIONS_PER_DESCENT = 50
HOLD_TICKS = (35, 50)  # the least and the most for which an action is held by default


def approach_frame(position: Vector) -> BodyAxes:
    x = position.x - 1e-3  # straight over the target, it points along -X
    outward = Vector(x, ZERO, position.z) / namespace(x).sqrt(x * x + position.z**2 + 1e-12)
    return BodyAxes(outward, UP, outward.cross(UP))


def suited_hold(nominal: Scenario, period: int) -> int:
    """In commands. The fewer actions a flight has, the plainer is each one's share in its fuel."""
    state = middle_start(nominal)
    seconds = float(reference(nominal, Scales.of(nominal, state.fuel), state).seconds)
    ticks = min(max(seconds / TICK / DECISIONS_PER_DESCENT, HOLD_TICKS[0]), HOLD_TICKS[1])
    return max(round(ticks / period), 1)


@dataclass(frozen=True)
class GuidedControls:
    """Its memory holds the commands left until the next action, the correction that the last one
    made in m/s², and then the autopilot's own."""

    autopilot: Autopilot
    hold: int  # commands for each action

    @property
    def memory_size(self) -> int:
        return 4 + self.autopilot.memory_size

    @property
    def feature_count(self) -> int:
        return 1 + 2 * (self.autopilot.gains.force_observer is not None)

    def features(self, state: State, memory: Sequence[Array]) -> list[Array]:
        """Beside its observations, the network is told the observed thrust and force, in m/s²."""
        force = approach_frame(state.position).to_body(self.autopilot.disturbance(memory[4:]))
        return [self.autopilot.scales(state, memory[4:]).push, force.x, force.z][
            : self.feature_count
        ]

    def command(
        self, action: Array, state: State, memory: Sequence[Array]
    ) -> tuple[list[Array], list[Array]]:
        """A command's rows and the next memory. The action counts only where it is due."""
        xp, nominal, (left, *kept) = namespace(state.fuel), self.autopilot.nominal, memory
        scales = self.autopilot.scales(state, kept[3:])
        wanted, _, leeway = reference(nominal, scales, state)
        lateral = 0.5 * scales.lateral
        if nominal.vehicle.turns:
            lean = self.autopilot.allowance(scales, state).lean
            lateral = scales.lateral * xp.minimum(lean, WIDEST_LEAN)
            # Past the allowed tilt, a correction would first have to undo the reference's excess.
            most = lean * xp.maximum(wanted.y, scales.lateral)
            shrink = most / xp.maximum(wanted.horizontal_norm(), most)
            wanted = Vector(wanted.x * shrink, wanted.y, wanted.z * shrink)
        fresh = Vector(action[0, :] * lateral, action[1, :] * leeway, action[2, :] * lateral)
        pairs = zip(approach_frame(state.position).to_world(fresh), kept[:3], strict=True)
        held = Vector(*(xp.where(left == 0, new, old) for new, old in pairs))
        command, own = self.autopilot.command(scales, state, wanted + held, 0.0, kept[3:])
        return command, [xp.where(left == 0, self.hold - 1.0, left - 1), *held, *own]
