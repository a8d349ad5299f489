# The thesis' rewards and strategies, with a learner that needs seconds instead of minutes.
extends: thesis-as-printed
steps: 2e6
observations: {features: [target, motion, velocity_error, fuel_share]}
network: {hidden: [64, 64], activation: relu, critic: standard}
ppo:
  envs: 128
  rollout_steps: 32
  minibatch: 1024
  epochs: 2
  clip_branches: false
  optimizer: muon
  learning_rate: [2e-3, 0]
  entropy_weight: [0.01, 0]
