# Section 8.5 of the thesis, on a small learner.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
arms:  # at the same buffer size
  16 environments: {ppo: {envs: 16, rollout_steps: 256}}
  128 environments: {}
  512 environments: {ppo: {envs: 512, rollout_steps: 8}}
seeds: [0, 1]
episodes: 2000
