# Tuned for 'apollo-hazards', where it landed 99.44% of 4,096 fresh flights on 292 kg.
law: zem-zev
gains:
  adaptation: 0.321
  tilt: 1.28
  least_lift: 0.576
  lift_weight: 6.61
  slew: 2.22
  pointing: 1.23
  rate_loop: 12.1
  trim: 0.371
  tilt_share: 0.887
  spin_share: 5.18
  arrival_share: 0.983
  foresight: 0.146
  gate_height: 0.552
  gate_sink: 4.15
  braking: 1.42
  hand_over: 1.09
  lead: 1.05
  centring: 0.712
  damping: 0.549
  arrest: 0.298
  sink_gain: 3.42
  final_sink: 1.13
  settled: 0.509
  hold_height: 2.19
