# The Apollo Lunar Module, from low gate. docs/physics.md gives each number's source.
gravity: 1.62
vehicle:
  side: 3.4
  dry_mass: 7000
  fuel: 800
  centre_of_mass: [0, 0.3, 0]
  inertia: {xx: 21800, yy: 17300, zz: 18500, xy: 100, xz: -150, yz: 300}
  tanks:  # oxidiser, then fuel, in the ratio 1.6 to 1
    - {position: [1.37, -0.9, 0], share: 1.6, radius: 0.65, height: 1.45, capacity: 2525}
    - {position: [-1.37, -0.9, 0], share: 1.6, radius: 0.65, height: 1.45, capacity: 2525}
    - {position: [0, -0.9, 1.37], share: 1, radius: 0.65, height: 1.45, capacity: 1575}
    - {position: [0, -0.9, -1.37], share: 1, radius: 0.65, height: 1.45, capacity: 1575}
  main_engine:
    thrust: 43670
    specific_impulse: 301.4
    throttle: [0.1, 0.6]
    can_stop: false
    lag: 0.2
    ignition_delay: 0.1
    misalignment_deg: 0
    gimbal: {limit_deg: 6, rate_deg: 0.2}
    mounts:
      - {position: [0, -1.2, 0]}
  rcs:
    shortest_pulse: 0.02
    jets:
      thrust: 444.8
      specific_impulse: 290
      nozzles:  # four clusters of four
        - {position: [1.68, 1.2, 1.68], direction: [0, 1, 0]}
        - {position: [1.68, 1.2, 1.68], direction: [0, -1, 0]}
        - {position: [1.68, 1.2, 1.68], direction: [-1, 0, 0]}
        - {position: [1.68, 1.2, 1.68], direction: [0, 0, -1]}
        - {position: [1.68, 1.2, -1.68], direction: [0, 1, 0]}
        - {position: [1.68, 1.2, -1.68], direction: [0, -1, 0]}
        - {position: [1.68, 1.2, -1.68], direction: [-1, 0, 0]}
        - {position: [1.68, 1.2, -1.68], direction: [0, 0, 1]}
        - {position: [-1.68, 1.2, 1.68], direction: [0, 1, 0]}
        - {position: [-1.68, 1.2, 1.68], direction: [0, -1, 0]}
        - {position: [-1.68, 1.2, 1.68], direction: [1, 0, 0]}
        - {position: [-1.68, 1.2, 1.68], direction: [0, 0, -1]}
        - {position: [-1.68, 1.2, -1.68], direction: [0, 1, 0]}
        - {position: [-1.68, 1.2, -1.68], direction: [0, -1, 0]}
        - {position: [-1.68, 1.2, -1.68], direction: [1, 0, 0]}
        - {position: [-1.68, 1.2, -1.68], direction: [0, 0, 1]}
  legs:
    footpads: [[4.25, -3.2, 0], [-4.25, -3.2, 0], [0, -3.2, 4.25], [0, -3.2, -4.25]]
start:
  position: {x: [-660, -540], y: [140.4, 171.6], z: [-30, 30]}
  velocity: {x: [15.12, 18.48], y: [-5.39, -4.41], z: [-1, 1]}
  attitude_deg: {x: [-5, 5], y: [-5, 5], z: [10, 20]}
  angular_velocity_deg: {x: [-2, 2], y: [-2, 2], z: [-2, 2]}
target: {radius: 10}
touchdown:
  horizontal_speed: 1.22
  vertical_speed: 3.05
  sliding_vertical_speed: 2.13
  tilt_deg: 6
  spin_deg: 2
  fuel_reserve: 80
limits: {ticks: 9000, spin_deg: 45}
envelope:
  tilt_deg: [[15, 12], [150, 30], [1000, 60]]
  spin_deg: 10
  glide_slope_deg: 8
  heading_deg: 30
ground: {slope_deg: 0, bearing_deg: 0, radius: 50}
sensors:
  rate: 10
  noise: &errors
    position: 0.3
    position_share: 0.01
    velocity: 0.1
    attitude_deg: 0.3
    angular_velocity_deg: 0.1
  bias: *errors
disturbances: {dry_mass: 0.02, thrust: 0.03, command_delay: 0.1}
dispersions:
  - {key: vehicle.main_engine.misalignment_deg, range: [0, 0.5]}
  - {key: vehicle.main_engine.misalignment_bearing_deg, range: [0, 360]}
  # Of the dry lander, so that the loaded one's moves at least ±3 cm.
  - {key: vehicle.centre_of_mass.x, range: [-0.0365, 0.0365]}
  - {key: vehicle.centre_of_mass.z, range: [-0.0365, 0.0365]}
  - {key: ground.slope_deg, range: [0, 6]}
  - {key: ground.bearing_deg, range: [0, 360]}
