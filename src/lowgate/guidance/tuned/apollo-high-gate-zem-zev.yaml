# Tuned for 'apollo-high-gate', where it landed 99.58% of 4,096 fresh flights on 876 kg.
law: zem-zev
gains:
  adaptation: 1.4
  tilt: 2
  least_lift: 0.618
  lift_weight: 2.41
  slew: 0.356
  pointing: 0.781
  rate_loop: 3.14
  trim: 0.179
  tilt_share: 1.22
  spin_share: 0.66
  arrival_share: 0.77
  foresight: 1.22
  gate_height: 2.14
  gate_sink: 5.87
  braking: 0.906
  hand_over: 3.39
  lead: 0.247
  centring: 0.386
  damping: 0.596
  arrest: 0.323
  sink_gain: 1.14
  final_sink: 1.03
  settled: 0.43
  hold_height: 0.129
