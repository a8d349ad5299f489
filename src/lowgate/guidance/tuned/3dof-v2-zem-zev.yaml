# Tuned for '3dof-v2', where it landed 100.00% of 4,096 fresh flights.
law: zem-zev
gains:
  adaptation: 0.32
  gate_height: 1.73
  gate_sink: 4.17
  braking: 4.84
  hand_over: 2.71
  lead: 1.86
  centring: 1.49
  damping: 2.66
  arrest: 0.618
  sink_gain: 3.58
  final_sink: 0.326
  settled: 6.37
  hold_height: 0.0399
