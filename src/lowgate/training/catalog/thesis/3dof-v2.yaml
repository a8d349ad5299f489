# docs/thesis.md says what each departure from the tables is worth.
extends: thesis-as-printed
# Scaled by the whole flight's spread, the last metres would be too small to see.
observations: {normalize: false}
ppo: {clip_branches: false}
network: {critic: standard, layer_norm: true}
