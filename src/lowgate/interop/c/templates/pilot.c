/* A lander's pilot; {{ header_name }} says how to call it. {{ signature }}; do not edit.
 *
 * The functions that follow the tables are recorded from lowgate's Python source. Their
 * comments name each part's place there, and their variables have its names. In them, Y is up.
 */
#include "{{ header_name }}"

#include <math.h>
#include <stdint.h>

#if !defined({{ P }}_EXPORT_ID) || {{ P }}_EXPORT_ID != {{ "0x%08xu"|format(export_id) }}
#error "the header is from another export than this file; export both again"
#endif

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math would remove the checks for numbers that are not finite"
#endif

#define STATES {{ P }}_STATE_SIZE
#define MEMORIES {{ P }}_MEMORY_SIZE
#define COMMANDS {{ P }}_COMMAND_SIZE
#define ALLOCATIONS {{ P }}_ALLOCATION_SIZE
#define SETTINGS {{ P }}_HARDWARE_SIZE
{% if navigator %}
#define SENSORS {{ P }}_SENSORS_SIZE
#define FILTERS {{ P }}_FILTER_SIZE
{% endif %}
#define MEASURES {{ measures|length }}
#define BANDS {{ ranges|length }}

{% if "larger(" in code %}
static float larger(float a, float b) { return a < b ? b : a; }
{% endif %}
{% if "smaller(" in code %}
static float smaller(float a, float b) { return b < a ? b : a; }
{% endif %}
{% if "sign_of(" in code %}
static float sign_of(float a) { return (float)((a > 0.0f) - (a < 0.0f)); }
{% endif %}

static int all_finite(const float values[], int count)
{
    int finite = 1;
    for (int i = 0; i < count; i++) finite &= isfinite(values[i]) != 0;
    return finite;
}

static void copy(const float from[], float to[], int count)
{
    for (int i = 0; i < count; i++) to[i] = from[i];
}

static void decide(const float state[], const float memory[], float command[], float next_memory[]);
static void allocate(
    const float command[], const float allocation[], float hardware[], float next_allocation[]);
static void measure(const float state[], float measured[]);

int {{ p }}_step(const float state[14], float memory[], float command[])
{
    float results[COMMANDS + MEMORIES + 1]; /* one more, as memory may be empty */
    if (!all_finite(state, STATES) || !all_finite(memory, MEMORIES))
        return {{ P }}_INPUT_NOT_FINITE;
    decide(state, memory, results, results + COMMANDS);
    if (!all_finite(results, COMMANDS + MEMORIES))
        return {{ P }}_RESULT_NOT_FINITE;
    copy(results, command, COMMANDS);
    copy(results + COMMANDS, memory, MEMORIES);
    return 0;
}

{% if navigator %}
static void navigate(const float measured[], const float sensors[], const float filter[],
    float state[], float next_filter[]);

int {{ p }}_navigate(const float measured[14], const float sensors[], float filter[], float state[14])
{
    float results[STATES + FILTERS];
    if (!all_finite(measured, STATES) || !all_finite(sensors, SENSORS) || !all_finite(filter, FILTERS))
        return {{ P }}_INPUT_NOT_FINITE;
    navigate(measured, sensors, filter, results, results + STATES);
    if (!all_finite(results, STATES + FILTERS))
        return {{ P }}_RESULT_NOT_FINITE;
    copy(results, state, STATES);
    copy(results + STATES, filter, FILTERS);
    return 0;
}

{% endif %}
{% if nominal.lidar %}
int {{ p }}_divert(const float site[3], const float state[14], float diverted[14])
{
    float results[STATES];
    if (!all_finite(site, 3) || !all_finite(state, STATES))
        return {{ P }}_INPUT_NOT_FINITE;
    for (int i = 0; i < STATES; i++) results[i] = i < 3 ? state[i] - site[i] : state[i];
    if (!all_finite(results, STATES))
        return {{ P }}_RESULT_NOT_FINITE;
    copy(results, diverted, STATES);
    return 0;
}

{% endif %}
int {{ p }}_allocate(const float command[], float allocation[], float hardware[])
{
    float next[ALLOCATIONS];
    /* The first entry counts the ticks. */
    const int counts = allocation[0] >= 0.0f && allocation[0] <= 16777216.0f;
    if (!counts || !all_finite(command, COMMANDS) || !all_finite(allocation, ALLOCATIONS))
        return {{ P }}_INPUT_NOT_FINITE;
    allocate(command, allocation, hardware, next);
    copy(next, allocation, ALLOCATIONS);
    return 0;
}

