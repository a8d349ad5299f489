# A one-tonne robotic lunar lander, on its last kilometre and a half.
gravity: 1.62
vehicle:
  side: 2.2
  dry_mass: 930
  fuel: 62
  inertia: {xx: 900, yy: 1150, zz: 840, xz: 30}
  tanks:
    - {position: [0.45, 0, 0], share: 1.65, radius: 0.4, height: 0.9, capacity: 620}
    - {position: [-0.74, 0, 0], share: 1, radius: 0.4, height: 0.9, capacity: 380}
  main_engine:
    thrust: 3600
    specific_impulse: 315
    throttle: [0.3, 1]
    lag: 0.15
    ignition_delay: 0.2
  rcs:
    shortest_pulse: 0.04
    jets:
      thrust: 56
      specific_impulse: 270
      nozzles:
        - {position: [1.2, 0.4, 0], direction: [0, 1, 0]}
        - {position: [1.2, 0.4, 0], direction: [0, -1, 0]}
        - {position: [-1.2, 0.4, 0], direction: [0, 1, 0]}
        - {position: [-1.2, 0.4, 0], direction: [0, -1, 0]}
        - {position: [0, 0.4, 1.2], direction: [0, 1, 0]}
        - {position: [0, 0.4, 1.2], direction: [0, -1, 0]}
        - {position: [0, 0.4, -1.2], direction: [0, 1, 0]}
        - {position: [0, 0.4, -1.2], direction: [0, -1, 0]}
        - {position: [1.2, 0.4, 0], direction: [0, 0, 1]}
        - {position: [1.2, 0.4, 0], direction: [0, 0, -1]}
        - {position: [-1.2, 0.4, 0], direction: [0, 0, 1]}
        - {position: [-1.2, 0.4, 0], direction: [0, 0, -1]}
  legs: {footpads: [[1.4, -1.7, 1.4], [1.4, -1.7, -1.4], [-1.4, -1.7, 1.4], [-1.4, -1.7, -1.4]]}
start:
  position: {x: [-1600, -1400], y: [720, 880], z: [-80, 80]}
  velocity: {x: [40, 48], y: [-24, -20], z: [-2, 2]}
  attitude_deg: {x: [-4, 4], y: [-10, 10], z: [25, 35]}
  angular_velocity_deg: {x: [-1, 1], y: [-1, 1], z: [-1, 1]}
target: {radius: 15}
touchdown: {horizontal_speed: 1, vertical_speed: 2, tilt_deg: 7, angular_velocity_deg: 3}
limits: {ticks: 8000}
ground: {slope_deg: 0}
sensors:
  rate: 20
  noise: {position: 0.3, position_share: 0.005, velocity: 0.05, attitude_deg: 0.1, angular_velocity_deg: 0.05}
  bias: {position: 0.5, velocity: 0.05}
disturbances: {dry_mass: 0.015, thrust: 0.025, command_delay: 0.06}
dispersions:
  - {key: ground.slope_deg, range: [0, 8]}
  - {key: ground.bearing_deg, range: [0, 360]}
  - {key: vehicle.tanks.0.share, spread: 0.02}
