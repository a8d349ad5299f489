decision_period: 10
observations:
  features: [approach]
  stack: 1
  normalize: true
  units: null
actions: acceleration
network:
  hidden: [8]
  activation: relu
  layer_norm: false
  memory: 16
  first_spread: 0.4
  least_spread: 0.08
  critic: standard
action_hold: 5
autopilot: {adaptation: 1.0, thrust_observer: 0.5, force_observer: 0.3, tilt: 
    1.5, least_lift: 0.6, lift_weight: 3.0, slew: 0.7, pointing: 1.6, rate_loop: 
    1.5, trim: 0.5, tilt_share: 0.85, spin_share: 0.7, arrival_share: 0.45, 
    foresight: 1.0}
steps: 4096
ppo:
  envs: 16
  rollout_steps: 16
  minibatch: 64
  epochs: 1
  sequence_length: 16
  optimizer: muon
  learning_rate: [0.002, 0.0012, 0.0005, 0.0]
  clip: 0.2
  clip_branches: false
  entropy_weight: 0.02
  entropy_target: [1.2, 1.2, 0.6, -1.0, -2.8]
  discount: 0.999
  gae_lambda: 0.98
  saturation_weight: 0.0
  max_gradient_norm: 1.0
  bfloat16: false
off_policy: null
stages: []
rewards:
  converging: null
  progress: null
  fuel: null
  thrift:
    weight: [20.0, 60.0, 70.0, 70.0, 70.0]
    forfeit: 1.5
  margins:
    weight: [0.5, 1.0, 2.0]
    width: 0.1
  skimming: null
  poise: null
  narrow: {weight: 1.2, width: 0.3}
  miss: {weight: 1.0}
  spinning: null
  landing:
    weight: [10.0, 30.0, 100.0]
  fuelled_landing:
    weight: [0.0, 5.0, 5.0]
  target_hit: null
  ground_crash: null
  out_of_bounds: null
  spin_exceeded: null
  envelope_exceeded: null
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
  soft_envelope: false
  overtime: 3
  fso: null
  rip: null
  box: null
  rotation_limit: null
  target_scale: 0.85
  touchdown_scale: 0.85
  stagger: false
  edge_starts: 0.3
  hard_starts: null
  vary_fuel: {share: 0.1, extra: 0.4, gauge: 0.05}
  vary_noise: 0.05
  worse_faults: 0.15
  disturbances: {dry_mass: 0.06, thrust: 0.025, steering: null, sensor_noise: 
      null, command_delay: null, fuel_gauge: null}
accelerator_scale: 16
