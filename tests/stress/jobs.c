/* jobs.c: pools with random configs, and operations that submit jobs. */
#include "stress.h"

#include "support/check.h"

#define PICK(rng, choices) ((choices)[rng_below(rng, sizeof(choices) / sizeof *(choices))])

skua_pool *open_random_pool(struct rng *rng, size_t workers)
{
    const size_t cores[] = {0, workers / 2, workers, workers};
    static const size_t capacities[] = {0, 1, 5, 1024, SKUA_UNBOUNDED};
    static const int64_t keep_alives[] = {0, 100000, SKUA_FOREVER};
    static const int64_t spins[] = {0, 0, 3000, 50000};
    static const skua_policy policies[] = {SKUA_ABORT, SKUA_BLOCK};

    skua_config config = SKUA_CONFIG_INIT;
    config.max_threads = workers;
    config.core_threads = PICK(rng, cores);
    config.queue_capacity = PICK(rng, capacities);
    config.keep_alive_ns = PICK(rng, keep_alives);
    config.spin_ns = PICK(rng, spins);
    config.policy = PICK(rng, policies);
    skua_pool *pool = NULL;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static int perform_job(void *arg)
{
    struct job *job = arg;
    perform(job->work);
    job->is_done = true;
    return 0;
}

void submit_or_perform(skua_pool *pool, struct job *job, struct work work)
{
    *job = (struct job){.work = work};
    skua_status status = skua_execute(pool, perform_job, job);
    if (status == SKUA_FULL)
        perform_job(job);
    else if (status != SKUA_OK)
        FAIL("a job was refused: %s", skua_strerror(status));
}

/* Inside the pool, so that the get runs the job itself if no worker is free to. */
static void submit_and_get_inside(void *arg)
{
    struct work work = *(struct work *)arg;
    bool takes_it_back = rng_below(&work.rng, 4) == 0;
    struct job job = {.work = work_part(work, 0, 2)};
    skua_future *future = NULL;
    skua_status status = skua_submit(NULL, perform_job, &job, &future);
    CHECK(status == SKUA_OK || status == SKUA_FULL || status == SKUA_SHUTDOWN);
    perform(work_part(work, 1, 2));
    if (status != SKUA_OK || (takes_it_back && skua_future_remove(future)))
        perform(job.work);
    else
        CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(future);
}

void submit_and_get(struct work work)
{
    skua_pool *pool = random_pool(&work);
    skua_run(pool, submit_and_get_inside, &work);
}

/* The last pool only, so that the first keeps the round's worker count. */
void resize_a_pool(struct work work)
{
    size_t max = 1 + rng_below(&work.rng, 8);
    size_t core = rng_below(&work.rng, max + 1);
    CHECK(skua_pool_resize(work.world->pools[POOLS - 1], core, max) == SKUA_OK);
    join_halves(work);
}

/* The destroy is the wait, and races with the jobs and with what they fork. */
void use_a_pool_of_its_own(struct work work)
{
    skua_pool *pool = open_random_pool(&work.rng, 1 + rng_below(&work.rng, 3));
    size_t parts = random_parts(&work, 20);
    struct job jobs[parts];
    for (size_t i = 0; i < parts; i++)
        submit_or_perform(pool, &jobs[i], work_part(work, i, parts));
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}
