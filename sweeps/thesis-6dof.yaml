# The `thesis` recipe, with each of its departures from the tables undone alone.
scenario: 6dof
recipe: thesis
arms:
  clip by branch: {ppo.clip_branches: true}
  ML-Agents' critic: {network.critic: ml-agents}
  normaliser: {observations: {normalize: true, units: null}, network.layer_norm: false}
  short decisions: {decision_period: 3}
  full periodic rewards:
    rewards: {adaptive_approach.weight: 1, fly_over.weight: 0.5}
    stages.1.rewards.adaptive_approach.weight: 1
    stages.2.rewards.adaptive_approach.weight: 1
  rotation limit:
    strategies.rotation_limit.limit_deg: 45
    stages.1.strategies.rotation_limit.limit_deg: 45
    stages.2.strategies.rotation_limit.limit_deg: 45
  small steps:
    ppo: {minibatch: 128, learning_rate: [3.5e-4, 0]}
    stages.2.ppo.learning_rate: [2.5e-4, 0]
  # In about the same time. At the tables' length it would take hours.
  wide network: {network.hidden: [512, 512, 512], steps: 1e6}
seeds: [0]
episodes: 2000
