# Tuned for 'mars', where it landed 96.9% of 32 fresh flights on 229 kg.
law: g-fold
gains: {adaptation: 0.41, tilt: 4.0, least_lift: 1.13, lift_weight: 1.42, slew: 
    0.76, pointing: 2.61, rate_loop: 0.914, trim: 0.288, tilt_share: 1.56, 
    spin_share: 0.584, arrival_share: 0.382, foresight: 0.176, gate_height: 
    0.474, gate_sink: 3.15, jerk: 0.3, hand_over: 1.2, lead: 0.268, centring: 
    0.462, damping: 1.53, arrest: 0.721, sink_gain: 3.14, final_sink: 0.82, 
    settled: 0.676, hold_height: 0.0806, planned_thrust: 0.95, planned_tilt: 
    0.95, planned_lift: 0.6, tracking: 0.5, strayed: 0.2}
