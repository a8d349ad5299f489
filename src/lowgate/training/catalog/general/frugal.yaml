# Less fuel, for a lander that is no further from the nominal one than its scenario says.
extends: default
steps: 80e6
strategies: {disturbances: null}
