# Tuned for 'apollo-nav', where it landed 99.93% of 4,096 fresh flights on 857 kg.
law: zem-zev
gains:
  adaptation: 1.22
  tilt: 1.22
  least_lift: 0.874
  lift_weight: 3.03
  slew: 0.621
  pointing: 1.12
  rate_loop: 7.18
  trim: 0.202
  tilt_share: 1.11
  spin_share: 3.09
  arrival_share: 0.888
  foresight: 1.26
  gate_height: 1.71
  gate_sink: 4.13
  braking: 1.03
  hand_over: 3.2
  lead: 0.45
  centring: 0.215
  damping: 0.81
  arrest: 0.847
  sink_gain: 0.473
  final_sink: 0.941
  settled: 0.802
  hold_height: 0.249
