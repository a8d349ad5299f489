"""G-FOLD in closed loop: every command improves the fuel-optimal plan from where the lander is."""

from dataclasses import dataclass
from typing import ClassVar

import jax
import jax.numpy as jnp

from lowgate.arrays import Array
from lowgate.control.gains import Scales
from lowgate.control.limits import STEEPEST, tangent
from lowgate.control.reference import optimal_time_to_go, planned_braking, range_and_closing
from lowgate.guidance.admm import NODES, ROWS, TIMES, Descent, Limits, improve
from lowgate.guidance.pilot import ClassicalPilot
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE
from lowgate.physics.vectors import Vector
from lowgate.scenarios.capabilities import capabilities

STEPS = 4  # of the solver, for each command
STRETCH = 0.02  # the most by which one command changes the plan's length, as a share


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GFold(ClassicalPilot):
    """Its own memory holds the plan's length in s, the solver's iterate, and the plan's path."""

    own_memory: ClassVar[int] = 1 + 3 * ROWS + 2 * NODES

    def approach(
        self, state: State, scales: Scales, position: Vector, velocity: Vector, memory: Array
    ) -> tuple[Vector, Array, Array]:
        gains, descent = self.gains, Descent(position, velocity, self.gate, self.gravity)
        begun, iterate = memory[0] > 0, Vector(*memory[1 : 1 + 3 * ROWS].reshape(3, ROWS, -1))
        seconds = jnp.where(begun, memory[0], self._first_guess(state, scales))
        line = jnp.stack([position.y, position.horizontal_norm()])[:, None] * (1 - TIMES)
        heights, ranges = jnp.where(begun, memory[1 + 3 * ROWS :].reshape(2, NODES, -1), line)

        limits = self._limits(scales, descent, seconds, heights, ranges)
        iterate, plan, mean, growth = improve(descent, limits, seconds, iterate, STEPS)
        path = descent.path(seconds, plan)
        slope = jnp.clip(growth / mean + gains.haste - 1, -1, 1)
        left = seconds * (1 - STRETCH * gains.stretch * slope) - self.autopilot.period * TICK
        left = jnp.clip(
            left, 0.5 * gains.hand_over * scales.response, self.nominal.limits.ticks * TICK
        )
        kept = jnp.concatenate([left[None], *iterate, path.y, path.horizontal_norm()])
        return Vector(plan.x[0], plan.y[0] - self.gravity, plan.z[0]), seconds, kept

    def _first_guess(self, state: State, scales: Scales) -> Array:
        braking = self.gains.braking * planned_braking(self.nominal, scales, state)
        across = optimal_time_to_go(*range_and_closing(state.position, state.velocity), braking)
        spare = jnp.maximum(scales.push - self.gravity, 0.1 * scales.push)
        down = optimal_time_to_go(jnp.maximum(state.position.y, 0), -state.velocity.y, spare)
        return jnp.maximum(across, down)

    def _limits(
        self, scales: Scales, descent: Descent, seconds: Array, heights: Array, ranges: Array
    ) -> Limits:
        """The plan leaves some of each actuator, and of the envelope, to the feedback.

        What depends on the mass or the place is taken along the last plan.
        """
        nominal, gains, gravity = self.nominal, self.gains, self.gravity
        performance, envelope = capabilities(nominal), nominal.envelope
        burnt = descent.needs(seconds)[0].norm() * seconds * (performance.flow / performance.thrust)
        lighter = jnp.exp(jnp.minimum(burnt, 1) * TIMES)
        most = gravity + jnp.minimum(gains.planned_thrust, 1) * (scales.push * lighter - gravity)
        lowest = jnp.minimum(descent.gate[0], descent.position.y)
        slope = (
            min(1.2 * envelope.glide_slope_deg, 80) if envelope and envelope.glide_slope_deg else 0
        )
        floor = jnp.maximum(tangent(slope * DEGREE) * (ranges - nominal.target.radius), lowest)
        # No plan can lift its own start over the floor.
        floor = floor - jnp.maximum(floor[0] - descent.position.y, 0) * (1 - TIMES)
        least = performance.least_effort * scales.push * lighter
        if sides := nominal.vehicle.side_engines:
            flows = float(sides.flow) / sides.thrust, performance.flow / performance.thrust
            side = jnp.minimum(gains.planned_tilt, 1) * scales.lateral * lighter
            return Limits(most, least, floor, side, None, flows[0] / flows[1] if all(flows) else 1)
        lean = gains.tilt + 0 * heights
        if envelope and envelope.tilt_deg:
            tilt = jnp.minimum(gains.tilt_share * DEGREE * envelope.tilt_limit(heights), STEEPEST)
            lean = jnp.minimum(lean, tangent(tilt))
        least = jnp.maximum(least, jnp.minimum(gains.planned_lift, 1) * gravity)
        jerk = gains.jerk * scales.lateral / scales.response
        return Limits(most, least, floor, gains.planned_tilt * lean, jerk)
