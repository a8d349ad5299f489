# The thesis' rewards, strategies and stages, with a learner that needs seconds instead of hours.
extends: thesis-as-printed
steps: 6e6
decision_period: 15
observations: {features: [target, motion, velocity_error, up, body_rates, fuel_share]}
network: {hidden: [64, 64], activation: relu, critic: standard}
ppo:
  envs: 256
  rollout_steps: 64
  minibatch: 2048
  epochs: 1
  clip_branches: false
  optimizer: muon
  learning_rate: [5e-3, 0]
  entropy_weight: [0.005, 0]
