gravity: 1.62
vehicle:
  side: 5.0
  dry_mass: 7000.0
  fuel: 8000.0
  main_engine:
    thrust: 55000.0
    fuel_rate: 300.0
    specific_impulse: null
    throttle: null
    can_stop: true
    lag: null
    ignition_delay: null
    misalignment_deg: null
    misalignment_bearing_deg: 0.0
    gimbal: null
    mounts: []
  side_engines: null
  rcs: {torque: 2500.0, jets: null, shortest_pulse: null}
  centre_of_mass: null
  inertia: null
  tanks: []
  legs:
    footpads:
    - {x: 4.0, y: -3.0, z: 0.0}
    - {x: -4.0, y: -3.0, z: 0.0}
    - {x: 0.0, y: -3.0, z: 4.0}
    - {x: 0.0, y: -3.0, z: -4.0}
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
    x: [-11.25, 11.25]
    y: [-11.25, 11.25]
    z: [33.75, 56.25]
  angular_velocity_deg:
    x: [-11.25, 11.25]
    y: [-11.25, 11.25]
    z: [-11.25, 11.25]
target: {radius: 10.0}
touchdown: {height: 1.0, horizontal_speed: 1.0, vertical_speed: 1.0, 
    sliding_vertical_speed: null, tilt_deg: 11.25, angular_velocity_deg: 11.25}
limits: {ticks: 7500, spin_deg: 45.0, box: null}
ground: null
sensors:
  rate: 3.0
  noise: {position: 0.1, position_share: 0.0, velocity: 0.0, attitude_deg: 0.0, 
      angular_velocity_deg: 0.0}
  bias: null
disturbances: {dry_mass: 0.02, thrust: null, steering: null, sensor_noise: null, 
    command_delay: null}
dispersions:
- {key: sensors.noise.velocity, spread: 0.1, range: null}
- key: vehicle.fuel
  spread: null
  range: [8100.0, 8200.0]
