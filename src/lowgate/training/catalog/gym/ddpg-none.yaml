# The DDPG paper's study. It names no settings; these are the defaults of Stable Baselines 2, whose
# plots its figures match, with the layer norm that parameter noise needs.
steps: 50e3
normalize: false
network: {hidden: [64, 64], activation: relu, layer_norm: true}
off_policy:
  algorithm: ddpg
  envs: 1
  rollout_steps: 100
  updates: 50
  minibatch: 128
  replay_size: 50e3
  learning_rate: 1e-4
  critic_learning_rate: 1e-3
  discount: 0.99
  tau: 0.001
