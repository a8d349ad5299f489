gravity: 1.62
vehicle:
  side: 3.4
  dry_mass: 7000.0
  fuel: 800.0
  main_engine:
    thrust: 43670.0
    fuel_rate: 0.0
    specific_impulse: 301.4
    throttle: [0.1, 0.6]
    can_stop: false
    lag: 0.2
    ignition_delay: 0.1
    misalignment_deg: 0.0
    misalignment_bearing_deg: 0.0
    gimbal: {limit_deg: 6.0, rate_deg: 0.2}
    mounts:
    - position: {x: 0.0, y: -1.2, z: 0.0}
      direction: {x: 0.0, y: 1.0, z: 0.0}
      scale: 1.0
      fails_at: null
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
    shortest_pulse: 0.02
  centre_of_mass: {x: 0.0, y: 0.3, z: 0.0}
  inertia: {xx: 18500.0, yy: 17300.0, zz: 21800.0, xy: 100.0, xz: -150.0, yz: 
      300.0}
  tanks:
  - position: {x: 1.37, y: -0.9, z: 0.0}
    share: 1.6
    radius: 0.65
    height: 1.45
    capacity: 2525.0
  - position: {x: -1.37, y: -0.9, z: 0.0}
    share: 1.6
    radius: 0.65
    height: 1.45
    capacity: 2525.0
  - position: {x: 0.0, y: -0.9, z: 1.37}
    share: 1.0
    radius: 0.65
    height: 1.45
    capacity: 1575.0
  - position: {x: 0.0, y: -0.9, z: -1.37}
    share: 1.0
    radius: 0.65
    height: 1.45
    capacity: 1575.0
  legs:
    footpads:
    - {x: 4.25, y: -3.2, z: 0.0}
    - {x: -4.25, y: -3.2, z: 0.0}
    - {x: 0.0, y: -3.2, z: 4.25}
    - {x: 0.0, y: -3.2, z: -4.25}
  commands: null
start:
  position:
    x: [-1200.0, -540.0]
    y: [140.4, 171.6]
    z: [-30.0, 30.0]
  velocity:
    x: [0.0, 17.0]
    y: [-5.39, -4.41]
    z: [-1.0, 1.0]
  attitude_deg:
    x: [-5.0, 5.0]
    y: [-5.0, 5.0]
    z: [10.0, 20.0]
  angular_velocity_deg:
    x: [-2.0, 2.0]
    y: [-2.0, 2.0]
    z: [-2.0, 2.0]
target: {radius: 10.0}
touchdown: {height: 1.0, horizontal_speed: 1.22, vertical_speed: 3.05, 
    sliding_vertical_speed: 2.13, tilt_deg: 6.0, angular_velocity_deg: 2.0}
limits: {ticks: 9000, spin_deg: 45.0, box: null}
ground: {slope_deg: 0.0, bearing_deg: 0.0, radius: 50.0}
sensors:
  rate: 7.0
  noise: {position: 0.3, position_share: 0.01, velocity: 0.1, attitude_deg: 0.3, 
      angular_velocity_deg: 0.1}
  bias: {position: 0.3, position_share: 0.01, velocity: 0.1, attitude_deg: 0.3, 
      angular_velocity_deg: 0.1}
disturbances: {dry_mass: 0.02, thrust: 0.03, steering: null, sensor_noise: null, 
    command_delay: 0.1, fuel_gauge: null}
dispersions:
- key: vehicle.main_engine.misalignment_deg
  spread: null
  range: [0.0, 0.5]
- key: vehicle.main_engine.misalignment_bearing_deg
  spread: null
  range: [0.0, 360.0]
- key: vehicle.centre_of_mass.x
  spread: null
  range: [-0.0365, 0.0365]
- key: vehicle.centre_of_mass.z
  spread: null
  range: [-0.0365, 0.0365]
- key: ground.slope_deg
  spread: null
  range: [0.0, 6.0]
- key: ground.bearing_deg
  spread: null
  range: [0.0, 360.0]
models: null
recipes: null
