# For a lander whose engines or jets may fail. The autopilot observes what a fault does, and the
# network remembers it.
extends: guided
steps: 40e6
network: {memory: 16}
autopilot: {thrust_observer: 0.5, force_observer: 0.3, trim: 0.5}
rewards: {landing: [10, 30, 100]}  # or the fuel that a margin costs outweighs the rare, worst faults
strategies: {worse_faults: 0.15}  # a pilot learns where the ranges end, and keeps no margin there
