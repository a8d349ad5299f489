"""Commands on their way to the actuators."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp

from lowgate.arrays import Array, select
from lowgate.physics.actuators import TICK
from lowgate.scenarios.schema import MAX_DELAY, Scenario


class DelayedCommand(NamedTuple):
    """What reaches the actuators during one decision period. Commands are [rows, batch]."""

    command: Array
    earlier: Array = None  # if delayed: the command that is still in force at first...
    until: Array = None  # ...for this many ticks
    # [ticks × settings, batch]: what a pilot's own allocation makes of them, tick after tick.
    hardware: Array = None

    def at(self, tick: Array) -> Array:
        if self.earlier is None:
            return self.command
        return select(tick < self.until, self.earlier, self.command)

    def unstacked(self) -> "DelayedCommand":
        """With each command as a tuple of rows, so that a loop over ticks slices nothing."""
        command, earlier = jax.tree.map(jnp.unstack, (self.command, self.earlier))
        return self._replace(command=command, earlier=earlier)


def empty_queue(scenario: Scenario, period: int, rows: int, batch: int) -> Array:
    """Room for the commands under way, newest first. Engines are off until the first arrives."""
    if scenario.disturbances.command_delay is None:
        return None
    return jnp.zeros((math.floor(MAX_DELAY / TICK / period) + 1, rows, batch), jnp.float32)


def send(
    scenario: Scenario, queue: Array, command: Array, period: int
) -> tuple[Array, DelayedCommand]:
    """Pass a command through the delay, which is rounded to whole ticks."""
    if (delay := scenario.disturbances.command_delay) is None:
        return queue, DelayedCommand(command)
    periods, ticks = jnp.divmod(jnp.round(delay / TICK).astype(jnp.int32), period)
    under_way = jnp.concatenate([command[None], queue])
    if periods.ndim:  # each lander has its own delay
        now, earlier = (
            jnp.take_along_axis(under_way, (periods + age)[None, None], 0)[0] for age in (0, 1)
        )
    else:
        now, earlier = under_way[periods], under_way[periods + 1]
    return under_way[:-1], DelayedCommand(now, earlier, jnp.broadcast_to(ticks, command.shape[-1:]))
