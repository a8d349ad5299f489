# For a task as small as Pendulum-v1, which needs a fourteenth of the steps of `sac`.
extends: sac
steps: 14e3
off_policy:
  random_steps: 1000
  learning_rate: [4e-3, 0]
  critic_learning_rate: [8e-3, 1e-3]
  tau: 0.05
