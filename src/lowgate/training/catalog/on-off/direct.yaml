# The same for on/off commands.
extends: ../general/direct.yaml
actions: discrete
ppo:
  # Below zero, entropy is a cost: the pilot stops throttling by chance, and so flies as well
  # deterministically as it does in training.
  entropy_weight: [0.01, 0.003, 0, -0.01, -0.02]
strategies: {touchdown_scale: 0.75}
