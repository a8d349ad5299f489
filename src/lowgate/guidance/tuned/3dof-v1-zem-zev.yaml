# Tuned for '3dof-v1', where it landed 100.00% of 4,096 fresh flights.
law: zem-zev
gains:
  adaptation: 1
  gate_height: 2
  gate_sink: 3
  braking: 1
  hand_over: 1.5
  lead: 0.3
  centring: 0.45
  damping: 1
  arrest: 0.5
  sink_gain: 1.5
  final_sink: 0.5
  settled: 0.7
  hold_height: 0.2
