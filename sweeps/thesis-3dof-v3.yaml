# The `thesis` recipe, with each of its departures from the tables undone alone.
scenario: 3dof-v3
recipe: thesis
arms:
  clip by branch: {ppo.clip_branches: true}
  ML-Agents' critic: {network.critic: ml-agents}
  normaliser: {observations: {normalize: true, units: null}, network.layer_norm: false}
  cheap crashes: {rewards: {target_hit: -2.5, ground_crash: -5}}
  wide network: {network.hidden: [256, 256]}
seeds: [0]
episodes: 2000
