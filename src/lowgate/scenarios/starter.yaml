# A lander to start from. Units are SI, except in keys that end in _deg, and Y is up.
# `lowgate check FILE` tells whether it can land, and `lowgate train FILE` trains its pilot.
# To change only a few keys of another scenario, write `extends: apollo` and then those keys.

gravity: 1.62  # m/s²

vehicle:
  # Positions are [x, y, z] in m along the body's axes, from the centre of the hull.
  side: 1.8      # of the cube that stands for the hull; for a box, write `hull: [1.8, 3, 1.8]`
  dry_mass: 450
  fuel: 60       # all propellants together
  centre_of_mass: [0, 0.1, 0]                  # when dry; optional
  inertia: {xx: 260, yy: 280, zz: 250, xy: 0}  # when dry, in kg·m²; by default a uniform cube's
  tanks:         # optional; they drain in proportion, which moves the centre of mass
    - {position: [0, 0.3, 0], share: 1.65, radius: 0.3, height: 0.5}  # oxidiser
    - {position: [0, -0.3, 0], share: 1, radius: 0.3, height: 0.5}    # fuel
  main_engine:
    thrust: 2000           # N, of each mount
    specific_impulse: 300  # s; or give fuel_rate in kg/s
    throttle: [0.2, 1]     # without it, the engine is on or off
    can_stop: true
    lag: 0.1               # s
    ignition_delay: 0.05   # s
    misalignment_deg: 0
    # gimbal: {limit_deg: 5, rate_deg: 20}
    # steers: true         # each mount has its own throttle. With either, `rcs` is optional
    mounts:                # one for each engine; direction is that of its push, [0, 1, 0] by default
      - {position: [0, -0.9, 0]}  # add `fails_at: 20` to lose it after 20 s
  rcs:
    # For ideal couples, write `torque: 60` (N·m) in place of the jets.
    shortest_pulse: 0.02   # s
    jets:
      thrust: 30           # N, each
      specific_impulse: 220
      nozzles:             # lowgate works out which ones to fire for each turn
        - {position: [0.9, 0, 0], direction: [0, 1, 0]}
        - {position: [0.9, 0, 0], direction: [0, -1, 0]}
        - {position: [-0.9, 0, 0], direction: [0, 1, 0]}
        - {position: [-0.9, 0, 0], direction: [0, -1, 0]}
        - {position: [0, 0, 0.9], direction: [0, 1, 0]}
        - {position: [0, 0, 0.9], direction: [0, -1, 0]}
        - {position: [0, 0, -0.9], direction: [0, 1, 0]}
        - {position: [0, 0, -0.9], direction: [0, -1, 0]}
        - {position: [0.9, 0, 0], direction: [0, 0, 1]}
        - {position: [0.9, 0, 0], direction: [0, 0, -1]}
        - {position: [-0.9, 0, 0], direction: [0, 0, 1]}
        - {position: [-0.9, 0, 0], direction: [0, 0, -1]}
  legs:          # without them, the engines cut just above the ground
    footpads: [[1.4, -1.5, 0], [-1.4, -1.5, 0], [0, -1.5, 1.4], [0, -1.5, -1.4]]

start:           # each value is one number, or a range [low, high] to draw from
  position: {x: [-660, -540], y: [180, 220], z: [-30, 30]}  # the target is the origin
  velocity: {x: [18, 22], y: [-8, -6], z: [-1, 1]}
  attitude_deg: {x: [-5, 5], y: [-10, 10], z: [10, 20]}     # a positive z leans back
  angular_velocity_deg: {x: [-2, 2], y: [-2, 2], z: [-2, 2]}

target: {radius: 8}
touchdown:       # the gear's limits
  horizontal_speed: 1
  vertical_speed: 2.5
  tilt_deg: 8
  spin_deg: 5    # °/s in all; there are also `speed` and `path_angle_deg`
  fuel_reserve: 6
limits: {ticks: 7500, spin_deg: 45}  # a tick is 0.02 s
envelope:        # optional, as is each key; a flight that leaves it has failed
  tilt_deg: [[10, 15], [150, 35]]  # [height, limit], linear between; or one number
  spin_deg: 15                     # °/s
  glide_slope_deg: 8               # of a cone that rises from the target's rim
  heading_deg: 30

# What follows is optional, and the pilot is never told of it.
ground: {slope_deg: 0, bearing_deg: 0}
sensors:
  rate: 25       # Hz
  noise: {position: 0.2, position_share: 0.005, velocity: 0.05, attitude_deg: 0.1}  # 1σ
  bias: {position: 0.2, velocity: 0.03}
disturbances:
  dry_mass: 0.02       # ±2%, drawn for each flight
  thrust: 0.03
  command_delay: 0.04  # s
dispersions:     # any other number of the vehicle, ground or sensors, or gravity
  - {key: ground.slope_deg, range: [0, 4]}
  - {key: ground.bearing_deg, range: [0, 360]}
  - {key: vehicle.centre_of_mass.x, range: [-0.005, 0.005]}
  - {key: vehicle.main_engine.lag, spread: 0.2}  # ±20%
