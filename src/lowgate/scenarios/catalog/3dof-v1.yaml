# A light lander that only has to reach the target. Stoisa (2021), Table A.1.
gravity: 1.62
vehicle:
  side: 1
  dry_mass: 1500
  main_engine: {thrust: 15000}
  side_engines: {thrust: 15000}
start:
  position: {x: [-105, -95], y: [20, 30], z: [-5, 5]}
  velocity: {x: 2, y: -2, z: 0}
target: {radius: 5}
touchdown: contact  # any contact over the target counts, at any speed
limits:
  ticks: 1000
  box: {x: [-200, 200], z: [-200, 200], ceiling: 200}
recipes: 3dof-v1
