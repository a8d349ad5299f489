# Section 8.2 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
arms:
  256 of 1024: {ppo: {minibatch: 256, envs: 32}}
  1024 of 4096: {}
  4096 of 16384: {ppo: {minibatch: 4096, envs: 512}}
seeds: [0, 1]
episodes: 2000
