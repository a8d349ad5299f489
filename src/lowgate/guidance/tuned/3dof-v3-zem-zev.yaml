# Tuned for '3dof-v3', where it landed 100.00% of 4,096 fresh flights on 4,860 kg.
law: zem-zev
gains:
  adaptation: 0.885
  gate_height: 0.361
  gate_sink: 0.311
  braking: 2.73
  hand_over: 4.08
  lead: 0.652
  centring: 0.551
  damping: 0.798
  arrest: 1.38
  sink_gain: 4.39
  final_sink: 0.973
  settled: 1.65
  hold_height: 0.116
