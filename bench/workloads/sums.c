/* sums.c: reductions and prefix scans of 32-bit integers. */
#include "harness/support.h"
#include "harness/workload.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    QUICK_MAX_ITEMS = 100003
};

struct sums {
    const struct contestant *contestant;
    uint32_t *in;
    uint32_t *out;
    size_t count;
    uint32_t total;
};

static struct sums prepare(const struct contestant *contestant, const struct trial *trial,
                           size_t count)
{
    if (trial->quick && count > QUICK_MAX_ITEMS)
        count = QUICK_MAX_ITEMS;
    struct sums sums = {contestant, allocate(count, sizeof(uint32_t)), NULL, count, 0};
    for (size_t i = 0; i < count; i++) {
        sums.in[i] = (uint32_t)i * 2654435761U + 1;
        sums.total += sums.in[i];
    }
    return sums;
}

static void reduce_once(void *arg)
{
    const struct sums *sums = arg;
    uint32_t total = sums->contestant->reduce(sums->in, sums->count);
    if (total != sums->total)
        fail("the sum is %" PRIu32 ", not %" PRIu32, total, sums->total);
}

static struct sample measure_reduce(const struct contestant *contestant, const struct trial *trial,
                                    const void *count)
{
    struct sums sums = prepare(contestant, trial, *(const size_t *)count);
    struct sample sample = time_steps(trial, reduce_once, &sums, MICROSECOND);
    free(sums.in);
    return sample;
}

static void scan_once(void *arg)
{
    const struct sums *sums = arg;
    sums->contestant->scan(sums->in, sums->out, sums->count);
}

static struct sample measure_scan(const struct contestant *contestant, const struct trial *trial,
                                  const void *count)
{
    struct sums sums = prepare(contestant, trial, *(const size_t *)count);
    sums.out = allocate(sums.count, sizeof *sums.out);
    struct sample sample = time_steps(trial, scan_once, &sums, MICROSECOND);
    uint32_t expected = 0;
    for (size_t i = 0; i < sums.count; i++) {
        expected += sums.in[i];
        if (sums.out[i] != expected)
            fail("sum %zu is %" PRIu32 ", not %" PRIu32, i, sums.out[i], expected);
    }
    free(sums.in);
    free(sums.out);
    return sample;
}

static bool reduces(const struct contestant *contestant)
{
    return contestant->reduce != NULL;
}

static bool scans(const struct contestant *contestant)
{
    return contestant->scan != NULL;
}

static const struct method reduce_time = {
    .unit = "us", .suits = reduces, .measure = measure_reduce};
static const struct method scan_time = {.unit = "us", .suits = scans, .measure = measure_scan};

const struct workload sum_workloads[] = {
    {"reduce-1e3", FAMILY_ALGORITHM, "the sum of 10^3 integers", &reduce_time,
     &(const size_t){1000}},
    {"reduce-1e4", FAMILY_ALGORITHM, "the sum of 10^4 integers", &reduce_time,
     &(const size_t){10000}},
    {"reduce-1e5", FAMILY_ALGORITHM, "the sum of 10^5 integers", &reduce_time,
     &(const size_t){100000}},
    {"reduce-1e6", FAMILY_ALGORITHM, "the sum of 10^6 integers", &reduce_time,
     &(const size_t){1000000}},
    {"reduce-1e7", FAMILY_ALGORITHM, "the sum of 10^7 integers", &reduce_time,
     &(const size_t){10000000}},
    {"reduce-1e8", FAMILY_ALGORITHM, "the sum of 10^8 integers", &reduce_time,
     &(const size_t){100000000}},
    {"scan-1e3", FAMILY_ALGORITHM, "the running sums of 10^3 integers", &scan_time,
     &(const size_t){1000}},
    {"scan-1e4", FAMILY_ALGORITHM, "the running sums of 10^4 integers", &scan_time,
     &(const size_t){10000}},
    {"scan-1e5", FAMILY_ALGORITHM, "the running sums of 10^5 integers", &scan_time,
     &(const size_t){100000}},
    {"scan-1e6", FAMILY_ALGORITHM, "the running sums of 10^6 integers", &scan_time,
     &(const size_t){1000000}},
    {"scan-1e7", FAMILY_ALGORITHM, "the running sums of 10^7 integers", &scan_time,
     &(const size_t){10000000}},
    {"scan-1e8", FAMILY_ALGORITHM, "the running sums of 10^8 integers", &scan_time,
     &(const size_t){100000000}},
    {0},
};
