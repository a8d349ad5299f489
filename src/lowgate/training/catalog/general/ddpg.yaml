# The same learner, correcting the reference law.
extends: ../3dof/ddpg.yaml
steps: 1e6
actions: acceleration
