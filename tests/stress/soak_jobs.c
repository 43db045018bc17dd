#include "soak.h"

#include "support/check.h"
#include "support/poll.h"

#include <stdatomic.h>

enum {
    PLAIN_JOBS = 30000,
    BATCH = 256,
    LONGEST_DELAY_NS = 200000
};

/* --- Jobs without futures --- */

static int mark(void *runs)
{
    atomic_fetch_add_explicit((atomic_uchar *)runs, 1, memory_order_release);
    return 0;
}

static uint64_t run_plain_jobs(skua_pool *pool)
{
    atomic_uchar runs[PLAIN_JOBS] = {0};
    for (size_t i = 0; i < PLAIN_JOBS; i++)
        CHECK(skua_execute(pool, mark, &runs[i]) == SKUA_OK);
    for (size_t i = 0; i < PLAIN_JOBS; i++) {
        if (runs[i] == 0)
            POLL_UNTIL(runs[i] != 0);
    }
    for (size_t i = 0; i < PLAIN_JOBS; i++)
        CHECK(runs[i] == 1);
    return PLAIN_JOBS;
}

/* --- Jobs that own their argument --- */

struct record {
    unsigned runs;
    unsigned releases;
};

static int note_run(void *record)
{
    ((struct record *)record)->runs++;
    return 0;
}

static void note_release(void *record)
{
    ((struct record *)record)->releases++;
}

static skua_job job_for(struct record *record, struct rng *rng)
{
    skua_priority priority = (skua_priority)(SKUA_LOW + (int)rng_below(rng, 4));
    return (skua_job){.fn = note_run, .arg = record, .release = note_release, .priority = priority};
}

static skua_future *start_somehow(skua_pool *pool, const skua_job *job, skua_future *earlier,
                                  struct rng *rng)
{
    skua_future *future;
    uint64_t way = rng_below(rng, 8);
    if (way == 0) {
        skua_timer timer = {.delay_ns = (int64_t)rng_below(rng, LONGEST_DELAY_NS)};
        CHECK(skua_schedule(pool, job, &timer, &future) == SKUA_OK);
    } else if (way == 1 && earlier) {
        CHECK(skua_future_then(earlier, pool, job, &future) == SKUA_OK);
    } else {
        CHECK(skua_submit_with(pool, job, &future) == SKUA_OK);
    }
    return future;
}

static uint64_t run_futures(skua_pool *pool, struct rng *rng)
{
    struct record records[BATCH] = {0};
    skua_future *futures[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        skua_job job = job_for(&records[i], rng);
        futures[i] = start_somehow(pool, &job, i > 0 ? futures[i - 1] : NULL, rng);
        if (rng_below(rng, 8) == 0)
            (void)skua_future_cancel(futures[rng_below(rng, i + 1)]);
    }

    uint64_t ran = 0;
    for (size_t i = 0; i < BATCH; i++) {
        skua_status status = skua_future_get(futures[i], SKUA_FOREVER, NULL);
        CHECK(status == SKUA_OK || status == SKUA_CANCELLED);
        CHECK(records[i].runs == (status == SKUA_OK) && records[i].releases == 1);
        ran += records[i].runs;
        skua_future_release(futures[i]);
    }
    return ran;
}

static uint64_t run_bulk(skua_pool *pool, struct rng *rng)
{
    struct record records[BATCH] = {0};
    skua_job jobs[BATCH];
    for (size_t i = 0; i < BATCH; i++)
        jobs[i] = job_for(&records[i], rng);
    CHECK(skua_invoke_all(pool, jobs, BATCH, SKUA_FOREVER, NULL) == SKUA_OK);
    for (size_t i = 0; i < BATCH; i++)
        CHECK(records[i].runs == 1 && records[i].releases == 1);
    return BATCH;
}

uint64_t soak_jobs(skua_pool *pool, struct rng *rng)
{
    return run_plain_jobs(pool) + run_futures(pool, rng) + run_bulk(pool, rng);
}
