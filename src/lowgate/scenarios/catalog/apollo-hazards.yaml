# From low gate onto unseen craters and rocks, by one lidar map. It must come to rest on its gear.
extends: apollo
vehicle:
  main_engine:
    bell: {radius: 0.7, length: 1.5}  # its exit is 0.5 m over the footpads
  legs:
    gear:
      crush: [[0.25, 20000], [0.81, 42300]]
      pad_radius: 0.455
      friction: 0.7
      resting_tilt_deg: 12
target: {radius: 50}
ground: {craters: true, rocks: true}
lidar: {height: 120, size: 100, cell: 0.25, noise: 0.05, reach: 40, accuracy: 5}
dispersions:
  - {key: vehicle.legs.gear.friction, range: [0.4, 1]}
