# For Gymnasium's lunar lander.
steps: 1.2e6
# At 50 Hz, one step hardly changes the flight. Held actions explore further for the same steps.
action_repeat: 3
network: {hidden: [64, 64]}
ppo:
  envs: 64
  rollout_steps: 64
  minibatch: 512
  epochs: 4
  optimizer: muon
  learning_rate: [3e-3, 0]
  discount: 0.995
  gae_lambda: 0.95
