/* arrays.c: loops over floats, in which every item costs the same. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"

#include <stdlib.h>

enum {
    /* The start values repeat, so a short serial run tells what a huge array must hold. */
    PERIOD = 251,
    QUICK_MAX_FLOATS = 100003,
    SPARSE_LOOPS = 100,
    QUICK_SPARSE_LOOPS = 2
};

struct array {
    const struct contestant *contestant;
    float *x;
    size_t count;
    uint64_t passes;
};

static void fill(float *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        x[i] = i < PERIOD ? (float)i : x[i - PERIOD];
}

static void pass(void *arg)
{
    struct array *array = arg;
    array->contestant->loop(array->count, scale_floats, array->x);
    array->passes++;
}

static void check(const struct array *array)
{
    float expected[PERIOD];
    fill(expected, PERIOD);
    for (uint64_t i = 0; i < array->passes; i++)
        scale_floats(0, PERIOD, expected);
    for (size_t i = 0; i < array->count; i++)
        if (array->x[i] != expected[i % PERIOD])
            fail("x[%zu] is %.9g, but serial code gives %.9g", i, array->x[i],
                 expected[i % PERIOD]);
}

static struct array prepare(const struct contestant *contestant, const struct trial *trial,
                            size_t count)
{
    if (trial->quick && count > QUICK_MAX_FLOATS)
        count = QUICK_MAX_FLOATS;
    struct array array = {contestant, allocate(count, sizeof(float)), count, 0};
    fill(array.x, count);
    /* Thousands of passes converge on one value and would hide a slip, so check the first too. */
    pass(&array);
    check(&array);
    return array;
}

static struct sample measure_back_to_back(const struct contestant *contestant,
                                          const struct trial *trial, const void *count)
{
    struct array array = prepare(contestant, trial, *(const size_t *)count);
    struct sample sample = time_steps(trial, pass, &array, MICROSECOND);
    check(&array);
    free(array.x);
    return sample;
}

static struct sample measure_sparse(const struct contestant *contestant, const struct trial *trial,
                                    const void *count)
{
    struct array array = prepare(contestant, trial, *(const size_t *)count);
    struct stopwatch started = stopwatch_start();
    for (int left = trial->quick ? QUICK_SPARSE_LOOPS : SPARSE_LOOPS; left > 0; left--) {
        pass(&array);
        sleep_ns(2 * MILLISECOND);
    }
    struct sample sample = stopwatch_stop(started);
    sample.value = 100.0 * (double)sample.cpu_ns / (double)sample.wall_ns;
    check(&array);
    free(array.x);
    return sample;
}

static const struct method loop_time = {
    .unit = "us", .suits = runs_loops, .measure = measure_back_to_back};
static const struct method cpu_use = {
    .unit = "% of a core", .suits = runs_loops, .measure = measure_sparse};

const struct workload array_workloads[] = {
    {"floats-1k", FAMILY_LOOP, "a loop over 1,000 floats", &loop_time, &(const size_t){1000}},
    {"floats-16k", FAMILY_LOOP, "a loop over 16,000 floats", &loop_time, &(const size_t){16000}},
    {"floats-1m", FAMILY_LOOP, "a loop over 1,000,000 floats", &loop_time,
     &(const size_t){1000000}},
    {"floats-256mib", FAMILY_MEMORY_LOOP, "a loop over 256 MiB of floats", &loop_time,
     &(const size_t){((size_t)256 << 20) / sizeof(float)}},
    {"sparse", FAMILY_IDLE, "a loop over 16,000 floats every 2 ms", &cpu_use,
     &(const size_t){16000}},
    {0},
};
