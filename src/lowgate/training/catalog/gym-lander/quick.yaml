# A pilot that lands, as soon as possible.
extends: default
steps: 100e3
action_repeat: 4
ppo:
  rollout_steps: 32
  minibatch: 256
  learning_rate: [5e-3, 0]
  discount: 0.99
