import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lowgate.physics.actuators import ActuatorState
from lowgate.physics.allocation import Allocation
from lowgate.physics.dynamics import PlantState, State
from lowgate.scenarios.loop import FlightLoop

# Small enough to train in a blink. Tests share it, and so share compiled programs.
TINY = {
    "steps": 4096,
    "ppo.envs": 16,
    "ppo.rollout_steps": 16,
    "ppo.minibatch": 64,
    "ppo.optimizer": "adam",
    "network.hidden": [8],
}


def state_of(position=(0, 100, 0), velocity=(0, 0, 0), euler=(0, 0, 0), spin=(0, 0, 0), fuel=0):
    """A batch of one. `euler` is X, Y, Z in rad."""
    x, y, z = euler
    attitude = Rotation.from_euler("YXZ", [y, x, z]).as_quat(scalar_first=True)
    return from_table([[*position, *velocity, *attitude, *spin, fuel]])


def from_table(table):
    return State.from_rows([*jnp.asarray(np.float32(table).T)])


def to_table(state):
    return np.stack(state.rows(), axis=1).astype(float)


def set_flags(overrides):
    return [part for key, value in overrides.items() for part in ("--set", f"{key}={value}")]


def command_line(*arguments):
    return [sys.executable, "-m", "lowgate", *map(str, arguments)]


def run_command(*arguments, **options):
    return subprocess.run(command_line(*arguments), capture_output=True, text=True, **options)


def begin(scenario, state, period=1, draws=None):
    """A scenario's loop, and flights of it from `state`."""
    loop = FlightLoop.of(scenario, period)
    return loop, loop.begin(state, draws, jnp.zeros((2, len(state.fuel))))


def fly_physics(scenario, state, commands, overdraft=False):
    """Allocation and physics with no rule to end them: each tick's `PlantState`, time first.

    `commands` is [ticks, channels], or [ticks, channels, batch].
    """
    plant, allocation = scenario.plant(), Allocation(scenario.vehicle)

    def tick(carry, inputs):
        (now, latched), (command, ticks) = carry, inputs
        latched, demand = allocation.demand(latched, [row + zeros for row in command], ticks[None])
        after = plant.tick(now, demand, ticks[None], overdraft=overdraft)
        return (after, latched), after

    zeros = jnp.zeros_like(state.fuel)
    first = PlantState(state, ActuatorState.at_rest(scenario.vehicle, zeros))
    inputs = jnp.float32(commands), jnp.arange(len(commands))
    return jax.lax.scan(tick, (first, allocation.at_rest(zeros)), inputs)[1]


def last_state(scenario, state, commands, overdraft=False):
    return jax.tree.map(lambda a: a[-1], fly_physics(scenario, state, commands, overdraft).state)


def slow(*values):
    """One case of a test, that only `make test-all` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)
