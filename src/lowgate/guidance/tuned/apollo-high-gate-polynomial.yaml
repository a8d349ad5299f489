# Tuned for 'apollo-high-gate', where it landed 99.80% of 4,096 fresh flights on 866 kg.
law: polynomial
gains:
  adaptation: 0.689
  tilt: 5.3
  least_lift: 0.719
  lift_weight: 4.84
  slew: 0.896
  pointing: 1.1
  rate_loop: 8.88
  trim: 0.394
  tilt_share: 1.76
  spin_share: 0.638
  arrival_share: 0.479
  foresight: 1.48
  gate_height: 0.316
  gate_sink: 4.27
  braking: 0.745
  jerk: 0.708
  hand_over: 1.59
  lead: 0.464
  centring: 0.228
  damping: 0.537
  arrest: 0.238
  sink_gain: 0.974
  final_sink: 0.831
  settled: 0.94
  hold_height: 0.437
