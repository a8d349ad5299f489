# docs/thesis.md says what each departure from the tables is worth.
extends: thesis-as-printed
ppo: {clip_branches: false}
network: {critic: standard}  # ML-Agents 0.27's cannot tell 5 m from 100 m
