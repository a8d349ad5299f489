"""lowgate's own reward terms. They take their scales from the scenario."""

import math
from typing import Annotated

import jax.numpy as jnp
from jax import Array
from pydantic import Field

from lowgate.control.reference import descent_cost
from lowgate.files.settings import Positive
from lowgate.physics.actuators import TICK
from lowgate.physics.dynamics import State
from lowgate.physics.rotations import DEGREE, body_axes
from lowgate.scenarios.capabilities import capabilities
from lowgate.scenarios.outcomes import margins
from lowgate.scenarios.schema import Scenario
from lowgate.scenarios.starts import middle_start
from lowgate.task.rewards.term import Step, Term
from lowgate.task.velocity_field import VelocityField


class Converging(Term):
    """The fall in log(softness + error), where the error is against the reference velocity.

    Like `Closing` it is a difference of potentials, so neither lingering nor crashing earns it.
    """

    softness: Positive = 2  # m/s; smaller errors hardly count

    def __call__(self, step: Step) -> Array:
        field = VelocityField.for_scenario(step.scenario)
        states = (step.before.state, step.after.state)
        before, after = ((state.velocity - field.at(state.position)).norm() for state in states)
        return jnp.log((self.softness + before) / (self.softness + after))


class Closing(Term):
    """The fall in the logarithm of the distance to the target."""

    def __call__(self, step: Step) -> Array:
        radius = step.scenario.target.radius
        before, after = step.before.state.position.norm(), step.after.state.position.norm()
        return jnp.log((radius + before) / (radius + after))


class Fuel(Term):
    """Minus the share of the tank burnt. A failure forfeits the rest, or crashing would pay."""

    def __call__(self, step: Step) -> Array:
        left = step.after.state.fuel
        left = jnp.where(step.failed, jnp.minimum(left, 0), left)
        return (left - step.before.state.fuel) / (step.scenario.vehicle.fuel or 1.0)


class Thrift(Term):
    """Minus the fuel burnt, in typical descents; or the time, for engines that burn nothing.

    A failure pays for more than the rest of its descent, or crashing would save fuel.
    """

    forfeit: Positive = 1.5

    def __call__(self, step: Step) -> Array:
        scenario, before, after = step.scenario, step.before, step.after
        spent = before.state.fuel - after.state.fuel
        if not capabilities(scenario).flow:
            spent = (after.ticks - before.ticks) * TICK
        rest = jnp.where(step.failed, self.forfeit * descent_cost(scenario, after.state), 0)
        return -(spent + rest) / float(descent_cost(scenario, middle_start(scenario)))


class Margins(Term):
    """For each second, minus Σ log₂(1 + s²), where s is the share of a safe margin that is missing.

    The envelope's limits end a flight at once, and that alone is too rare to teach a margin.
    """

    width: Positive = 0.1  # the safe margin, as a share of each limit; for a glide slope, thrice

    def __call__(self, step: Step) -> Array:
        scenario, state, envelope = step.scenario, step.after.state, step.scenario.envelope
        total = jnp.zeros_like(state.fuel)
        for key, margin in margins(scenario, state).items():
            assert envelope
            limit = (
                envelope.tilt_limit(state.position.y)
                if key == "tilt_deg"
                else getattr(envelope, key)
            )
            safe = self.width * limit * (3 if key == "glide_slope_deg" else 1)
            total += jnp.log2(1 + jnp.maximum(1 - margin / safe, 0) ** 2)
        return -total * (step.after.ticks - step.before.ticks) * TICK


class Skimming(Term):
    """Minus the squared share of a safe clearance that is missing under the lowest point.

    The cheapest descent grazes the ground, and crashes alone are too rare to teach a margin.
    """

    height: Positive = 1.5  # lengths of the hull
    slope: Positive = 0.1  # by which the safe clearance rises from the target's rim

    def __call__(self, step: Step) -> Array:
        vehicle, state = step.scenario.vehicle, step.after.state
        outside = state.position.horizontal_norm() - step.scenario.target.radius
        safe = jnp.minimum(self.slope * outside, self.height * vehicle.size)
        missing = jnp.maximum(safe - step.plant.clearance(state), 0)
        return -((missing / (self.height * vehicle.size)) ** 2)


