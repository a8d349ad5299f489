scenario: 6dof
recipe: [quick, recipe.yaml]
set: {"steps": 512, "ppo.envs": 16, "ppo.rollout_steps": 16, "ppo.minibatch": 64, "ppo.optimizer": "adam", "network.hidden": [8]}
episodes: 10
