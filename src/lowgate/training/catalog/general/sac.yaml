extends: ddpg
off_policy: {algorithm: sac, action_noise: null, saturation_weight: 0}
