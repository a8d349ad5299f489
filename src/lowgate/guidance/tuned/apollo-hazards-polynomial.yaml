# Tuned for 'apollo-hazards', where it landed 99.12% of 4,096 fresh flights on 275 kg.
law: polynomial
gains:
  adaptation: 1.79
  tilt: 3.2
  least_lift: 0.693
  lift_weight: 1.56
  slew: 3.49
  pointing: 1.04
  rate_loop: 6.64
  trim: 0.126
  tilt_share: 1.71
  spin_share: 1.51
  arrival_share: 0.274
  foresight: 0.165
  gate_height: 0.662
  gate_sink: 1.64
  braking: 0.532
  jerk: 0.209
  hand_over: 3.35
  lead: 0.164
  centring: 0.27
  damping: 0.654
  arrest: 0.645
  sink_gain: 4.47
  final_sink: 0.988
  settled: 1.31
  hold_height: 0.129
