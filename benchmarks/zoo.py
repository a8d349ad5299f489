"""Seconds until a peer, with RL Baselines3 Zoo's settings, scores 200 on Gymnasium's lander.

    python benchmarks/zoo.py LIBRARY ALGORITHM SEED MOST_SECONDS

The clock covers imports, compilation and training. Every 40 seconds it stops while the
deterministic policy flies 20 episodes, and the first mean of 200 or more ends the run.
"""

import importlib
import json
import sys
import time

LANDER = "LunarLanderContinuous-v3"
CHECK_SECONDS, CHECK_EPISODES, SOLVED = 40, 20, 200


def zoo_settings(algorithm):
    """Environments, steps and hyperparameters, as in rl_zoo3 2.9."""
    import numpy as np
    from stable_baselines3.common.noise import NormalActionNoise

    if algorithm == "PPO":
        settings = {"n_steps": 1024, "batch_size": 64, "n_epochs": 4, "ent_coef": 0.01}
        return 16, 1e6, settings | {"gamma": 0.999, "gae_lambda": 0.98}
    shared = {"learning_starts": 10_000, "policy_kwargs": {"net_arch": [400, 300]}}
    if algorithm == "SAC":
        return 1, 5e5, shared | {"tau": 0.01, "learning_rate": lambda left: 7.3e-4 * left}
    noise = NormalActionNoise(np.zeros(2), np.full(2, 0.1))
    settings = {"gamma": 0.98, "buffer_size": 200_000, "learning_rate": 1e-3}
    return 1, 3e5, shared | settings | {"action_noise": noise}


def undrawn(name, copies, seed):
    """By default they could be drawn, and the lander would then simulate its exhaust too."""
    from stable_baselines3.common.env_util import make_vec_env

    return make_vec_env(name, copies, seed, env_kwargs={"render_mode": None})


def race(library, algorithm, seed, most_seconds):
    began = time.perf_counter()
    from stable_baselines3.common.evaluation import evaluate_policy

    envs, steps, settings = zoo_settings(algorithm)
    learner = getattr(importlib.import_module(library), algorithm)
    model = learner("MlpPolicy", undrawn(LANDER, envs, seed), seed=seed, **settings)
    judge, latest = undrawn(LANDER, CHECK_EPISODES, 10**6), {"seconds": 0, "return": -1e9}

    def goes_on(*_):
        nonlocal began
        seconds = time.perf_counter() - began
        if seconds < latest["seconds"] + CHECK_SECONDS:
            return True
        mean, _ = evaluate_policy(model, judge, CHECK_EPISODES)
        latest.update({"seconds": seconds, "return": float(mean), "steps": model.num_timesteps})
        began = time.perf_counter() - seconds
        return mean < SOLVED and seconds < most_seconds

    model.learn(int(steps), goes_on)
    return latest | {"solved": latest["return"] >= SOLVED}


if __name__ == "__main__":
    library, algorithm, seed, most_seconds = sys.argv[1:]
    print(json.dumps(race(library, algorithm, int(seed), float(most_seconds))))
