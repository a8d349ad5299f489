normalize: true
network:
  hidden: [8]
  activation: relu
  layer_norm: true
  critic: standard
steps: 51200
ppo: null
off_policy:
  algorithm: sac
  envs: 8
  rollout_steps: 32
  updates: 4
  minibatch: 32
  replay_size: 512
  random_steps: 256
  return_steps: 3
  optimizer: adam
  learning_rate: [0.001, 0.0]
  critic_learning_rate: [0.002, 0.0002]
  discount: 0.99
  tau: 0.01
  reward_scale: 1.0
  saturation_weight: 0.0
  action_noise: null
  parameter_noise: null
  actor_delay: 2
  target_noise: 0.2
  target_noise_clip: 0.5
  temperature: 0.1
stages: []
action_repeat: 1
envpool: true
