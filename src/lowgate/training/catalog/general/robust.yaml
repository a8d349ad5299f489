# For a lander that is far from the nominal one, with noisy sensors.
extends: default
strategies:
  disturbances: {dry_mass: 0.12, thrust: 0.06, sensor_noise: 0.05}
