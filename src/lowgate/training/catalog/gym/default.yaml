extends: ppo
