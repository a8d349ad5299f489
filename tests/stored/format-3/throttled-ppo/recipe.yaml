decision_period: 10
observations:
  features: [target, motion, velocity_error, up, body_rates, fuel_share]
  stack: 1
  normalize: true
  units: null
actions: continuous
network:
  hidden: [8]
  activation: relu
  layer_norm: false
  memory: null
  first_spread: 0.6
  least_spread: 0.15
  critic: standard
action_hold: null
autopilot: null
braking: null
steps: 4096
ppo:
  envs: 16
  rollout_steps: 16
  minibatch: 64
  epochs: 1
  sequence_length: null
  optimizer: adam
  learning_rate: [0.004, 0.002, 0.0015, 0.0011, 0.0008, 0.0005, 0.00025, 0.0]
  clip: 0.2
  clip_branches: false
  entropy_weight: [0.003, 0.0015, 0.0]
  entropy_target: null
  discount: 0.9985
  gae_lambda: [0.91, 0.97, 0.98, 0.98, 0.98, 0.98, 0.97, 0.99]
  saturation_weight: 0.03
  max_gradient_norm: 1.0
  bfloat16: false
off_policy: null
stages: []
rewards:
  converging:
    weight: [5.0, 2.0, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7]
    softness: 2.0
  progress:
    weight: [2.0, 2.0, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]
  fuel:
    weight: [4.0, 10.0, 35.0, 45.0, 50.0, 50.0, 45.0, 40.0]
  thrift: null
  margins:
    weight: [0.02, 0.1, 0.3, 0.5, 0.5]
    width: 0.25
  skimming:
    weight: [0.0, 0.2, 0.2, 0.2]
    height: 1.5
    slope: 0.1
  poise:
    weight: [0.0, 2.0, 3.0, 3.0, 3.0]
    seconds: 2.0
  narrow: null
  miss: {weight: 1.0}
  spinning: {weight: 0.05}
  landing:
    weight: [5.0, 12.0, 10.0, 10.0, 10.0, 10.0, 10.0, 10.0]
  fuelled_landing:
    weight: [0.0, 4.0, 10.0]
  target_hit: null
  ground_crash: null
  out_of_bounds: {weight: -20.0}
  spin_exceeded: {weight: -20.0}
  envelope_exceeded: {weight: -20.0}
  rotation_exceeded: null
  fixed_approach: null
  minimal_approach: null
  adaptive_approach: null
  stable_spin: null
  fly_over: null
  touchdown_score: null
  target_hit_score: null
extra_rewards: {}
strategies:
  dut: null
  fuel_overdraft: true
  soft_envelope: true
  overtime: 1
  fso: null
  rip: null
  box: null
  rotation_limit: null
  target_scale: 0.85
  touchdown_scale: 0.85
  stagger: false
  edge_starts: 0.3
  hard_starts: null
  vary_fuel: {share: 0.5, extra: 0.4, gauge: 0.15}
  vary_noise: 0.0
  worse_faults: 0.0
  disturbances: null
accelerator_scale: 16
