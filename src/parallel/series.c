#include "parallel/series.h"

#include "os/memory.h"
#include "os/thread_local.h"

#define SERIES_KEPT 8

enum phase {
    RESTING,
    TIMING_USUAL,
    SETTLING, /* this and the next are run the other way */
    TIMING_OTHER
};

struct series {
    uint32_t peak_ns; /* of its loops' estimates, fading; 0 if the entry is unused */
    uint32_t rest_ns;
    uint32_t usual_ns; /* for a loop of the least length */
    uint32_t phase_ns;
    uint16_t phase_loops;
    uint16_t phase_length; /* the sum of their mantissas */
    uint16_t homes;
    uint8_t exponent;
    uint8_t phase;
    uint8_t rest_growths;
    bool is_shared;
    bool was_deserted;
};

static THREAD_LOCAL struct series kept[SERIES_KEPT];

static struct series *place_of(const struct estimate *estimate)
{
    return &kept[estimate->length.exponent % SERIES_KEPT];
}

static bool is_in(const struct series *series, const struct estimate *estimate)
{
    return series->peak_ns >= NEVER_SHARED_NS && series->exponent == estimate->length.exponent;
}

uint32_t series_homes_for(int64_t work_ns, size_t width)
{
    uint64_t most = (uint64_t)work_ns / SHORTEST_SHARE_NS | 2;
    return (uint32_t)(most >= width ? width : UINT64_C(1) << (63 - __builtin_clzll(most)));
}

uint32_t series_choose(const struct estimate *estimate, size_t width)
{
    if (estimate->work_ns == 0)
        return (uint32_t)width;
    struct series *series = place_of(estimate);
    uint32_t work_ns = (uint32_t)least((uint64_t)estimate->work_ns, UINT32_MAX);
    if (!is_in(series, estimate)) {
        if (work_ns < NEVER_SHARED_NS)
            return 0;
        *series = (struct series){.rest_ns = SETTLING_NS,
                                  .exponent = (uint8_t)estimate->length.exponent,
                                  .is_shared = work_ns >= WORTH_SHARING_NS};
    }
    uint32_t faded = series->peak_ns - series->peak_ns / 16;
    series->peak_ns = work_ns > faded ? work_ns : faded;
    if (series->peak_ns < ALWAYS_SHARED_NS &&
        (width == 1 || series->is_shared == (series->phase >= SETTLING)))
        return 0;

    /* A new count moves the data, so one that is nearly right stays. */
    int64_t peak_ns = series->peak_ns;
    if (series->homes < series_homes_for(peak_ns * 3 / 4, width) ||
        series->homes > series_homes_for(peak_ns * 4 / 3, width))
        series->homes = (uint16_t)series_homes_for(peak_ns, width);
    /* The caller pays for each home that it has to take itself. */
    return series->was_deserted && series->homes > 2 ? 2 : series->homes;
}

bool series_was_deserted(const struct estimate *estimate)
{
    return is_in(place_of(estimate), estimate) && place_of(estimate)->was_deserted;
}

static void begin_phase(struct series *series, enum phase phase)
{
    series->phase = (uint8_t)phase;
    series->phase_ns = series->phase_loops = series->phase_length = 0;
}

static uint32_t mean_ns(const struct series *series)
{
    return (uint32_t)((uint64_t)series->phase_ns * 256 / series->phase_length);
}

/* Sharing takes more CPUs, so it must win clearly. */
static void end_trial(struct series *series)
{
    uint64_t shared_ns = series->is_shared ? series->usual_ns : mean_ns(series);
    uint64_t alone_ns = series->is_shared ? mean_ns(series) : series->usual_ns;
    bool sharing_pays = shared_ns + shared_ns / 32 < alone_ns;
    if (sharing_pays != series->is_shared)
        series->rest_growths = 0;
    if (series->rest_growths < MOST_REST_GROWTHS)
        series->rest_growths++;
    series->is_shared = sharing_pays;
    uint64_t rest_ns = ((uint64_t)series->phase_ns + SETTLING_NS) << 2 * series->rest_growths;
    series->rest_ns = (uint32_t)least(rest_ns, SECOND);
}

static bool phase_is_over(const struct series *series)
{
    if (series->phase == RESTING)
        return series->phase_ns >= series->rest_ns;
    if (series->phase == SETTLING)
        return series->phase_ns >= SETTLING_NS && series->phase_loops >= LOOPS_PER_TRIAL / 2;
    return series->phase_loops == LOOPS_PER_TRIAL;
}

void series_note(const struct estimate *estimate, int64_t elapsed_ns, bool was_deserted)
{
    struct series *series = place_of(estimate);
    if (!is_in(series, estimate))
        return;
    series->was_deserted = was_deserted;
    if (series->peak_ns >= ALWAYS_SHARED_NS) {
        if (series->phase != RESTING) /* it would prove nothing */
            begin_phase(series, TIMING_USUAL);
        return;
    }
    series->phase_ns += (uint32_t)least((uint64_t)elapsed_ns, 10 * MILLISECOND);
    series->phase_loops++;
    series->phase_length += (uint16_t)estimate->length.mantissa;
    if (!phase_is_over(series))
        return;
    if (series->phase == TIMING_USUAL)
        series->usual_ns = mean_ns(series);
    else if (series->phase == TIMING_OTHER)
        end_trial(series);
    begin_phase(series, series->phase == TIMING_OTHER ? RESTING : (enum phase)(series->phase + 1));
}
