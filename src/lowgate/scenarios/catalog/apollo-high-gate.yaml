# The same lander from high gate, where the approach phase begins.
extends: apollo
vehicle: {fuel: 1450}
start:
  position: {x: [-9130, -7470], y: [2061, 2519], z: [-300, 300]}
  velocity: {x: [133.2, 162.8], y: [-48.4, -39.6], z: [-5, 5]}
  attitude_deg: {z: [45, 55]}
limits: {ticks: 15000}
