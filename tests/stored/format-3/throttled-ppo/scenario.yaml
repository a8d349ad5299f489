gravity: 1.62
body: null
vehicle:
  side: 1.0
  hull: null
  dry_mass: 3000.0
  fuel: 0.0
  main_engine:
    thrust: 15000.0
    fuel_rate: 0.0
    specific_impulse: null
    throttle: null
    full_throttle: false
    can_stop: true
    lag: null
    ignition_delay: null
    misalignment_deg: null
    misalignment_bearing_deg: 0.0
    gimbal: null
    bell: null
    mounts: []
    steers: false
  side_engines: {thrust: 15000.0, fuel_rate: 0.0, specific_impulse: null}
  rcs: null
  centre_of_mass: null
  inertia: null
  radii_of_gyration: null
  tanks: []
  legs: null
  commands: proportional
start:
  position:
    x: [-770.0, -630.0]
    y: [135.0, 165.0]
    z: [-15.0, 15.0]
  velocity:
    x: [16.47, 20.13]
    y: [-5.5, -4.5]
    z: [-0.5, 0.5]
  attitude_deg:
    x: [0.0, 0.0]
    y: [0.0, 0.0]
    z: [0.0, 0.0]
  angular_velocity_deg:
    x: [0.0, 0.0]
    y: [0.0, 0.0]
    z: [0.0, 0.0]
  sigma: null
  covariance: null
  truncate: null
  file: null
target: {radius: 5.0}
touchdown: {height: 1.0, horizontal_speed: 1.0, vertical_speed: 1.0, 
    sliding_vertical_speed: null, speed: null, path_angle_deg: null, tilt_deg: 
    11.25, angular_velocity_deg: 11.25, spin_deg: null, fuel_reserve: null}
limits:
  ticks: 4500
  spin_deg: 45.0
  box:
    x: [-800.0, 800.0]
    z: [-800.0, 800.0]
    ceiling: 300.0
  decision_ticks: 1
envelope: null
ground: null
force: null
sensors: {rate: null, noise: null, bias: null, longest_range: null, 
    accelerometer: null, beams: null}
navigation: null
lidar: null
faults: []
disturbances: {dry_mass: null, thrust: null, steering: null, sensor_noise: null, 
    command_delay: null, fuel_gauge: null}
dispersions: []
models: null
recipes: 3dof-v2
requirements: null
