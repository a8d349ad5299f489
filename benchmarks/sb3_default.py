"""Stable-Baselines3's PPO as it ships, on one Gymnasium environment.

    python benchmarks/sb3_default.py ID SEED STEPS...

It prints a JSON object with the deterministic policy's mean return after each number of steps.
"""

import json
import sys

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from zoo import undrawn

EPISODES = 100

if __name__ == "__main__":
    name, seed, *budgets = sys.argv[1], *map(int, sys.argv[2:])
    torch.set_num_threads(1)  # its fastest setting for networks this small
    model, returns = PPO("MlpPolicy", undrawn(name, 1, seed), seed=seed, device="cpu"), {}
    for steps in budgets:  # its learning rate is constant, so one run serves every budget
        model.learn(steps - model.num_timesteps, reset_num_timesteps=False)
        returns[steps] = evaluate_policy(model, undrawn(name, 20, 10**6), EPISODES)[0]
    print(json.dumps(returns))
