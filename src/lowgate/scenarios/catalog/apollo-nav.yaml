# From high gate, with no sensor of position or velocity: a filter navigates by three beams.
extends: apollo-high-gate
target: {radius: 50}
sensors:
  noise: &errors {position: 0, position_share: 0, velocity: 0, attitude_deg: 0.05}
  bias: *errors
  accelerometer: {bias: 0.001, noise: 0.01}
  beams:
    count: 3
    angle_deg: 22.5
    range_noise: 0.1
    range_share: 0.003
    rate_noise: 0.03
    reach: 5000
    least_height: 10
navigation:
  initial_error: {position: [3, 100, 3], velocity: 0.5}
faults:
  - {part: beams, mode: drops_out, at: [0, 100], lasts: [0, 10]}
  - {part: beams, mode: goes_wild, share: 0.005, size: 500}
