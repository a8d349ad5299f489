# Section 8.1 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
grid:
  ppo.clip.0: [0.1, 0.2, 0.3]
seeds: [0, 1]
episodes: 2000
