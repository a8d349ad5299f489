# A heavy lander that burns fuel, and can barely hover at first. Stoisa (2021), Table A.9.
gravity: 1.62
vehicle:
  side: 2
  dry_mass: 7000
  fuel: 8000
  main_engine: {thrust: 25000, fuel_rate: 100}
  side_engines: {thrust: 12500, fuel_rate: 50}
start:
  position: {x: [-770, -630], y: [135, 165], z: [-15, 15]}
  velocity: {x: [16.47, 20.13], y: [-5.5, -4.5], z: [-0.5, 0.5]}
target: {radius: 5}
touchdown: {height: 1, horizontal_speed: 1, vertical_speed: 1}
limits:
  ticks: 5000
  box: {x: [-800, 800], z: [-800, 800], ceiling: 300}
recipes: 3dof-v3
