# Section 8.4 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
grid:
  network.hidden: [[64], [64, 64], [96, 96, 96]]
seeds: [0, 1]
episodes: 2000
