# docs/thesis.md says what each departure from the tables is worth.
extends: thesis-as-printed
# Scaled by the whole flight's spread, the last metres would be too small to see.
observations: {normalize: false, units: {fuel: 1000}}
ppo: {clip_branches: false}
network: {hidden: [64, 64], critic: standard, layer_norm: true}
rewards: {target_hit: -25, ground_crash: -50}  # at a tenth of this, a rescue is worth its price
