# Tuned for 'apollo', where it landed 99.88% of 4,096 fresh flights on 281 kg.
law: zem-zev
gains:
  adaptation: 0.904
  tilt: 0.974
  least_lift: 0.224
  lift_weight: 8.69
  slew: 0.397
  pointing: 1.21
  rate_loop: 9.77
  trim: 0.164
  tilt_share: 0.876
  spin_share: 1.2
  arrival_share: 0.507
  foresight: 0.168
  gate_height: 0.357
  gate_sink: 7.6
  braking: 1.57
  hand_over: 1.06
  lead: 1.41
  centring: 0.588
  damping: 0.69
  arrest: 0.983
  sink_gain: 0.628
  final_sink: 1.26
  settled: 0.839
  hold_height: 1.88
