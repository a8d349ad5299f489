# Section 8.3 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
grid:
  decision_period: [2, 10, 20]
seeds: [0, 1]
episodes: 2000
