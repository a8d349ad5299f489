# A soft landing from Apollo's low gate, with unlimited fuel. Stoisa (2021), Table A.5.
gravity: 1.62
vehicle:
  side: 1
  dry_mass: 3000
  main_engine: {thrust: 15000}
  side_engines: {thrust: 15000}
start:
  position: {x: [-770, -630], y: [135, 165], z: [-15, 15]}
  velocity: {x: [16.47, 20.13], y: [-5.5, -4.5], z: [-0.5, 0.5]}
target: {radius: 5}
touchdown: {height: 1, horizontal_speed: 1, vertical_speed: 1}
limits:
  ticks: 4500
  box: {x: [-800, 800], z: [-800, 800], ceiling: 300}
recipes: 3dof-v2
