# Stoisa (2021), Tables A.6 to A.8.
steps: 2e6
decision_period: 15
observations: {features: [position, velocity]}
network: {hidden: [256, 256], activation: swish, critic: ml-agents}
ppo:
  envs: 32            # 32 × 64 is the buffer of 2048
  rollout_steps: 64
  minibatch: 128
  clip_branches: true
  epochs: 3
  learning_rate: [3.5e-4, 0]
  clip: [0.25, 0.1]    # ML-Agents' linear schedule moves epsilon and beta too
  entropy_weight: [1.5e-3, 3e-5]  # beta, times the three action branches
  discount: 0.99
  gae_lambda: 0.95
  max_gradient_norm: null
rewards:
  minimal_approach: {near: 0, far: -0.5, fail: -1}
  touchdown_score: {flat: 500, distance: 900, velocity: 200}
  target_hit: -250
  ground_crash: -500
  out_of_bounds: -500
strategies:
  stagger: true       # the thesis' one environment fills a buffer with every phase of a flight
