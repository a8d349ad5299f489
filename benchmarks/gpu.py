"""Everything that concerns a GPU, within eight minutes. It needs JAX installed for one."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from commands import SEEDS, measured, score, timed, train, verdict
from tables import landings

GOAL = 50e6  # decisions a second
MOST_SECONDS = 480


def rate(scenario):
    """Decisions a second of the default recipe, after compilation."""
    from lowgate.training.request import Request
    from lowgate.training.stage import StageTrainer

    manifest = Request(scenario).resolve()
    stage = StageTrainer(manifest, manifest.recipe.plan()[0], 0)
    updates = stage.iterations(stage.initial_state(stage.new_agent()), 0)
    next(updates), next(updates)
    began, done = time.perf_counter(), 0
    while time.perf_counter() - began < 1:
        next(updates)
        done += stage.plan.learner.batch
    return done / (time.perf_counter() - began)


def largest_difference(scenario, folder):
    """Between the pilot's commands here and its ONNX file's on the CPU, along one flight."""
    import jax
    import onnxruntime

    import lowgate
    from lowgate.physics.dynamics import State
    from lowgate.subjects import policy_of

    flight = lowgate.replay(scenario, Path(folder, "flight.csv"))
    states = np.loadtxt(flight, np.float32, delimiter=",", skiprows=1)[:, 1:15]
    exported = onnxruntime.InferenceSession(lowgate.export(scenario, Path(folder, "pilot.onnx")))
    policy = policy_of(scenario)
    memory = np.zeros((len(states), policy.signature.memory_size), np.float32)
    command = jax.jit(policy.decide)(lowgate.Reading(State.from_rows([*states.T])), memory.T, None)
    inputs = {"state": states} | ({"memory": memory} if memory.size else {})
    return float(abs(command[0].T - exported.run(["command"], inputs)[0]).max())


def environment_rate():
    import gymnasium

    env = gymnasium.make("lowgate/Lander6Dof-v0")
    env.reset(seed=0)
    began = time.perf_counter()
    for _ in range(5000):
        if any(env.step(np.ones(4, int))[2:4]):
            env.reset()
    return 5000 / (time.perf_counter() - began)


def probe(folder):
    import jax

    import lowgate

    names = ("6dof", "apollo")
    differences = {name: largest_difference(name, folder) for name in names}
    lowgate.train("gym:CartPole-v1", results_dir=folder, overrides={"steps": 1e4}, episodes=1)
    found = {"device": jax.devices()[0].device_kind, "differences": differences}
    return found | {"rates": {name: rate(name) for name in names}, "steps": environment_rate()}


def gpu(results):
    began = time.perf_counter()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # processes share it
    found = json.loads(measured([sys.executable, __file__, results])[0].splitlines()[-1])
    yield verdict(f"the device is {found['device']}", found["device"] != "cpu")
    for name, difference in found["differences"].items():
        yield verdict(
            f"{name}: commands within {difference:.1g} of the export's", difference < 1e-4
        )
    for name, each in found["rates"].items():
        yield verdict(f"{name}: {each / 1e6:.0f}M decisions a second", each >= GOAL)
    yield verdict(f"one environment: {found['steps']:,.0f} steps a second", found["steps"] > 10_000)

    for scenario, recipe, least in (
        ("6dof", "quick", 0.95),
        ("6dof", "default", 0.999),
        ("apollo", "default", 0.995),
    ):
        run, seconds, _ = train(results, scenario, recipe, SEEDS[0])
        result = score("evaluate", run, 1_000_000)
        yield verdict(
            f"{scenario} {recipe}: {landings(result)}% on {result['fuel_used_mean']:.4g} kg; "
            f"training {seconds:.0f} s; a million flights {result['seconds']:.0f} s",
            result["success_rate"] >= least,
        )
    again = ("--recipe", "quick", "--seed", SEEDS[0], "--results-dir", results, "--run-id", "again")
    timed("train", "6dof", *again)
    first, second = (
        Path(results, run, "policy.safetensors").read_bytes()
        for run in (f"6dof-quick-{SEEDS[0]}", "again")
    )
    yield verdict("the same seed gives the same policy", first == second)
    seconds = time.perf_counter() - began
    yield verdict(f"all this took {seconds:.0f} s", seconds <= MOST_SECONDS)


if __name__ == "__main__":
    print(json.dumps(probe(sys.argv[1])))
