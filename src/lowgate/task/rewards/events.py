"""Terms that pay their weight when something happens, whether or not a rescue follows."""

from typing import ClassVar

import jax.numpy as jnp
from jax import Array

from lowgate.task.rewards.term import Step, Term


class Event(Term):
    """1 for the decision in which `event` ends the flight."""

    event: ClassVar[str]

    def __call__(self, step: Step) -> Array:
        return step.happened(self.event).astype(jnp.float32)


class Landing(Event):
    event = "touchdown"


class FuelledLanding(Landing):
    """A landing without an overdraft, and with the scenario's reserve."""

    def __call__(self, step: Step) -> Array:
        return super().__call__(step) * (step.after.state.fuel >= step.scenario.fuel_reserve)


class TargetHit(Event):
    event = "target_hit"


class GroundCrash(Event):
    event = "ground_crash"


class OutOfBounds(Event):
    event = "out_of_bounds"


class SpinExceeded(Event):
    event = "spin_exceeded"


class EnvelopeExceeded(Event):
    event = "envelope_exceeded"


class RotationExceeded(Event):
    event = "rotation_exceeded"