/* The heights between the bands, in m; and in each band, the least and the most of each measure. */
static const float BAND_EDGES[BANDS - 1] = {{ edges|initializer }};
static const float FAMILIAR[BANDS][2][MEASURES] = {{ ranges|initializer }};

unsigned {{ p }}_unfamiliar(const float state[14])
{
    float measured[MEASURES];
    unsigned outside = 0;
    int band = 0;
    measure(state, measured);
    for (int i = 0; i < BANDS - 1; i++) band += measured[1] > BAND_EDGES[i];
    for (int i = 0; i < MEASURES; i++)
        if (!(measured[i] >= FAMILIAR[band][0][i] && measured[i] <= FAMILIAR[band][1][i]))
            outside |= 1u << i;
    return outside;
}

{% if tables %}
/* The network's normalisation, biases and weights. Each row of weights belongs to one input. */
{% endif %}
{% for table in tables %}
{{ table }}

{% endfor %}
static void decide(const float state[], const float memory[], float command[], float next_memory[])
{
{{ decide.body }}
}

static void allocate(
    const float command[], const float allocation[], float hardware[], float next_allocation[])
{
{{ allocate.body }}
}

static void measure(const float state[], float measured[])
{
{{ measure.body }}
}

{% if navigator %}
static void navigate(const float measured[], const float sensors[], const float filter[],
    float state[], float next_filter[])
{
{{ navigate.body }}
}

{% endif %}
#ifndef {{ P }}_NO_SELF_TEST

/* From real flights: a state and a memory, then the command and the memory that lowgate gives. */
static const float DECISIONS[{{ decisions|length }}][STATES + COMMANDS + 2 * MEMORIES] = {{ decisions|initializer }};

/* The first ticks of a flight: a command, then the hardware's settings. */
static const float TICKS[{{ ticks|length }}][COMMANDS + SETTINGS] = {{ ticks|initializer }};

{% if navigator %}
/* The filter's first cycles: a measured state and the sensors, then the estimate. */
static const float CYCLES[{{ cycles|length }}][2 * STATES + SENSORS] = {{ cycles|initializer }};

{% endif %}
static int agree(const float found[], const float expected[], int count)
{
    int all = 1;
    for (int i = 0; i < count; i++)
        all &= fabsf(found[i] - expected[i]) <= {{ tolerance }}f * (1.0f + fabsf(expected[i]));
    return all;
}

int {{ p }}_self_test(void)
{
    float results[COMMANDS + MEMORIES + 1], allocation[ALLOCATIONS] = {0.0f}, hardware[SETTINGS];
    float state[STATES];
    int failures = 0;
    for (int n = 0; n < {{ decisions|length }}; n++) {
        copy(DECISIONS[n] + STATES, results + COMMANDS, MEMORIES);
        failures += {{ p }}_step(DECISIONS[n], results + COMMANDS, results)
            || !agree(results, DECISIONS[n] + STATES + MEMORIES, COMMANDS + MEMORIES)
            || {{ p }}_unfamiliar(DECISIONS[n]);
    }
    for (int n = 0; n < {{ ticks|length }}; n++)
        failures += {{ p }}_allocate(TICKS[n], allocation, hardware)
            || !agree(hardware, TICKS[n] + COMMANDS, SETTINGS);
{% if navigator %}
    float filter[FILTERS] = {0.0f};
    for (int n = 0; n < {{ cycles|length }}; n++)
        failures += {{ p }}_navigate(CYCLES[n], CYCLES[n] + STATES, filter, state)
            || !agree(state, CYCLES[n] + STATES + SENSORS, STATES);
{% endif %}
{% if nominal.lidar %}
    failures += {{ p }}_divert(DECISIONS[0], DECISIONS[0], state)
        || fabsf(state[0]) + fabsf(state[1]) + fabsf(state[2]) > 0.0f
        || !agree(state + 3, DECISIONS[0] + 3, STATES - 3);
{% endif %}
    copy(DECISIONS[0], state, STATES);
    state[0] = NAN;
    failures += {{ p }}_step(state, results + COMMANDS, results) != {{ P }}_INPUT_NOT_FINITE;
    failures += !{{ p }}_unfamiliar(state);
    return failures;
}

#ifdef {{ P }}_SELF_TEST_MAIN
int main(void) { return {{ p }}_self_test(); }
#endif

#endif
