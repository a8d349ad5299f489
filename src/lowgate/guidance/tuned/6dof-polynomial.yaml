# Tuned for '6dof', where it landed 99.34% of 4,096 fresh flights on 5,593 kg.
law: polynomial
gains:
  adaptation: 1.62
  tilt: 2.16
  least_lift: 0.133
  lift_weight: 0.689
  slew: 1.95
  pointing: 2.72
  rate_loop: 3.47
  trim: 0.331
  spin_share: 1.46
  arrival_share: 3.19
  foresight: 0.497
  gate_height: 0.359
  gate_sink: 3.76
  braking: 1.73
  jerk: 0.44
  hand_over: 0.974
  lead: 0.508
  centring: 0.399
  damping: 2.73
  arrest: 0.325
  sink_gain: 2.5
  final_sink: 0.563
  settled: 1.2
  hold_height: 0.0829
