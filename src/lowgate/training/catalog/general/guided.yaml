# For any vehicle but 6dof's. The network corrects the acceleration of a reference law, which mostly
# lands already. So it needs no shaping: it learns to save fuel and to keep a margin.
steps: 24e6
actions: acceleration
accelerator_scale: 16
observations:
  features: [approach]
network: {hidden: [64, 64], first_spread: 0.4, least_spread: 0.08}
ppo:
  envs: 256
  rollout_steps: 96
  minibatch: 2048
  epochs: 2
  optimizer: muon
  learning_rate: [2e-3, 1.2e-3, 5e-4, 0]
  # No one weight on entropy suits all vehicles, so the spread follows a schedule. It ends low, since
  # a pilot that still explores at the end has learnt to rely on it.
  entropy_weight: 0.02
  entropy_target: [1.2, 1.2, 0.6, -1, -2.8]
  discount: 0.999
  gae_lambda: 0.98  # near 1, the fuel that is really burnt decides, and not the critic
rewards:
  thrift: [20, 60, 70, 70, 70]
  landing: [10, 15, 30]
  fuelled_landing: [0, 5, 5]
  miss: 1
  narrow: {weight: 1.2, width: 0.3}
  margins: [0.5, 1, 2]
strategies:
  # The reference law may run out of fuel or time before it has shown the network a landing.
  fuel_overdraft: true
  overtime: 3
  target_scale: 0.85
  touchdown_scale: 0.85
  edge_starts: 0.3
  vary_fuel: {share: 0.1, gauge: 0.05}
  vary_noise: 0.05
  disturbances: {dry_mass: 0.06, thrust: 0.025}
