# Tuned for '3dof-v3', where it landed 100.00% of 4,096 fresh flights on 4,875 kg.
law: polynomial
gains:
  adaptation: 0.224
  gate_height: 0.961
  gate_sink: 0.348
  braking: 1.86
  jerk: 0.0284
  hand_over: 10.7
  lead: 0.0429
  centring: 0.0852
  damping: 5.2
  arrest: 1.24
  sink_gain: 9.79
  final_sink: 0.95
  settled: 1.54
  hold_height: 0.11
