# For Gymnasium's lunar lander.
extends: ../gym/ddpg.yaml
steps: 500e3
action_repeat: 3
off_policy: {envs: 16, rollout_steps: 8, return_steps: 5, discount: 0.995}
