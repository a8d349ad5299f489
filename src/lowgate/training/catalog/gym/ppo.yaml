# For any Gymnasium environment with vector observations. Its steps are dear, so updates are small
# and frequent, and use each step ten times.
steps: 500e3
# Without the layer norm, the first updates settle on doing nothing before a rare goal is seen.
network: {hidden: [64, 64], layer_norm: true, first_spread: 0.8, least_spread: 0.2}
ppo:
  envs: 8
  rollout_steps: 128
  minibatch: 128
  epochs: 10
  optimizer: muon
  learning_rate: [1e-3, 0]
  saturation_weight: 0.01
  discount: 0.99
  gae_lambda: 0.85
