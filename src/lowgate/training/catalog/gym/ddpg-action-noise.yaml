extends: ddpg-none
off_policy:
  action_noise: {kind: gaussian, sigma: 0.1}
