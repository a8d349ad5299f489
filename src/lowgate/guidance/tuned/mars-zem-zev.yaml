# Tuned for 'mars', where it landed 99.73% of 4,096 fresh flights on 225 kg.
law: zem-zev
gains:
  adaptation: 0.41
  tilt: 4
  least_lift: 1.13
  lift_weight: 1.42
  slew: 0.76
  pointing: 2.61
  rate_loop: 0.914
  trim: 0.288
  tilt_share: 1.56
  spin_share: 0.584
  arrival_share: 0.382
  foresight: 0.176
  gate_height: 0.474
  gate_sink: 3.15
  braking: 2.97
  hand_over: 1.2
  lead: 0.268
  centring: 0.462
  damping: 1.53
  arrest: 0.721
  sink_gain: 3.14
  final_sink: 0.82
  settled: 0.676
  hold_height: 0.0806
