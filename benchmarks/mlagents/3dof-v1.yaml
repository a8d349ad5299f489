# Tables A.2 and A.3 of the thesis, as a trainer file. examples/ml-agents.yaml is that of 3dof-v2.
behaviors:
  LunarLander:
    trainer_type: ppo
    hyperparameters:
      batch_size: 128
      buffer_size: 2048
      learning_rate: 3e-4
      beta: 5e-4
      epsilon: 0.2
      lambd: 0.925
      num_epoch: 3
      learning_rate_schedule: linear
    network_settings:
      normalize: true
      hidden_units: 256
      num_layers: 2
    max_steps: 1.0e6
