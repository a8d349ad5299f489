# What DUT, FSO and RIP each add. The fuel overdraft is part of DUT here, as in chapter 7.
scenario: 3dof-v3
recipe: recipes/small-3dof-v3.yaml
arms:
  none: {strategies: {dut: null, fuel_overdraft: false}}
  DUT: {}
  DUT + FSO: {strategies: {fso: {period: 2}}}
  DUT + RIP: {strategies: {rip: {start: 0.1, until: 0.5}}}
  DUT + FSO + RIP: {strategies: {fso: {period: 2}, rip: {start: 0.1, until: 0.5}}}
seeds: [0, 1, 2, 3, 4]
episodes: 2000
