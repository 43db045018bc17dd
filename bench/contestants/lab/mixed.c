/* mixed.c: a batch whose items each block, and then compute in a large buffer. */
#include "contestants/lab/lab.h"

#include <stdlib.h>

#define BUFFER_BYTES ((size_t)4 << 20)
#define ITEMS_PER_CPU 100

static int fetch(void *job)
{
    sleep_ns(((struct job_shape *)job)->wait_ns);
    return 0;
}

static int digest(void *job)
{
    char *volatile buffer = allocate(BUFFER_BYTES, 1); /* which touches every page */
    compute(((struct job_shape *)job)->compute_ns);
    free(buffer);
    return 0;
}

static int fetch_and_digest(void *job)
{
    return fetch(job) + digest(job);
}

struct pools {
    bool is_sized_for_io;
    bool has_cpu_pool;
};

static struct sample run_batch(const struct contestant *contestant, const struct trial *trial,
                               const void *params)
{
    (void)contestant;
    const struct pools *pools = params;
    struct job_shape job = blocking_job;
    size_t items = (size_t)scaled(ITEMS_PER_CPU) * trial->threads;
    size_t threads = pools->is_sized_for_io ? 3 * formula_size(job) : trial->threads;
    struct stopwatch started = stopwatch_start();
    skua_pool *first = open_pool(skua_config_io(threads));
    skua_pool *second = pools->has_cpu_pool ? open_pool(sized(trial->threads)) : NULL;
    for (size_t i = 0; i < items; i++) {
        skua_future *fetched;
        require_ok(skua_submit(first, second ? fetch : fetch_and_digest, &job, &fetched));
        if (second)
            require_ok(
                skua_future_then(fetched, second, &(skua_job){.fn = digest, .arg = &job}, NULL));
        skua_future_release(fetched);
    }
    require_ok(skua_pool_destroy(first));
    require_ok(skua_pool_destroy(second));
    struct sample sample = stopwatch_stop(started);
    sample.value = (double)sample.wall_ns / SECOND;
    return sample;
}

static const struct method batch_time = {.unit = "s", .measure = run_batch};

const struct workload two_pool_workloads[] = {
    {"batch-cpu-pool", FAMILY_SIZING, "items that block and then compute, on a pool sized for CPUs",
     &batch_time, &(const struct pools){false, false}},
    {"batch-io-pool", FAMILY_SIZING, "the same, on a pool sized for I/O", &batch_time,
     &(const struct pools){true, false}},
    {"batch-two-pools", FAMILY_SIZING, "the same, on one pool of each kind", &batch_time,
     &(const struct pools){true, true}},
    {0},
};
