# A flat 150 kg lunar lander with no main engine. It hovers on eight pulsed jets, and steers by
# pulsing them unevenly. Four small ones turn it about Y.
gravity: 1.62
vehicle:
  hull: [1.6, 0.7, 1.2]
  dry_mass: 130
  fuel: 20
  rcs:
    shortest_pulse: 0.02
    jets:
      thrust: 70
      specific_impulse: 220
      lift: true
      nozzles:
        - {position: [0.3, -0.35, 0.1]}
        - {position: [0.3, -0.35, -0.1]}
        - {position: [-0.3, -0.35, 0.1]}
        - {position: [-0.3, -0.35, -0.1]}
        - {position: [0.1, -0.35, 0.2]}
        - {position: [-0.1, -0.35, 0.2]}
        - {position: [0.1, -0.35, -0.2]}
        - {position: [-0.1, -0.35, -0.2]}
        - {position: [0.8, 0, 0], direction: [0, 0, 1], scale: 0.1}
        - {position: [0.8, 0, 0], direction: [0, 0, -1], scale: 0.1}
        - {position: [-0.8, 0, 0], direction: [0, 0, 1], scale: 0.1}
        - {position: [-0.8, 0, 0], direction: [0, 0, -1], scale: 0.1}
  legs: {footpads: [[1.1, -0.8, 0.9], [1.1, -0.8, -0.9], [-1.1, -0.8, 0.9], [-1.1, -0.8, -0.9]]}
start:
  position: {x: [-660, -540], y: [280, 340], z: [-40, 40]}
  velocity: {x: [14, 18], y: [-10, -8], z: [-1, 1]}
  attitude_deg: {x: [-5, 5], y: [-10, 10], z: [5, 15]}
  angular_velocity_deg: {x: [-2, 2], y: [-2, 2], z: [-2, 2]}
target: {radius: 8}
touchdown: {speed: 2, path_angle_deg: 30, tilt_deg: 8, spin_deg: 10, fuel_reserve: 1}
limits: {ticks: 7500}
envelope: {tilt_deg: [[10, 15], [150, 40]], spin_deg: 20, glide_slope_deg: 10, heading_deg: 30}
sensors:
  noise: {position: 0.2, position_share: 0.005, velocity: 0.05, attitude_deg: 0.1}
disturbances: {dry_mass: 0.02, thrust: 0.03, command_delay: 0.04}
dispersions:
  - {key: vehicle.rcs.jets.nozzles.0.scale, spread: 0.05}
  - {key: vehicle.rcs.jets.nozzles.4.scale, spread: 0.05}
