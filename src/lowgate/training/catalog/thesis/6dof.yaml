# docs/thesis.md says what each departure from the tables is worth.
extends: thesis-as-printed
steps: 16e6
decision_period: 15
# Scaled by the whole flight's spread, the last metres would be too small to see.
observations:
  normalize: false
  units: {fuel: 1000, euler_angles: 0.01745, angular_velocity: 0.01745}  # tonnes and degrees
network: {hidden: [64, 64], critic: standard, layer_norm: true}
ppo: {clip_branches: false, minibatch: 512, learning_rate: [1.2e-3, 0]}
# At their full weight, a flight earns far more on the way than by landing, and so never does.
rewards: {adaptive_approach: {weight: 0.05}, fly_over: {weight: 0.025}}
strategies:
  rotation_limit: &rotation {limit_deg: 75, nominal_z_deg: 22.5}  # some starts cannot stop in 45°
stages:
  - share: 40
  - share: 20
    rewards:
      adaptive_approach: &approach {weight: 0.1, deadline: 3500, needs_fuel: true}
      touchdown_score: {distance: 50, velocity: 30, tilt: 15, spin: 10, fuel: 60, fuel_range: 4000}
      target_hit_score: {distance: 5, velocity: 3, tilt: 1, yaw: 1, spin: 1, fuel: 6, fuel_range: 4000}
      ground_crash: -500
      out_of_bounds: -1000
      rotation_exceeded: -500
      spin_exceeded: -500
    strategies:
      stagger: true
      fuel_overdraft: true
      box: &box {x: [-800, 100], z: [-100, 100], ceiling: 200}
      rotation_limit: *rotation
  - share: 20
    ppo: {learning_rate: [8e-4, 0], clip: 0.1, entropy_weight: [4e-4, 4e-5]}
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
