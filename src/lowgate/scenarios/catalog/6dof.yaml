# One fixed engine, steered by turning the whole lander. Stoisa (2021), Table A.13.
gravity: 1.62
vehicle:
  side: 5
  dry_mass: 7000
  fuel: 8000
  main_engine: {thrust: 55000, fuel_rate: 300}
  rcs: {torque: 2500}
start:
  position: {x: [-770, -630], y: [135, 165], z: [-15, 15]}
  velocity: {x: [16.47, 20.13], y: [-5.5, -4.5], z: [-0.5, 0.5]}
  attitude_deg: {x: [-11.25, 11.25], y: [-11.25, 11.25], z: [33.75, 56.25]}
  angular_velocity_deg: {x: [-11.25, 11.25], y: [-11.25, 11.25], z: [-11.25, 11.25]}
target: {radius: 10}
touchdown:
  height: 1
  horizontal_speed: 1
  vertical_speed: 1
  tilt_deg: 11.25
  angular_velocity_deg: 11.25
limits:
  ticks: 7500
  spin_deg: 45
recipes: 6dof
