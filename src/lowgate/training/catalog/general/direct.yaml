# The network drives the actuators itself, with no autopilot. It is also the task of the Gymnasium
# environments. The shaping teaches a first descent; then the fuel takes over.
steps: 64e6
actions: continuous
accelerator_scale: 16
observations:
  features: [target, motion, velocity_error, up, body_rates, fuel_share]
# A gradient's noise grows as the actions' spread shrinks. With less, good pilots decay.
network: {hidden: [64, 64], least_spread: 0.15}
ppo:
  envs: 256
  rollout_steps: 96
  minibatch: 3072
  epochs: 1
  optimizer: muon
  learning_rate: [4e-3, 2e-3, 1.5e-3, 1.1e-3, 8e-4, 5e-4, 2.5e-4, 0]
  entropy_weight: [0.003, 0.0015, 0]
  saturation_weight: 0.03
  discount: 0.9985
  # Near 1, the fuel that is really burnt decides, and not the critic. Lower, the last seconds of a
  # flight are learnt more precisely. It ends high: as the learning rate dies, the critic cannot mend
  # its errors, and a pilot that follows them decays.
  gae_lambda: [0.91, 0.97, 0.98, 0.98, 0.98, 0.98, 0.97, 0.99]
rewards:
  # Without a little shaping to the end, the pilot of a long descent drifts off its course.
  converging: [5, 2, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7]
  progress: [2, 2, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]
  fuel: [4, 10, 35, 45, 50, 50, 45, 40]
  poise: [0, 2, 3, 3, 3]
  miss: 1
  landing: [5, 12, 10, 10, 10, 10, 10, 10]
  fuelled_landing: [0, 4, 10]
  skimming: [0, 0.2, 0.2, 0.2]
  # Dearer than a crash, or a pilot that cannot land yet learns to end its flights in the air.
  spin_exceeded: -20
  out_of_bounds: -20
  envelope_exceeded: -20
  margins: {weight: [0.02, 0.1, 0.3, 0.5, 0.5], width: 0.25}
  spinning: 0.05
strategies:
  # On a small tank, a pilot would else run dry before it had ever seen a landing.
  fuel_overdraft: true
  soft_envelope: true
  target_scale: 0.85
  touchdown_scale: 0.85
  edge_starts: 0.3
  vary_fuel: {}
