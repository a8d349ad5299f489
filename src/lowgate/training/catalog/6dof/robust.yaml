# For a lander that is not quite the nominal one, with noisy sensors. Fuel saved is margin gained,
# so it follows the frugal recipe.
extends: frugal
steps: 60e6
stages:
  - share: 5
    ppo: {envs: 512, minibatch: 2048, learning_rate: [4e-3, 2e-3], entropy_weight: 0.01}
    rewards: {converging: [5, 2], progress: 2, fuel: [4, 8], miss: 0.5, landing: 5}
    strategies: {edge_starts: 0.5}
  - share: 55
    ppo:
      envs: 256
      rollout_steps: 128
      learning_rate: [2e-3, 1e-3, 4e-4, 0]
      entropy_weight: [0.005, 0, -0.005, -0.01]
      discount: 0.998
      gae_lambda: 0.98
    rewards: {progress: 1, fuel: 15, miss: 1, landing: [5, 15, 20], skimming: 0.3}
    strategies:
      target_scale: 0.85
      touchdown_scale: 0.9
      edge_starts: 0.3
      hard_starts: {share: 0.15, jitter: 0.25}
      # A little wider than the ±10% and ±5% that the pilot is meant for.
      disturbances: {dry_mass: 0.12, thrust: 0.06, steering: 0.05, sensor_noise: 0.05}
