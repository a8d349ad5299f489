{% set up, across = ("z", "y") if conventions.axes == "z-up" else ("y", "z") %}
/* A lander's pilot, from its state to its hardware. {{ signature }}; do not edit.
 *
{% for name, value in origin.items() %}
 * {{ "%-10s"|format(name|capitalize ~ ":") }}{{ value|inert }}
{% endfor %}
 *
 * C99, with no heap, no recursion, no global state, and no library but libm.
 *
 * Frames. Both are right-handed. The world's origin is the target's centre, and {{ up|upper }} is up.
 * The main engine pushes along body +{{ up|upper }}, and upright the body's axes are the world's.
 *
 * Rates. A tick is {{ tick }} s. Call {{ p }}_step every {{ sizes.decision_period }} ticks ({{ "%.4g"|format(1 / (tick * sizes.decision_period)) }} Hz), and
 * {{ p }}_allocate every tick, with the latest command.
{% if nominal.disturbances.command_delay %}
 * In its scenario, each command takes effect {{ '%g'|format(nominal.disturbances.command_delay) }} s after its state was read.
{% endif %}
{% if navigator or nominal.lidar %}
 * Before each step, pass the state through {{ [p ~ "_navigate" if navigator, p ~ "_divert" if nominal.lidar]|select|join(", and then ") }}.
{% endif %}
{% if nominal.lidar %}
 *
 * Not in this file: the choice of a safe site from the lidar's map. The caller supplies it.
{% endif %}
 *
 * state[0..2]    position of the centre of mass, in the world frame, m
 * state[3..5]    velocity, in the world frame, m/s
 * state[6..9]    unit quaternion {{ conventions.quaternion|join(", ") }} that turns body axes into world axes (Hamilton's)
 * state[10..12]  angular velocity, in the {{ conventions.rates }} frame, rad/s
 * state[13]      propellant left, kg{{ "" if nominal.vehicle.fuel else "; 0, since this vehicle burns none" }}
 *
{% for name, (least, most) in commands.items() %}
 * command[{{ loop.index0 }}]     {{ name }}, {{ "a whole number " * whole }}from {{ "%g"|format(least) }} to {{ "%g"|format(most) }}
{% endfor %}
 *
 * A throttle is a share of the full thrust. A torque is right-handed about a body axis, and like
 * any other command it is a share of the most that the vehicle has.
 */
#ifndef {{ P }}_PILOT_H
#define {{ P }}_PILOT_H

#ifdef __cplusplus
extern "C" {
#endif

#define {{ P }}_EXPORT_ID {{ "0x%08xu"|format(export_id) }} /* the source compiles with this header alone */

#define {{ P }}_STATE_SIZE 14
#define {{ P }}_MEMORY_SIZE {{ sizes.memory_size }}{{ " /* so memory may be a null pointer */" if not sizes.memory_size }}
#define {{ P }}_COMMAND_SIZE {{ sizes.command_size }}
#define {{ P }}_ALLOCATION_SIZE {{ kept_size }}
#define {{ P }}_HARDWARE_SIZE {{ hardware.values()|map("first")|sum }}
#define {{ P }}_DECISION_PERIOD {{ sizes.decision_period }} /* ticks */
#define {{ P }}_TICK {{ tick }}f /* s */

#define {{ P }}_AXES "{{ conventions.axes }}"
#define {{ P }}_RATES "{{ conventions.rates }}"
#define {{ P }}_QUATERNION "{{ conventions.quaternion }}"
#define {{ P }}_COMMAND_NAMES "{{ commands|join(",") }}"

/* Where each kind of setting begins in hardware[], and how many there are. */
{% set place = namespace(first=0) %}
{% for name, (count, meaning) in hardware.items() %}
#define {{ P }}_FIRST_{{ name }} {{ place.first }} /* {{ meaning }} */
#define {{ P }}_{{ name }}_COUNT {{ count }}
{% set place.first = place.first + count %}
{% endfor %}

#define {{ P }}_INPUT_NOT_FINITE 1
#define {{ P }}_RESULT_NOT_FINITE 2 /* the input is finite, but so large that a sum overflows */

/* One decision. Zero memory before each flight. Returns 0; or one of the two codes above, and
 * then leaves memory and command as they were. */
int {{ p }}_step(const float state[14], float memory[], float command[]);

{% if navigator %}
#define {{ P }}_SENSORS_SIZE {{ navigator.channels|length }}
#define {{ P }}_FILTER_SIZE {{ navigator.memory_size }}

/* One cycle of the navigation filter. Call it before each {{ p }}_step, which takes its state. Zero
 * filter before each flight. Returns 0; or one of the two codes above, and then changes nothing.
 *
 * measured is laid out as a state, and may be the same array. In the first cycle, its position and
 * velocity are the hand-over's. {{ "After that, the filter ignores its " ~ nominal.unmeasured|join(" and ") ~ "." if nominal.unmeasured else "After that, they are fixes." }}
 * A reading that repeats the last one to the bit is taken to be stale.
 *
 * sensors[0]     s since the last cycle's readings; 0 in the first cycle, and if none is new
 * sensors[1..3]  mean acceleration without gravity over that time, in the present body frame, m/s^2
{% for beam in beams %}
 * sensors[{{ 4 + loop.index0 }}]     range along body ({{ beam|join(", ") }}), m; 0 without a return
{% endfor %}
{% if beams %}
 * sensors[{{ 4 + beams|length }}..{{ 3 + 2 * beams|length }}]  their range rates, m/s; negative while closing
{% endif %}
 */
int {{ p }}_navigate(const float measured[14], const float sensors[], float filter[], float state[14]);

{% endif %}
{% if nominal.lidar %}
/* Aims the pilot at a site. Call it before each {{ p }}_step and {{ p }}_unfamiliar, which take its
 * diverted state. Returns 0; or one of the two codes above, and then changes nothing.
 *
 * site is the chosen point on the ground, in the world frame, m. Pass zeros until there is one: the
 * pilot expects it {{ "%g"|format(nominal.lidar.height) }} m above the target, and within {{ "%g"|format(nominal.lidar.reach) }} m of it. diverted may be the same array as state.
 */
int {{ p }}_divert(const float site[3], const float state[14], float diverted[14]);

{% endif %}
/* One tick: the settings of the hardware for a command. Zero allocation before each flight.
 * Returns 0; or {{ P }}_INPUT_NOT_FINITE, and then leaves allocation and hardware as they were. */
int {{ p }}_allocate(const float command[], float allocation[], float hardware[]);

/* Returns 0 for a state like those of the flights that the pilot was {{ "trained" if "recipe" in origin else "made" }} for; or else a bit
 * for each measure that is out of their range at this height. {{ p }}_step answers all the same. */
unsigned {{ p }}_unfamiliar(const float state[14]);

{% for name in measures %}
#define {{ P }}_UNFAMILIAR_{{ name|replace("_up", "_" ~ up)|replace("across", across)|upper }} {{ "0x%03xu"|format(2 ** loop.index0) }}
{% endfor %}

/* Returns how many of its checks fail on this processor: 0 if all is well. To leave it out, define
 * {{ P }}_NO_SELF_TEST. For a program that only runs it, define {{ P }}_SELF_TEST_MAIN. */
int {{ p }}_self_test(void);

#ifdef __cplusplus
}
#endif

#endif
