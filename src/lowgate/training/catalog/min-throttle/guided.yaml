# For a lander from orbit whose least thrust comes to exceed its weight. A slow descent then climbs
# away, and a network that never sees a landing can settle on that. Heavier flights can still hover,
# so they show it one.
extends: ../general/guided.yaml
strategies:
  vary_fuel: {share: 0.5, extra: 0.8}
