# The DDPG paper's comparison of four ways to explore: its Figures 3 to 5.
scenario: gym:LunarLanderContinuous-v3
recipe: [ddpg-none, ddpg-action-noise, ddpg-parameter-noise, ddpg-both]
seeds: [0, 1, 2, 3, 4]
episodes: 200
