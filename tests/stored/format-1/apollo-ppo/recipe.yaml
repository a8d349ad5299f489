decision_period: 10
observations:
  features: [target, motion, velocity_error, up, body_rates, fuel_share]
  stack: 1
  normalize: true
actions: continuous
network:
  hidden: [8]
  activation: relu
  layer_norm: false
  critic: standard
steps: 4096
ppo:
  envs: 16
  rollout_steps: 16
  minibatch: 64
  epochs: 1
  optimizer: adam
  learning_rate: [0.004, 0.002, 0.0008, 0.0]
  clip: 0.2
  entropy_weight: [0.003, 0.0]
  discount: 0.997
  gae_lambda: [0.9, 0.96, 0.97, 0.97]
  max_gradient_norm: 1.0
off_policy: null
stages: []
rewards:
  converging:
    weight: [5.0, 3.0, 2.0]
    softness: 2.0
  progress: {weight: 2.0}
  fuel:
    weight: [4.0, 8.0, 8.0]
  skimming: null
  poise:
    weight: [0.0, 1.0, 1.0, 1.0]
    seconds: 2.0
  miss: {weight: 1.0}
  landing:
    weight: [5.0, 15.0, 15.0]
  target_hit: null
  ground_crash: null
  out_of_bounds: {weight: -20.0}
  spin_exceeded: {weight: -20.0}
  rotation_exceeded: null
  fixed_approach: null
  minimal_approach: null
  adaptive_approach: null
  stable_spin: null
  fly_over: null
  touchdown_score: null
  target_hit_score: null
extra_rewards: {}
strategies: {dut: null, fuel_overdraft: false, fso: null, rip: null, box: null, 
    rotation_limit: null, target_scale: 1.0, touchdown_scale: 0.8, stagger: 
    false, edge_starts: 0.3, hard_starts: null, disturbances: null}
accelerator_scale: 16
