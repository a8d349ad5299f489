# Section 8.1 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
grid:
  ppo.learning_rate.0: [2e-4, 2e-3, 8e-3]
seeds: [0, 1]
episodes: 2000
