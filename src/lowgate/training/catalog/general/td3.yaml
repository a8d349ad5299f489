extends: ddpg
off_policy: {algorithm: td3}
