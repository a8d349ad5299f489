# The `thesis` recipe, with each of its departures from the tables undone alone.
scenario: 3dof-v1
recipe: thesis
arms:
  clip by branch: {ppo.clip_branches: true}
  ML-Agents' critic: {network.critic: ml-agents}
seeds: [0, 1]
episodes: 2000
