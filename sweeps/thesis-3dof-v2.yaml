# The thesis recipe at full length.
scenario: 3dof-v2
recipe: thesis
arms:
  thesis: {}
  standard critic: {network.critic: standard}
seeds: [0, 1, 2]
