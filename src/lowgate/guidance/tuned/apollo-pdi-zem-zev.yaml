# Tuned for 'apollo-pdi', where it landed 100.00% of 4,096 fresh flights on 7,318 kg.
law: zem-zev
gains:
  adaptation: 0.905
  tilt: 1.4
  least_lift: 0.489
  lift_weight: 2.08
  slew: 0.973
  pointing: 0.937
  rate_loop: 1.23
  trim: 0.145
  tilt_share: 1.48
  spin_share: 0.571
  arrival_share: 1.03
  foresight: 2.02
  gate_height: 1.59
  gate_sink: 5.23
  braking: 0.766
  hand_over: 2.33
  lead: 0.127
  centring: 0.356
  damping: 0.542
  arrest: 0.648
  sink_gain: 1.36
  final_sink: 0.836
  settled: 0.732
  hold_height: 0.296
