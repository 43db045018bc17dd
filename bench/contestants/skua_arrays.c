/* skua_arrays.c: Skua's jobs, submitted an array at a time. */
#include "contestants/skua_pool.h"

static void submit_all(job_fn *job, void *const *args, unsigned count, void **handles)
{
    skua_job jobs[MOST_JOBS_AT_ONCE];
    skua_future *futures[MOST_JOBS_AT_ONCE];
    for (unsigned i = 0; i < count; i++)
        jobs[i] = (skua_job){.fn = job, .arg = args[i]};
    require("skua_submit_all", skua_submit_all(pool, jobs, count, handles ? futures : NULL, NULL));
    for (unsigned i = 0; handles && i < count; i++)
        handles[i] = futures[i];
}

struct contestant this_contestant(void)
{
    struct contestant arrays = with_pool();
    arrays.submit_all = submit_all;
    arrays.get = get_and_release;
    return arrays;
}
