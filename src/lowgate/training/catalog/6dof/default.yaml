# For the 6dof benchmark. A first pilot is shaped toward the target; then only fuel and safety count.
# Its RCS is so weak that turning is most of the problem, so the network drives the actuators itself.
extends: direct
steps: 80e6
decision_period: 15
observations:
  features: [target, motion, velocity_error, up, body_rates, fuel_share, position, velocity]
ppo:
  # A burn costs nearly what it gains, so a small error of the critic's decides whether it pays.
  # Long rollouts and a λ near 1 let the fuel that is really burnt decide instead.
  envs: 256
  rollout_steps: 128
  discount: 0.999
  gae_lambda: [0.9, 0.97, 0.975, 0.975, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98, 0.98]
  learning_rate: [4e-3, 2e-3, 1.6e-3, 1.3e-3, 1e-3, 8e-4, 6e-4, 4.5e-4, 3e-4, 2e-4, 1e-4, 4e-5, 0]
  entropy_weight: [0.01, 0.004, 0.001, 0, -0.002, -0.005]
rewards:
  converging: [5, 0.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
  progress: [2, 0.5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
  fuel: [4, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20, 20]
  miss: 1
  spinning: [0.1, 0.02, 0.02, 0.02, 0.02, 0.02, 0.02]
  landing: [4, 6, 8, 11, 15]
  skimming: [0, 0.1, 0.2, 0.3, 0.3]
  target_hit: null
  ground_crash: null
  spin_exceeded: null
strategies:
  target_scale: 0.9
  touchdown_scale: 0.9
  edge_starts: 0.3
  hard_starts: {share: 0.25, jitter: 0.25}
  vary_fuel: {share: 0.1, gauge: 0.07}
