# For the 3-DOF benchmarks.
steps: 12e6
accelerator_scale: 16
observations:
  features: [target, motion, velocity_error, fuel_share]
network: {hidden: [64, 64]}
ppo:
  envs: 512
  rollout_steps: 32
  minibatch: 2048
  epochs: 1
  optimizer: muon
  learning_rate: [4e-3, 0]
  # Below zero, entropy is a cost: the pilot stops throttling by chance, and so flies as well
  # deterministically as it does in training.
  entropy_weight: [0.01, 0, -0.01]
  discount: 0.995
  gae_lambda: 0.92
rewards:
  converging: 5
  progress: 2
  fuel: 4
  miss: 0.5
  landing: 5
strategies:
  edge_starts: 0.5
  hard_starts: {share: 0.2, jitter: 0.2}
  vary_fuel: {extra: 0.2}  # with much more, 3dof-v3 is too heavy for any descent
