# What DUT, FSO and RIP each add. Only the first stage uses them; all stages keep the overdraft.
scenario: 6dof
recipe: recipes/small-6dof.yaml
set:
  stages.0.share: 20
  stages.2.share: 10
  stages.2.ppo: {learning_rate: [3.5e-3, 0], entropy_weight: [1e-4, 1e-5]}
arms:
  none: {strategies: {dut: null, fso: null, rip: null}}
  DUT: {strategies: {fso: null, rip: null}}
  DUT + FSO: {strategies: {rip: null}}
  DUT + RIP: {strategies: {fso: null}}
  DUT + FSO + RIP: {}
seeds: [0, 1, 2, 3, 4]
episodes: 2000
