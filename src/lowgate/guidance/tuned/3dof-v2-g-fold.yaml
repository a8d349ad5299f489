# Tuned for '3dof-v2', where it landed 100.00% of 4,096 fresh flights.
law: g-fold
gains:
  adaptation: 0.145
  gate_height: 0.263
  gate_sink: 0.487
  braking: 2.55
  hand_over: 4.35
  lead: 0.166
  centring: 3.16
  damping: 13.9
  arrest: 0.516
  sink_gain: 10.3
  final_sink: 0.304
  settled: 8.66
  hold_height: 0.0239
  planned_thrust: 0.535
  planned_tilt: 1.56
  haste: 10.4
  stretch: 0.239
