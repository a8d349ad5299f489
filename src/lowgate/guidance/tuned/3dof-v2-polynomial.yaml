# Tuned for '3dof-v2', where it landed 100.00% of 4,096 fresh flights.
law: polynomial
gains:
  adaptation: 5.81
  gate_height: 0.431
  gate_sink: 0.579
  braking: 3.11
  jerk: 0.626
  hand_over: 0.99
  lead: 1.57
  centring: 2.29
  damping: 4.78
  arrest: 0.629
  sink_gain: 10.2
  final_sink: 0.573
  settled: 4.39
  hold_height: 0.0393
