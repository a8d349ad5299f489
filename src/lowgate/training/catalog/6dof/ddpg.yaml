extends: ../3dof/ddpg.yaml
decision_period: null
