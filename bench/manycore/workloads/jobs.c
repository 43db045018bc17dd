/* jobs.c: work that comes through the queue. The size is that of a job, unless noted. */
#include "workload.h"

#include "contestants/skua_require.h"
#include "manycore/machine.h"

enum {
    JOBS_PER_ROUND = 1000,
    JOBS_PER_ARRAY = 256,
    LEAVES_PER_JOB = 64,
    LOOPS_PER_POOL = 10
};

static int plain_job(void *unused)
{
    (void)unused;
    machine_work(setting.size_ns);
    return 0;
}

static void *produce_plain(void *unused)
{
    for (;;)
        setting.runtime.execute(plain_job, NULL);
    return unused;
}

static void *produce_arrays(void *unused)
{
    skua_job jobs[JOBS_PER_ARRAY];
    for (int i = 0; i < JOBS_PER_ARRAY; i++)
        jobs[i] = (skua_job){.fn = plain_job};
    for (;;)
        require("skua_submit_all", skua_submit_all(setting.pool, jobs, JOBS_PER_ARRAY, NULL, NULL));
    return unused;
}

static int forking_job(void *unused)
{
    (void)unused;
    recurse_evenly(LEAVES_PER_JOB, setting.size_ns / LEAVES_PER_JOB);
    return 0;
}

static void *produce_forking(void *unused)
{
    for (;;)
        setting.runtime.execute(forking_job, NULL);
    return unused;
}

static int looping_job(void *unused)
{
    for (int i = 0; i < LOOPS_PER_POOL; i++)
        skua_for(NULL, 0, loop_items(), balanced_body, unused);
    return 0;
}

/* A pool's whole life. Here the size is each core's share of one loop. */
static void short_lived(void)
{
    skua_pool *pool = create_pool();
    require("skua_execute", skua_execute(pool, looping_job, NULL));
    require("skua_pool_destroy", skua_pool_destroy(pool));
}

const struct shape job_shapes[] = {
    {"jobs", .outsider = produce_plain, .sizes_per_round = JOBS_PER_ROUND, .is_jobs = true,
     .has_baselines = true},
    {"array-jobs", .outsider = produce_arrays, .sizes_per_round = JOBS_PER_ROUND, .is_jobs = true},
    {"forking-jobs", .outsider = produce_forking, .sizes_per_round = JOBS_PER_ROUND,
     .is_jobs = true},
    {"short-lived", .round = short_lived, .has_own_pool = true},
    {0},
};
