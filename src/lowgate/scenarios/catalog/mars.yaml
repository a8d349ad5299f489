# The 6-DOF Mars lander of Gaudet, Linares and Furfaro (2020), as their code has it.
# Four engines steer it by throttling apart, and nothing turns it about its own Y axis.
gravity: 3.7114
vehicle:
  side: 2
  dry_mass: 1500
  fuel: 500
  radii_of_gyration: [1, 1.264911064, 1]  # 2000, 3200 and 2000 kg·m² at 2000 kg
  main_engine:
    thrust: 5000
    specific_impulse: 210
    throttle: [0.2, 1]
    can_stop: false
    steers: true
    mounts:
      - {position: [2, -1, 0]}
      - {position: [-2, -1, 0]}
      - {position: [0, -1, 2]}
      - {position: [0, -1, -2]}
  legs:
    footpads: [[1, -1.1, 1], [1, -1.1, -1], [-1, -1.1, 1], [-1, -1.1, -1]]
start:
  position: {x: [-2000, 0], y: [2300, 2400], z: [-1000, 1000]}
  velocity: {x: [10, 70], y: [-90, -70], z: [-30, 30]}
  attitude_deg: {x: [-22.5, 22.5], y: [-22.5, 22.5], z: [22.5, 56.25]}
  angular_velocity_deg: {x: [-0.572958, 0.572958], z: [-0.572958, 0.572958]}  # 0.01 rad/s
target: {radius: 5}
touchdown: {speed: 2, path_angle_deg: 11.3, tilt_deg: 11.459156, spin_deg: 11.459156}  # 0.2 rad
limits: {ticks: 6000, spin_deg: 1400, decision_ticks: 10}  # the most spin that lowgate allows
envelope: {tilt_deg: 78.75}
force: {noise: 158}
dispersions:
  - {key: vehicle.dry_mass, range: [1400, 1600]}
  - {key: force.x, range: [-100, 100]}
  - {key: force.y, range: [-100, 100]}
  - {key: force.z, range: [-100, 100]}
