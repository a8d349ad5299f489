# A first pilot: a short training with smaller, more frequent updates.
extends: direct
steps: 14e6
decision_period: 15
ppo:
  bfloat16: true
  envs: 512
  minibatch: 2048
  learning_rate: [4e-3, 0]
  entropy_weight: [0.01, 0, -0.01]
rewards:
  target_hit: null
  ground_crash: null
  spin_exceeded: null
strategies:
  touchdown_scale: 1
