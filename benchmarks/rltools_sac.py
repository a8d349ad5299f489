"""rltools' SAC on Pendulum-v1 as it ships. It prints its mean return."""

import sys

import gymnasium
from rltools import SAC

EPISODES = 100


def pendulum():
    return gymnasium.wrappers.RescaleAction(gymnasium.make("Pendulum-v1"), -1, 1)


learner = SAC(pendulum).State(int(sys.argv[1]))
while not learner.step():
    pass

env, total = pendulum(), 0.0
for episode in range(EPISODES):
    seen, ended = env.reset(seed=episode)[0], False
    while not ended:
        seen, reward, _, ended, _ = env.step(learner.action(seen))
        total += reward
print(total / EPISODES)
