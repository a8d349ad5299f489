# Section 8.3 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
grid:
  observations.stack: [1, 4, 12]
seeds: [0, 1]
episodes: 2000
