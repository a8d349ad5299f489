"""Steps a second of lowgate's Gymnasium environments, beside Gymnasium's and EnvPool's lander.

Each takes random actions through its usual wrappers, resets included. The figure is the median of
five rounds, in which they take turns.
"""

import statistics
import time

import gymnasium
import numpy as np
from tables import row

import lowgate  # noqa: F401  (registers the IDs)

LANDER = "LunarLanderContinuous-v3"
WIDTH, ROUNDS, SECONDS = 1024, 5, 0.6


def rate(env, actions, width):
    env.reset()
    env.step(actions[0])
    began, steps = time.perf_counter(), 0
    while time.perf_counter() - began < SECONDS:
        _, _, terminated, truncated, _ = env.step(actions[steps % len(actions)])
        steps += 1
        if width == 1 and (terminated or truncated):
            env.reset()
    return steps * width / (time.perf_counter() - began)


def compare(name, ours, peer, width, least_ratio):
    # EnvPool's action space is that of one environment.
    shape = (100, 2) if width == 1 else (100, width, 2)
    actions = {
        ours: [ours.action_space.sample() for _ in range(100)],
        peer: np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32),
    }
    rounds = [[rate(env, actions[env], width) for env in (ours, peer)] for _ in range(ROUNDS)]
    our_rate, peer_rate = map(statistics.median, zip(*rounds, strict=True))
    rates = (f"{round(each, -3):,.0f}" for each in (our_rate, peer_rate))
    cells = f"`{name}`", width, *rates, f"{our_rate / peer_rate:.1f}", least_ratio
    return row("environments", *cells, keys=2, met=our_rate >= least_ratio * peer_rate)


def environments(_):
    import envpool

    for name in ("Lander6Dof-v0", "Apollo-v0"):
        yield compare(name, gymnasium.make(f"lowgate/{name}"), gymnasium.make(LANDER), 1, 1)
        for width in (WIDTH, 10 * WIDTH):
            ours = gymnasium.make_vec(f"lowgate/{name}", width)
            yield compare(name, ours, envpool.make_gymnasium(LANDER, num_envs=width), width, 20)
