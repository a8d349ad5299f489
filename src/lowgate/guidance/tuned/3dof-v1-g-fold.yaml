# Tuned for '3dof-v1', where it landed 99.63% of 4,096 fresh flights.
law: g-fold
gains:
  adaptation: 7.74
  gate_height: 0.6
  gate_sink: 0.827
  braking: 2.93
  hand_over: 2.69
  lead: 0.0302
  centring: 1.43
  damping: 0.693
  arrest: 0.783
  sink_gain: 7.29
  final_sink: 5.91
  settled: 2.61
  hold_height: 0.0191
  planned_thrust: 0.444
  planned_tilt: 1.7
  haste: 11
  stretch: 0.142
