# For any Gymnasium environment with vector observations and continuous actions.
steps: 200e3
network: {hidden: [64, 64], layer_norm: true}
off_policy:
  algorithm: ddpg
  envs: 8
  rollout_steps: 16
  updates: 32
  minibatch: 128
  random_steps: 4000
  return_steps: 3
  learning_rate: [1e-3, 0]
  critic_learning_rate: [2e-3, 2e-4]
  saturation_weight: 0.01
  action_noise: {kind: gaussian, sigma: [0.3, 0.1]}
