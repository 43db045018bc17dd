/* gangs.c: regions and barriers. The size is each member's work between two of them.
 *
 * A team with fixed shares gathers its members and lets them go once in each loop, which is the
 * baseline for both.
 */
#include "workload.h"

#include "contestants/skua_require.h"
#include "harness/timing.h"
#include "manycore/machine.h"

enum {
    BARRIERS_PER_ROUND = 64
};

static void work_and_meet(skua_gang *gang, size_t member, void *barriers)
{
    (void)member;
    for (uintptr_t left = (uintptr_t)barriers; left > 0; left--) {
        machine_work(setting.size_ns);
        skua_gang_barrier(gang);
    }
    machine_work(setting.size_ns);
}

static void run_gang(uintptr_t barriers)
{
    if (setting.pool)
        require("skua_gang_run",
                skua_gang_run(setting.pool, setting.cores, work_and_meet, (void *)barriers));
    else
        for (uintptr_t i = 0; i <= barriers; i++)
            setting.runtime.loop(loop_items(), balanced_body, NULL);
}

static void gang(void)
{
    run_gang(0);
}

static void gang_barriers(void)
{
    run_gang(BARRIERS_PER_ROUND - 1);
}

const struct shape gang_shapes[] = {
    {"gang", .round = gang, .has_baselines = true},
    {"gang-from-sleep", .round = gang, .rest_ns = 2 * MILLISECOND},
    {"gang-barrier", .round = gang_barriers, .has_baselines = true},
    {0},
};
