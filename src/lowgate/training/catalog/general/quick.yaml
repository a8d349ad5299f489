# A first pilot: too short to learn all the thrift that there is.
extends: default
steps: 1.5e6
ppo: {rollout_steps: 48, minibatch: 1024}
