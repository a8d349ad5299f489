# The Mars lander, of whose four engines one weakens early in the descent.
extends: mars
faults:
  - {part: engine, mode: weakens, to: [0.6, 1], at: [0, 20]}
