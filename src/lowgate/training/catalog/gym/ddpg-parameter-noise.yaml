extends: ddpg-none
off_policy:
  parameter_noise: {sigma: 0.1, target: 0.1, factor: 1.01}
