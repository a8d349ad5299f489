# With no attitude to allow for, there is less to learn.
extends: ../general/guided.yaml
steps: 12e6
strategies:
  vary_fuel: {share: 0.4, extra: 0.2}  # with much more, 3dof-v3 is too heavy for any descent
