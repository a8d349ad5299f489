# The DDPG paper's longer training with parameter noise: its Figure 6.
scenario: gym:LunarLanderContinuous-v3
recipe: ddpg-parameter-noise
set: {steps: 500e3}
seeds: [0, 1, 2, 3, 4]
episodes: 200
