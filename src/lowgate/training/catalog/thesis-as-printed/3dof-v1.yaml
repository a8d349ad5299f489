# Stoisa (2021), Tables A.2 to A.4.
steps: 1e6
decision_period: 10
observations: {features: [position, velocity], stack: 20}
network: {hidden: [256, 256], activation: swish, critic: ml-agents}
ppo:
  envs: 32            # 32 × 64 is the buffer of 2048
  rollout_steps: 64
  minibatch: 128
  clip_branches: true
  epochs: 3
  learning_rate: [3e-4, 0]
  clip: [0.2, 0.1]    # ML-Agents' linear schedule moves epsilon and beta too
  entropy_weight: [1.5e-3, 3e-5]  # beta, times the three action branches
  discount: 0.99
  gae_lambda: 0.925
  max_gradient_norm: null
rewards:
  fixed_approach: {advance: 0.1, near: 1, far: 0, fail: -1}
  landing: 1000
strategies:
  stagger: true       # the thesis' one environment fills a buffer with every phase of a flight
