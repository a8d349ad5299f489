"""The two closed-form approach laws."""

from dataclasses import dataclass, replace

import jax

from lowgate.arrays import Array, namespace
from lowgate.control.gains import Scales
from lowgate.control.reference import (
    LEAST_SECONDS,
    optimal_time_to_go,
    planned_braking,
    range_and_closing,
)
from lowgate.guidance.gains import descent_seconds
from lowgate.guidance.pilot import ClassicalPilot
from lowgate.physics.dynamics import State
from lowgate.physics.vectors import Vector

NEWTON_STEPS = 4


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ZemZev(ClassicalPilot):
    """Zero-effort miss and velocity: a = 6·ZEM/t² - 2·ZEV/t, which minimises ∫a² dt."""

    def approach(
        self, state: State, scales: Scales, position: Vector, velocity: Vector, memory: Array
    ) -> tuple[Vector, Array, Array]:
        height, sink = self.gate
        braking = self.gains.braking * planned_braking(self.nominal, scales, state)
        to_go = optimal_time_to_go(*range_and_closing(position, velocity), braking)
        miss = (replace(position, y=position.y - height) + velocity * to_go) * -1
        speed_miss = replace(velocity, y=velocity.y + sink) * -1
        return miss * (6 / to_go**2) - speed_miss * (2 / to_go), to_go, memory


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Polynomial(ClassicalPilot):
    """Apollo's approach law: a = a_T - 6·(v_T + v)/t + 12·(r_T - r)/t².

    As on Apollo, the time to go t is the one that gives a chosen downrange jerk at the gate.
    """

    def approach(
        self, state: State, scales: Scales, position: Vector, velocity: Vector, memory: Array
    ) -> tuple[Vector, Array, Array]:
        xp, (height, sink) = namespace(state.fuel), self.gate
        distance, closing = range_and_closing(position, velocity)
        braking = self.gains.braking * planned_braking(self.nominal, scales, state)
        jerk = self.gains.jerk * scales.lateral / descent_seconds(self.nominal, scales)
        # j·t³ + 6·b·t² + 6·v·t = 24·d. Newton's method falls to it from the root without jerk.
        to_go = (xp.sqrt(closing**2 + 16 * braking * distance) - closing) / (2 * braking)
        for _ in range(NEWTON_STEPS):
            excess = ((jerk * to_go + 6 * braking) * to_go + 6 * closing) * to_go - 24 * distance
            slope = (3 * jerk * to_go + 12 * braking) * to_go + 6 * closing
            to_go = xp.maximum(to_go - excess / xp.maximum(slope, 1e-3), LEAST_SECONDS)
        at_gate = Vector(position.x, 0 * position.y, position.z) * (braking / distance)
        offset = replace(position, y=position.y - height)
        speeds = replace(velocity, y=velocity.y - sink)
        return at_gate - speeds * (6 / to_go) - offset * (12 / to_go**2), to_go, memory
