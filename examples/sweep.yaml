scenario: 3dof-v3
recipe: quick
set: {steps: 2e6}
arms:
  plain: {}
  with RIP: {strategies.rip: {start: 0.1}}
grid:
  ppo.gae_lambda: [0.9, 0.95]
  vehicle.dry_mass: [6500, 7000]
seeds: [0, 1, 2]
episodes: 2000
