/* group.c: many small tasks from one thread, and one wait for them all. */
#include "harness/support.h"
#include "harness/workload.h"

#include <stdlib.h>

enum {
    TASKS = 1000000,
    QUICK_TASKS = 10007
};

struct tally {
    const struct contestant *contestant;
    size_t count;
    uint32_t *runs;
    uint32_t passes;
};

static int count_run(void *runs)
{
    ++*(uint32_t *)runs;
    return 0;
}

static void pass(void *arg)
{
    struct tally *tally = arg;
    tally->contestant->group(count_run, tally->runs, tally->count);
    tally->passes++;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)params;
    size_t count = trial->quick ? QUICK_TASKS : TASKS;
    struct tally tally = {contestant, count, allocate(count, sizeof(uint32_t)), 0};
    struct sample sample = time_steps(trial, pass, &tally, MILLISECOND);
    for (size_t i = 0; i < count; i++)
        if (tally.runs[i] != tally.passes)
            fail("task %zu ran %u times in %u groups", i, tally.runs[i], tally.passes);
    free(tally.runs);
    return sample;
}

static bool has_groups(const struct contestant *contestant)
{
    return contestant->group != NULL;
}

static const struct method group_time = {.unit = "ms", .suits = has_groups, .measure = measure};

const struct workload group_workloads[] = {
    {"group-1m", FAMILY_ALGORITHM, "a group of 1,000,000 small tasks", &group_time, NULL},
    {0},
};
