gravity: 1.62422
body: {radius: 1737400.0}
vehicle:
  side: 3.4
  hull: null
  dry_mass: 6903.0
  fuel: 8248.0
  main_engine:
    thrust: 43670.0
    fuel_rate: 0.0
    specific_impulse: 301.4
    throttle: [0.1, 0.6]
    full_throttle: true
    can_stop: false
    lag: 0.2
    ignition_delay: 0.1
    misalignment_deg: 0.0
    misalignment_bearing_deg: 0.0
    gimbal: {limit_deg: 6.0, rate_deg: 0.2}
    bell: null
    mounts:
    - position: {x: 0.0, y: -1.2, z: 0.0}
      direction: {x: 0.0, y: 1.0, z: 0.0}
      scale: 1.0
      fails_at: null
    steers: false
  side_engines: null
  rcs:
    torque: null
    jets:
      thrust: 444.8
      fuel_rate: 0.0
      specific_impulse: 290.0
      nozzles:
      - position: {x: 1.68, y: 1.2, z: 1.68}
        direction: {x: 0.0, y: 1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: 1.68}
        direction: {x: 0.0, y: -1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: 1.68}
        direction: {x: -1.0, y: 0.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: 1.68}
        direction: {x: 0.0, y: 0.0, z: -1.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: -1.68}
        direction: {x: 0.0, y: 1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: -1.68}
        direction: {x: 0.0, y: -1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: -1.68}
        direction: {x: -1.0, y: 0.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: 1.68, y: 1.2, z: -1.68}
        direction: {x: 0.0, y: 0.0, z: 1.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: 1.68}
        direction: {x: 0.0, y: 1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: 1.68}
        direction: {x: 0.0, y: -1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: 1.68}
        direction: {x: 1.0, y: 0.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: 1.68}
        direction: {x: 0.0, y: 0.0, z: -1.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: -1.68}
        direction: {x: 0.0, y: 1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: -1.68}
        direction: {x: 0.0, y: -1.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: -1.68}
        direction: {x: 1.0, y: 0.0, z: 0.0}
        scale: 1.0
        fails_at: null
      - position: {x: -1.68, y: 1.2, z: -1.68}
        direction: {x: 0.0, y: 0.0, z: 1.0}
        scale: 1.0
        fails_at: null
      lift: false
    shortest_pulse: 0.02
  centre_of_mass: {x: 0.0, y: 0.3, z: 0.0}
  inertia: {xx: 21800.0, yy: 17300.0, zz: 18500.0, xy: 100.0, xz: -150.0, yz: 
      300.0}
  radii_of_gyration: null
  tanks:
  - position: {x: 1.37, y: -0.9, z: 0.0}
    share: 1.6
    radius: 0.65
    height: 1.45
    capacity: null
  - position: {x: -1.37, y: -0.9, z: 0.0}
    share: 1.6
    radius: 0.65
    height: 1.45
    capacity: null
  - position: {x: 0.0, y: -0.9, z: 1.37}
    share: 1.0
    radius: 0.65
    height: 1.45
    capacity: null
  - position: {x: 0.0, y: -0.9, z: -1.37}
    share: 1.0
    radius: 0.65
    height: 1.45
    capacity: null
  legs:
    footpads:
    - {x: 4.25, y: -3.2, z: 0.0}
    - {x: -4.25, y: -3.2, z: 0.0}
    - {x: 0.0, y: -3.2, z: 4.25}
    - {x: 0.0, y: -3.2, z: -4.25}
    gear: null
  commands: null
start:
  position:
    x: [-484000.0, -480000.0]
    y: [14579.0, 15179.0]
    z: [-1000.0, 1000.0]
  velocity:
    x: [1693.2, 1696.2]
    y: [-1.5, 1.5]
    z: [-1.5, 1.5]
  attitude_deg:
    x: [-5.0, 5.0]
    y: [-5.0, 5.0]
    z: [85.0, 95.0]
  angular_velocity_deg:
    x: [-2.0, 2.0]
    y: [-2.0, 2.0]
    z: [-2.0, 2.0]
  sigma: null
  covariance: null
  truncate: null
  file: null
target: {radius: 10.0}
touchdown: {height: 1.0, horizontal_speed: 1.22, vertical_speed: 3.05, 
    sliding_vertical_speed: 2.13, speed: null, path_angle_deg: null, tilt_deg: 
    6.0, angular_velocity_deg: null, spin_deg: 2.0, fuel_reserve: 80.0}
limits: {ticks: 50000, spin_deg: 45.0, box: null, decision_ticks: 1}
envelope:
  tilt_deg:
  - [15.0, 12.0]
  - [150.0, 30.0]
  - [1000.0, 60.0]
  - [5000.0, 100.0]
  spin_deg: 10.0
  glide_slope_deg: 8.0
  glide_slope_range: 10000.0
  heading_deg: 30.0
ground: {slope_deg: 0.0, bearing_deg: 0.0, radius: 50.0, elevation: null, 
    craters: null, rocks: null, seed: null}
force: null
sensors:
  rate: 10.0
  noise: {position: 0.3, position_share: 0.01, velocity: 0.1, attitude_deg: 0.3, 
      angular_velocity_deg: 0.1}
  bias: {position: 0.3, position_share: 0.01, velocity: 0.1, attitude_deg: 0.3, 
      angular_velocity_deg: 0.1}
  longest_range: 10000.0
  accelerometer: null
  beams: null
navigation: null
lidar: null
faults: []
disturbances: {dry_mass: 0.02, thrust: 0.03, steering: null, sensor_noise: null, 
    command_delay: 0.1, fuel_gauge: null}
dispersions:
- key: vehicle.main_engine.misalignment_deg
  spread: null
  range: [0.0, 0.5]
  sigma: null
  truncate: null
  one_of: null
- key: vehicle.main_engine.misalignment_bearing_deg
  spread: null
  range: [0.0, 360.0]
  sigma: null
  truncate: null
  one_of: null
- key: vehicle.centre_of_mass.x
  spread: null
  range: [-0.0365, 0.0365]
  sigma: null
  truncate: null
  one_of: null
- key: vehicle.centre_of_mass.z
  spread: null
  range: [-0.0365, 0.0365]
  sigma: null
  truncate: null
  one_of: null
- key: ground.slope_deg
  spread: null
  range: [0.0, 6.0]
  sigma: null
  truncate: null
  one_of: null
- key: ground.bearing_deg
  spread: null
  range: [0.0, 360.0]
  sigma: null
  truncate: null
  one_of: null
models: null
recipes: null
requirements: null
