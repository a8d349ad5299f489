# Tuned for 'mars', where it landed 99.73% of 4,096 fresh flights on 226 kg.
law: polynomial
gains:
  adaptation: 0.29
  tilt: 2.93
  least_lift: 1.62
  lift_weight: 0.312
  slew: 0.414
  pointing: 2.82
  rate_loop: 0.781
  trim: 0.666
  tilt_share: 2.79
  spin_share: 0.758
  arrival_share: 0.446
  foresight: 0.493
  gate_height: 0.205
  gate_sink: 7.06
  braking: 2.41
  jerk: 0.208
  hand_over: 1.08
  lead: 0.457
  centring: 0.423
  damping: 1.69
  arrest: 0.78
  sink_gain: 2.49
  final_sink: 0.804
  settled: 0.67
  hold_height: 0.097
