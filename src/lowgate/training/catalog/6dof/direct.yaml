# For the 6dof benchmark: shaped to the end, which is quick to learn and wastes fuel.
steps: 50e6
accelerator_scale: 16
observations:
  features: [target, motion, velocity_error, up, body_rates, fuel_share]
network: {hidden: [64, 64]}
ppo:
  envs: 1024
  rollout_steps: 32
  minibatch: 4096
  epochs: 1
  optimizer: muon
  learning_rate: [4e-3, 2e-3, 8e-4, 0]
  # Below zero, entropy is a cost: the pilot stops throttling by chance, and so flies as well
  # deterministically as it does in training.
  entropy_weight: [0.01, -0.01, -0.02]
  discount: 0.995
  gae_lambda: 0.92
rewards:
  # More weight on fuel or landing buys a faster arrival with a few failures in a thousand.
  converging: 5
  progress: 2
  fuel: 4
  miss: 0.5
  spinning: 0.1
  landing: 5
  target_hit: [0, -10, -10]
  ground_crash: [0, -10, -10]
  spin_exceeded: [0, -10, -10]
strategies:
  # Haste draws the pilot to the very edge of whatever limits it trains on.
  touchdown_scale: 0.75
  # The last failures start low and tumbling, which uniform starts rarely do.
  edge_starts: 0.5
  hard_starts: {share: 0.35, jitter: 0.2}
  vary_fuel: {}
