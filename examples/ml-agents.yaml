# A Unity ML-Agents trainer file, with the thesis' settings for 3dof-v2.
behaviors:
  LunarLander:
    trainer_type: ppo
    hyperparameters:
      batch_size: 128
      buffer_size: 2048
      learning_rate: 3.5e-4
      beta: 5e-4
      epsilon: 0.25
      lambd: 0.95
      num_epoch: 3
      learning_rate_schedule: linear
    network_settings:
      normalize: true
      hidden_units: 256
      num_layers: 2
    max_steps: 2.0e6
    summary_freq: 10000
