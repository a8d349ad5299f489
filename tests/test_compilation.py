import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import slow

from lowgate.agents.rollout import Decision, Environments, collect
from lowgate.compilation import as_one_kernel, compile_for_throughput, sum_of_rows
from lowgate.envs.stepper import Stepper
from lowgate.envs.task import task_for
from lowgate.training.request import Request

FUNCTIONS = [
    "sin",
    "cos",
    "tan",
    "tanh",
    "arcsin",
    "arccos",
    "arctan",
    "exp",
    "expm1",
    "log",
    "log1p",
    "sqrt",
    "floor",
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_wide_vectors_change_no_result(name):
    values, function = np.linspace(0.01, 0.99, 1000, dtype=np.float32), getattr(jnp, name)
    found = compile_for_throughput(function, values)(values)
    np.testing.assert_allclose(found, jax.jit(function)(values), rtol=1e-6)


@pytest.mark.parametrize("uniform", [0.0, 0.999])
def test_one_kernel_is_one_call(uniform):
    count = jax.jit(lambda start, uniform: as_one_kernel(lambda now: now + 1, start, uniform))
    assert count(5, uniform) == 6


@pytest.mark.parametrize("name", ["6dof", slow("apollo")])
def test_xla_still_compiles_an_environments_step_as_one_kernel(name):
    """Without it, training is several times as slow, and nothing else would fail."""
    manifest = Request(name, overrides={"ppo.envs": 256}).resolve()
    task = manifest.environment(manifest.recipe.plan()[0])

    rows = task.action_space.dimensions
    weights = np.ones((rows, task.observation_size), np.float32)

    def rollout(noise):
        def act(memory, now, noise):
            return memory, Decision(weights @ now.observation)

        return collect(task, act, None, Environments.create(task, 128), noise, task.tuning_at(0))

    compiled = compile_for_throughput(
        rollout, np.zeros((2, rows + task.noise_size, 128), np.float32)
    )
    text = compiled.as_text()
    # The rollout's own loop must hold a few kernels and calls, not the step's hundreds of kernels.
    (name,) = re.findall(r" while\(.*body=%?([\w.-]+)", text[text.index("\nENTRY") :])
    body = text[text.index(f"\n%{name} ") :].partition("\n}")[0]
    assert body.count(" fusion(") < 80
    assert "xla_cpu_small_call" in body


@pytest.mark.parametrize("name", ["6dof", slow("apollo")])
def test_a_wide_gymnasium_step_is_one_kernel_too(name):
    text = Stepper(task_for(name), 1024).step.as_text()
    entry = text[text.index("\nENTRY") :]
    assert "xla_cpu_small_call" in entry
    assert " while(" not in entry


@pytest.mark.parametrize("width", [8, 1024])
def test_rows_add_up_alike_at_any_size(width):
    table = np.arange(9 * width, dtype=np.float32).reshape(9, width)
    np.testing.assert_array_equal(jax.jit(sum_of_rows)(table), table.sum(0))
