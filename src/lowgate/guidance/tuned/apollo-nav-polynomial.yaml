# Tuned for 'apollo-nav', where it landed 99.85% of 4,096 fresh flights on 829 kg.
law: polynomial
gains:
  adaptation: 0.352
  tilt: 1.25
  least_lift: 0.515
  lift_weight: 1.58
  slew: 0.736
  pointing: 0.955
  rate_loop: 1.73
  trim: 0.168
  tilt_share: 1.09
  spin_share: 0.364
  arrival_share: 1.59
  foresight: 1.74
  gate_height: 0.743
  gate_sink: 6.68
  braking: 0.939
  jerk: 0.727
  hand_over: 4.55
  lead: 0.586
  centring: 0.279
  damping: 1.34
  arrest: 0.618
  sink_gain: 2.08
  final_sink: 0.955
  settled: 0.469
  hold_height: 0.142
