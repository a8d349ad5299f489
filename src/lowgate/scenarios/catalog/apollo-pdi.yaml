# The whole powered descent of Apollo 11, from orbit around a round Moon.
extends: apollo
gravity: 1.62422  # μ = 4.9028e12 m³/s²
body: {radius: 1737400}
vehicle:
  dry_mass: 6903
  fuel: 8248
  tanks:
    - {position: [1.37, -0.9, 0], share: 1.6, radius: 0.65, height: 1.45}
    - {position: [-1.37, -0.9, 0], share: 1.6, radius: 0.65, height: 1.45}
    - {position: [0, -0.9, 1.37], share: 1, radius: 0.65, height: 1.45}
    - {position: [0, -0.9, -1.37], share: 1, radius: 0.65, height: 1.45}
  main_engine: {full_throttle: true}
start:
  position: {x: [-484000, -480000], y: [14579, 15179], z: [-1000, 1000]}
  velocity: {x: [1693.2, 1696.2], y: [-1.5, 1.5], z: [-1.5, 1.5]}
  attitude_deg: {z: [85, 95]}
limits: {ticks: 50000}
envelope:
  tilt_deg: [[15, 12], [150, 30], [1000, 60], [5000, 100]]
  glide_slope_range: 10000
sensors: {longest_range: 10000}
