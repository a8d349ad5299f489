# Stoisa (2021), Tables A.10 to A.12.
steps: 10e6
decision_period: 10
observations: {features: [position, velocity, fuel]}
network: {hidden: [256, 256], activation: swish, critic: ml-agents}
ppo:
  envs: 32            # 32 × 64 is the buffer of 2048
  rollout_steps: 64
  minibatch: 128
  clip_branches: true
  epochs: 3
  learning_rate: [3.5e-4, 0]
  clip: [0.2, 0.1]    # ML-Agents' linear schedule moves epsilon and beta too
  entropy_weight: [3e-3, 3e-5]  # beta, times the three action branches
  discount: 0.99
  gae_lambda: 0.95
  max_gradient_norm: null
rewards:
  adaptive_approach: {deadline: 4000, near: 0, far: -0.01, fail: -0.1}
  touchdown_score: {distance: 90, velocity: 20, fuel: 150, fuel_range: 2000}
  target_hit: -2.5
  ground_crash: -5
  out_of_bounds: -10
strategies:
  stagger: true       # the thesis' one environment fills a buffer with every phase of a flight
  fuel_overdraft: true
  dut:
    target_hit: {height: 5}
    ground_crash: {height: 5}
    out_of_bounds: {margin: 50}
