"""PPO's decisions a second in lowgate, Rejax and Stable-Baselines3, on the same work.

Each learner has two 64 × 64 ReLU networks, Adam and observation normalisation, and trains on
lowgate's `6dof` simulator. Each runs in a process of its own. They take short turns, and a ratio
is the median over the rounds, so that a drifting machine treats them alike. Compilation is left
out of the rate and shown beside it.
"""

import operator
import os
import statistics
import subprocess
import sys
import time

from commands import get_peer_python
from tables import row

TARGET_RATIO = 6
ROUNDS, SECONDS = 10, 0.7

COMMON = {"ppo.optimizer": "adam", "strategies": {}, "steps": 1e9}
SMALLER = {"ppo.envs": 512, "ppo.rollout_steps": 64, "ppo.minibatch": 2048, "ppo.epochs": 2}
ROUNDED = {"ppo.bfloat16": True}  # which the peers do not offer
WORKLOADS = {
    "1024 × 32, 4096, 1": COMMON,
    "512 × 64, 2048, 2": COMMON | SMALLER,
    "1024 × 32, 4096, 1, with `ppo.bfloat16`": COMMON | ROUNDED,
    "512 × 64, 2048, 2, with `ppo.bfloat16`": COMMON | SMALLER | ROUNDED,
}


def stage_for(workload):
    from lowgate.training.request import Request
    from lowgate.training.stage import StageTrainer

    manifest = Request("6dof", "direct", overrides=WORKLOADS[workload]).resolve()
    return StageTrainer(manifest, manifest.recipe.plan()[0], 0)


def lowgate_updates(stage):
    return stage.iterations(stage.initial_state(stage.new_agent()), 0)


def rejax_updates(stage):
    import jax
    import rejax
    from peers import GymnaxLander

    from lowgate.compilation import compile_for_throughput

    ppo, lander = stage.plan.learner, GymnaxLander(stage.environment)
    learner = rejax.PPO.create(
        env=lander,
        env_params=lander.default_params,
        num_envs=ppo.envs,
        num_steps=ppo.rollout_steps,
        num_minibatches=ppo.batch // ppo.minibatch,
        num_epochs=ppo.epochs,
        normalize_observations=True,
        agent_kwargs={"activation": "relu", "hidden_layer_sizes": (64, 64)},
    )
    # A first update leaves the state in the types that it keeps.
    state = jax.jit(learner.train_iteration)(learner.init_state(jax.random.PRNGKey(0)))
    iterate = compile_for_throughput(learner.train_iteration, state)
    while True:
        state = jax.block_until_ready(iterate(state))
        yield


def sb3_updates(stage):
    import torch
    from peers import VecLander
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    ppo = stage.plan.learner
    model = PPO(
        "MlpPolicy",
        VecNormalize(VecLander(stage.environment, ppo.envs), norm_reward=False),
        n_steps=ppo.rollout_steps,
        batch_size=ppo.minibatch,
        n_epochs=ppo.epochs,
        policy_kwargs={"net_arch": [64, 64], "activation_fn": torch.nn.ReLU},
        device="cpu",
    )
    while True:
        model.learn(ppo.batch, reset_num_timesteps=False)
        yield


LEARNERS = {
    "lowgate": lowgate_updates,
    "Rejax": rejax_updates,
    "Stable-Baselines3": sb3_updates,
}


def serve(learner, workload):
    """Print the seconds of start-up, then the decisions a second of a turn for each line read."""
    from lowgate.compilation import prepare_jax

    prepare_jax()  # the peers get lowgate's XLA options too
    stage, began = stage_for(workload), time.perf_counter()
    updates = LEARNERS[learner](stage)
    for _ in range(3):  # a first update may leave a state whose types compile once more
        next(updates)
    print(time.perf_counter() - began, flush=True)
    for _ in sys.stdin:
        next(updates)  # lowgate works one update ahead, and had it done while it waited
        began, done = time.perf_counter(), 0
        while time.perf_counter() - began < SECONDS:
            next(updates)
            done += stage.plan.learner.batch
        rate = done / (time.perf_counter() - began)
        time.sleep(0.1)
        print(rate, flush=True)


def compare(workload):
    workers, start_ups, rates = {}, {}, {name: [] for name in LEARNERS}
    for name in LEARNERS:
        python = sys.executable if name == "lowgate" else get_peer_python("peers")
        workers[name] = subprocess.Popen(
            [python, __file__, name, workload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"JAX_ENABLE_COMPILATION_CACHE": "false"},
        )
        start_ups[name] = float(workers[name].stdout.readline())
    for name, worker in [*workers.items()] * ROUNDS:
        print(file=worker.stdin, flush=True)
        rates[name].append(float(worker.stdout.readline()))
    cells, ratios = [], []
    for name, worker in workers.items():
        worker.communicate()
        print(f"{name} starts in {start_ups[name]:.1f} s")
        cells.append(f"{round(statistics.median(rates[name]), -3):,.0f}")
        if name != "lowgate":
            ratios.append(statistics.median(map(operator.truediv, rates["lowgate"], rates[name])))
            cells[-1] += f" ({ratios[-1]:.1f}×)"
    return row("throughput", workload, *cells, met=min(ratios) >= TARGET_RATIO)


def throughput(_):
    return map(compare, WORKLOADS)


if __name__ == "__main__":
    serve(*sys.argv[1:])
