# A 40 kg test hopper on Earth, past the top of its hop. It steers by gimbal, with jets for yaw alone.
gravity: 9.81
vehicle:
  side: 0.6
  dry_mass: 31
  fuel: 5.9
  inertia: {xx: 4.5, yy: 1.6, zz: 4.5}
  tanks: [{position: [0, 0.15, 0], radius: 0.12, height: 0.25}]
  main_engine:
    thrust: 750
    specific_impulse: 190
    throttle: [0.25, 1]
    can_stop: false
    lag: 0.06
    misalignment_deg: 0
    gimbal: {limit_deg: 7, rate_deg: 60}
    mounts: [{position: [0, -0.45, 0]}]
  rcs:
    jets:
      thrust: 2
      nozzles:
        - {position: [0.3, 0, 0], direction: [0, 0, 1]}
        - {position: [0.3, 0, 0], direction: [0, 0, -1]}
        - {position: [-0.3, 0, 0], direction: [0, 0, 1]}
        - {position: [-0.3, 0, 0], direction: [0, 0, -1]}
  legs: {footpads: [[0.6, -0.7, 0], [-0.3, -0.7, 0.52], [-0.3, -0.7, -0.52]]}
start:
  position: {x: [-560, -500], y: [230, 270], z: [-40, 40]}
  velocity: {x: [12, 18], y: [-4, 0], z: [-2, 2]}
  attitude_deg: {x: [-8, 8], y: [-30, 30], z: [-8, 8]}
  angular_velocity_deg: {x: [-5, 5], y: [-5, 5], z: [-5, 5]}
target: {radius: 5}
touchdown: {horizontal_speed: 1, vertical_speed: 2, tilt_deg: 8, angular_velocity_deg: 15}
limits: {ticks: 4000, spin_deg: 90}
sensors:
  noise: {position: 0.05, velocity: 0.03, attitude_deg: 0.2, angular_velocity_deg: 0.2}
disturbances: {dry_mass: 0.02, thrust: 0.03, command_delay: 0.02}
dispersions:
  - {key: vehicle.main_engine.misalignment_deg, range: [0, 0.3]}
  - {key: vehicle.main_engine.misalignment_bearing_deg, range: [0, 360]}
