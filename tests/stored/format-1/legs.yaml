extends: 6dof
vehicle:
  legs: {footpads: [[4, -3, 0], [-4, -3, 0], [0, -3, 4], [0, -3, -4]]}
sensors: {rate: 3, noise: {position: 0.1}}
disturbances: {dry_mass: 0.02}
dispersions:
  - {key: sensors.noise.velocity, spread: 0.1}
  - {key: vehicle.fuel, range: [8100, 8200]}
