# The quick recipe's observations and rewards, learnt off-policy.
extends: quick
steps: 4e6
actions: continuous
network: {layer_norm: true, memory: null}
ppo: null
autopilot: null
off_policy:
  algorithm: ddpg
  envs: 128
  rollout_steps: 16
  updates: 32
  minibatch: 256
  random_steps: 20e3
  return_steps: 5
  learning_rate: [1e-3, 0]
  critic_learning_rate: [2e-3, 2e-4]
  saturation_weight: 0.01
  action_noise: {kind: gaussian, sigma: [0.5, 0.2]}
