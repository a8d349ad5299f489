# Tuned for 'apollo-pdi', where it landed 99.93% of 4,096 fresh flights on 7,288 kg.
law: polynomial
gains:
  adaptation: 1.23
  tilt: 1.32
  least_lift: 0.453
  lift_weight: 1.7
  slew: 0.911
  pointing: 1.28
  rate_loop: 3.5
  trim: 0.147
  tilt_share: 1.04
  spin_share: 0.654
  arrival_share: 1.07
  foresight: 1.39
  gate_height: 2.02
  gate_sink: 5.21
  braking: 1.05
  jerk: 0.31
  hand_over: 1.57
  lead: 0.375
  centring: 0.538
  damping: 0.863
  arrest: 0.527
  sink_gain: 2.27
  final_sink: 1.16
  settled: 0.531
  hold_height: 0.46
