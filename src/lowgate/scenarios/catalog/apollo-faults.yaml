# From low gate, with one fault of the propulsion in three flights of four.
extends: apollo
faults:
  - at: [0, 20]
    one_of:
      - none
      - {part: jet, mode: dies}
      - {part: jet, mode: sticks_open}
      - {part: engine, mode: weakens, to: [0.7, 1]}
