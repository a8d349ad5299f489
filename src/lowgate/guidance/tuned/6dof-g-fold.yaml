# Tuned for '6dof', where it landed 65.6% of 32 fresh flights on 6,533 kg.
law: g-fold
gains: {adaptation: 2.85, tilt: 2.4, least_lift: 0.311, lift_weight: 3.34, slew: 
    1.03, pointing: 10.7, rate_loop: 0.611, trim: 0.13, spin_share: 1.56, 
    arrival_share: 2.92, foresight: 0.584, gate_height: 0.3, gate_sink: 1.3, 
    jerk: 0.5, hand_over: 1.0, lead: 0.45, centring: 0.55, damping: 1.71, arrest: 
    0.398, sink_gain: 1.86, final_sink: 0.251, settled: 1.91, hold_height: 0.15, 
    planned_thrust: 0.8, planned_tilt: 0.45, planned_lift: 0.6, tracking: 0.4, 
    strayed: 0.4}
