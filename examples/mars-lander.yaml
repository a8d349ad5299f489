# A Mars lander with four canted engines, just off its parachute. The air is not modelled.
gravity: 3.71
vehicle:
  side: 2.6
  dry_mass: 1500
  fuel: 270
  inertia: {xx: 2100, yy: 2900, zz: 2300}
  tanks:
    - {position: [0.7, -0.2, 0], radius: 0.4, height: 0.5}
    - {position: [-0.7, -0.2, 0], radius: 0.4, height: 0.5}
  main_engine:
    thrust: 4200
    specific_impulse: 225
    throttle: [0.2, 1]
    can_stop: false
    lag: 0.08
    mounts:
      - {position: [1, -1, 1], direction: [-0.18, 1, -0.18]}
      - {position: [1, -1, -1], direction: [-0.18, 1, 0.18]}
      - {position: [-1, -1, 1], direction: [0.18, 1, -0.18]}
      - {position: [-1, -1, -1], direction: [0.18, 1, 0.18]}
  rcs:
    jets:
      thrust: 290
      specific_impulse: 215
      nozzles:
        - {position: [1.5, 0.4, 0], direction: [0, 1, 0]}
        - {position: [1.5, 0.4, 0], direction: [0, -1, 0]}
        - {position: [-1.5, 0.4, 0], direction: [0, 1, 0]}
        - {position: [-1.5, 0.4, 0], direction: [0, -1, 0]}
        - {position: [0, 0.4, 1.5], direction: [0, 1, 0]}
        - {position: [0, 0.4, 1.5], direction: [0, -1, 0]}
        - {position: [0, 0.4, -1.5], direction: [0, 1, 0]}
        - {position: [0, 0.4, -1.5], direction: [0, -1, 0]}
        - {position: [1.5, 0.4, 0], direction: [0, 0, 1]}
        - {position: [1.5, 0.4, 0], direction: [0, 0, -1]}
        - {position: [-1.5, 0.4, 0], direction: [0, 0, 1]}
        - {position: [-1.5, 0.4, 0], direction: [0, 0, -1]}
  legs: {footpads: [[2.2, -1.9, 0], [-2.2, -1.9, 0], [0, -1.9, 2.2], [0, -1.9, -2.2]]}
start:
  position: {x: [-800, -600], y: [1400, 1600], z: [-150, 150]}
  velocity: {x: [10, 30], y: [-80, -70], z: [-8, 8]}
  attitude_deg: {x: [-10, 10], y: [-180, 180], z: [-10, 10]}
  angular_velocity_deg: {x: [-5, 5], y: [-5, 5], z: [-5, 5]}
target: {radius: 12}
touchdown: {horizontal_speed: 1.2, vertical_speed: 2.5, tilt_deg: 8, angular_velocity_deg: 6}
limits: {ticks: 6000, spin_deg: 60}
ground: {slope_deg: 0}
sensors:
  rate: 25
  noise: {position: 0.3, position_share: 0.004, velocity: 0.08, attitude_deg: 0.1}
disturbances: {dry_mass: 0.02, thrust: 0.03, command_delay: 0.04}
dispersions:
  - {key: vehicle.main_engine.mounts.0.scale, spread: 0.02}
  - {key: vehicle.main_engine.mounts.1.scale, spread: 0.02}
  - {key: vehicle.main_engine.mounts.2.scale, spread: 0.02}
  - {key: vehicle.main_engine.mounts.3.scale, spread: 0.02}
  - {key: ground.slope_deg, range: [0, 5]}
  - {key: ground.bearing_deg, range: [0, 360]}
