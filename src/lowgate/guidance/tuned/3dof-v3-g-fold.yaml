# Tuned for '3dof-v3', where it landed 100.00% of 4,096 fresh flights on 4,756 kg.
law: g-fold
gains:
  adaptation: 0.739
  gate_height: 0.195
  gate_sink: 0.311
  braking: 6.67
  hand_over: 6.22
  lead: 0.0662
  centring: 0.441
  damping: 1.34
  arrest: 1.5
  sink_gain: 15.3
  final_sink: 0.921
  settled: 1.65
  hold_height: 0.111
  planned_thrust: 0.622
  planned_tilt: 2.92
  haste: 1.14
  stretch: 2.28
