# Tuned for '6dof', where it landed 99.39% of 4,096 fresh flights on 5,755 kg.
law: zem-zev
gains:
  adaptation: 2.85
  tilt: 2.48
  least_lift: 0.311
  lift_weight: 3.34
  slew: 1.03
  pointing: 10.7
  rate_loop: 0.611
  trim: 0.13
  spin_share: 1.56
  arrival_share: 2.92
  foresight: 0.584
  gate_height: 0.516
  gate_sink: 3.29
  braking: 3.19
  hand_over: 0.597
  lead: 0.642
  centring: 0.823
  damping: 1.71
  arrest: 0.398
  sink_gain: 1.86
  final_sink: 0.251
  settled: 1.91
  hold_height: 0.15
