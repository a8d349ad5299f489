# Stoisa (2021), Tables A.14 to A.18. The first stage uses the top-level sections.
steps: 80e6
decision_period: 3
observations: {features: [position, velocity, euler_angles, angular_velocity, fuel]}
network: {hidden: [512, 512, 512], activation: swish, critic: ml-agents}
ppo:
  envs: 32            # 32 × 64 is the buffer of 2048
  rollout_steps: 64
  minibatch: 128
  clip_branches: true
  epochs: 3
  learning_rate: [3.5e-4, 0]
  clip: [0.2, 0.1]    # ML-Agents' linear schedule moves epsilon and beta too
  entropy_weight: [4e-3, 4e-5]  # beta, times the four action branches
  discount: 0.99
  gae_lambda: 0.95
  max_gradient_norm: null
rewards:
  adaptive_approach: {deadline: 3500, near: 1, far: 0, fail: -1}
  stable_spin: {threshold_deg: 15, stable: 0.01, fail: -1}
  fly_over: {weight: 0.5, width: 4, height: 11}
  touchdown_score: {distance: 90, velocity: 20, fuel: 80, fuel_range: 2000}
  target_hit: -50
  ground_crash: -100
  out_of_bounds: -200
  rotation_exceeded: -100
  spin_exceeded: -100
strategies:
  stagger: true       # the thesis' one environment fills a buffer with every phase of a flight
  fuel_overdraft: true
  box: &box {x: [-800, 100], z: [-100, 100], ceiling: 200}
  # Z is measured from halfway between the mean start (45°) and upright, so both are inside.
  rotation_limit: &rotation {limit_deg: 45, nominal_z_deg: 22.5}
  dut:
    target_hit: {height: 7.5, velocity_factor: 0.5, spin_factor: 0.5, upright: true}
    spin_exceeded: {spin_factor: 0.5}
  fso: {period: 2}
  rip: {start: 0.1, until: 0.5}
stages:
  - share: 40
  - share: 20
    rewards:
      adaptive_approach: &approach {deadline: 3500, near: 1, far: 0, fail: -1, needs_fuel: true}
      touchdown_score: {distance: 50, velocity: 30, tilt: 15, spin: 10, fuel: 60, fuel_range: 4000}
      target_hit_score: {distance: 5, velocity: 3, tilt: 1, yaw: 1, spin: 1, fuel: 6, fuel_range: 4000}
      ground_crash: -500
      out_of_bounds: -1000
      rotation_exceeded: -500
      spin_exceeded: -500
    strategies: {stagger: true, fuel_overdraft: true, box: *box, rotation_limit: *rotation}
  - share: 20
    ppo: {learning_rate: [2.5e-4, 0], clip: 0.1, entropy_weight: [4e-4, 4e-5]}
    rewards:
      adaptive_approach: *approach
      touchdown_score: {flat: 100, distance: 60, velocity: 30, tilt: 30, spin: 30, fuel: 200, fuel_range: 4000}
      target_hit: -100
      ground_crash: -500
      out_of_bounds: -1000
      rotation_exceeded: -500
      spin_exceeded: -500
    strategies:
      {stagger: true, fuel_overdraft: true, box: *box, rotation_limit: *rotation, target_scale: 0.75}