class Spinning(Term):
    """Minus log(1 + (rate about the thrust axis / its touchdown limit)²), for each second.

    That turn changes no other term. Left free, a pilot may learn to spin, and then cannot land.
    """

    def __call__(self, step: Step) -> Array:
        state = step.after.state
        rate = body_axes(state.attitude).y.dot(state.angular_velocity)
        limit = capabilities(step.scenario).limits.angular_velocity_deg * DEGREE
        return -jnp.log(1 + (rate / limit) ** 2) * (step.after.ticks - step.before.ticks) * TICK


def _limit_ratios(scenario: Scenario, state: State) -> list[Array]:
    """Each measure of a landing over its limit."""
    ratios = [state.position.horizontal_norm() / scenario.target.radius]
    if scenario.touchdown:
        limits = capabilities(scenario).limits
        # The tilt as a chord, since XLA cannot vectorise an arccosine.
        tilt = jnp.sqrt(jnp.maximum(2 - 2 * body_axes(state.attitude).y.y, 0))
        ratios += [
            state.velocity.horizontal_norm() / limits.horizontal_speed,
            abs(state.velocity.y) / limits.safe_sink,
            tilt / (2 * math.sin(limits.tilt_deg * DEGREE / 2)),
            state.angular_velocity.norm() / (limits.angular_velocity_deg * DEGREE),
        ]
        if angle := scenario.touchdown.path_angle_deg:
            sink = jnp.maximum(-state.velocity.y, 0.1 * limits.safe_sink)
            drift = jnp.minimum(math.tan(angle * DEGREE) * sink, limits.horizontal_speed)
            ratios[1] = state.velocity.horizontal_norm() / drift
    return ratios


class Miss(Term):
    """For a failure, minus the sum over the touchdown limits of log(value / limit), if over."""

    def __call__(self, step: Step) -> Array:
        ratios = _limit_ratios(step.scenario, step.after.state)
        excess = math.prod(jnp.clip(ratio, 1, 1e4) for ratio in ratios)
        return jnp.where(step.failed, -jnp.log(excess), 0)


class Narrow(Term):
    """At a flight's end, minus the squared share of each touchdown limit's margin that is used up.

    A failure in ten thousand teaches little. This makes every narrow landing teach the same.
    """

    width: Annotated[Positive, Field(le=1)] = 0.4  # of the margin, as a share of each limit

    def __call__(self, step: Step) -> Array:
        if not step.scenario.vehicle.legs:  # such a flight ends as soon as it meets its last limit
            return jnp.zeros_like(step.after.state.fuel)
        ratios = _limit_ratios(step.scenario, step.after.state)
        used = sum(jnp.clip(1 + (ratio - 1) / self.width, 0, 1) ** 2 for ratio in ratios)
        return jnp.where(step.failed | step.happened("touchdown"), -used, 0)


class Poise(Term):
    """The fall in Σ log(1 + (value / limit)²) over the touchdown limits, faded out with height.

    On legs a landing is judged at one instant. Over a flight this adds up to a grade of that
    instant, and pays for it decision by decision.
    """

    seconds: Positive = 2  # at the allowed sink rate; from that height it counts half

    def __call__(self, step: Step) -> Array:
        reach = self.seconds * capabilities(step.scenario).limits.safe_sink

        def unrest(state: State) -> Array:
            squares = (
                1 + jnp.minimum(ratio, 1e3) ** 2 for ratio in _limit_ratios(step.scenario, state)
            )
            height = jnp.maximum(step.plant.clearance(state), 0) / reach
            return jnp.log(math.prod(squares)) / (1 + height**2)

        return unrest(step.before.state) - unrest(step.after.state)
