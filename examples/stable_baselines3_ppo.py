"""Train Stable-Baselines3's PPO on a lowgate lander, and score it with lowgate's evaluator.

pip install stable-baselines3 && python examples/stable_baselines3_ppo.py
"""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import lowgate

envs = make_vec_env("lowgate/Lander3DofV1-v0", n_envs=16, seed=0)
model = PPO("MlpPolicy", envs, n_steps=256, batch_size=256, learning_rate=1e-3, seed=0)
model.learn(200_000)


def act(observations):
    return model.predict(observations, deterministic=True)[0]


score = lowgate.evaluate("3dof-v1", lowgate.function_pilot(act, "3dof-v1", batched=True))
print(f"Landed {score.success_rate:.1%} of {score.episodes:,} flights")
