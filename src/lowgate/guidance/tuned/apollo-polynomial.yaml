# Tuned for 'apollo', where it landed 99.80% of 4,096 fresh flights on 278 kg.
law: polynomial
gains:
  adaptation: 0.745
  tilt: 0.449
  least_lift: 0.37
  lift_weight: 3.34
  slew: 0.498
  pointing: 1.07
  rate_loop: 1.63
  trim: 0.113
  tilt_share: 0.912
  spin_share: 0.486
  arrival_share: 0.643
  foresight: 0.672
  gate_height: 0.492
  gate_sink: 2.06
  braking: 0.512
  jerk: 0.209
  hand_over: 5.29
  lead: 0.162
  centring: 0.188
  damping: 1.24
  arrest: 0.327
  sink_gain: 2.25
  final_sink: 1.07
  settled: 0.585
  hold_height: 0.2
