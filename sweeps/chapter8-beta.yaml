# Section 8.1 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
grid:
  ppo.entropy_weight.0: [0.001, 0.01, 0.1]
seeds: [0, 1]
episodes: 2000
