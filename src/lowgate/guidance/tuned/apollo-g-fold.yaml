# Tuned for 'apollo', where it landed 100.0% of 32 fresh flights on 314 kg.
law: g-fold
gains: {adaptation: 1.0, tilt: 1.5, least_lift: 0.6, lift_weight: 3.0, slew: 0.7,
  pointing: 1.6, rate_loop: 1.5, trim: 0.25, tilt_share: 0.85, spin_share: 0.7, 
    arrival_share: 0.45, foresight: 1.0, gate_height: 2.0, gate_sink: 3.0, jerk: 
    0.3, hand_over: 1.5, lead: 0.3, centring: 0.45, damping: 1.0, arrest: 0.5, 
    sink_gain: 1.5, final_sink: 0.5, settled: 0.7, hold_height: 0.2, 
    planned_thrust: 0.8, planned_tilt: 0.8, planned_lift: 0.6, tracking: 0.5, 
    strayed: 0.1}
