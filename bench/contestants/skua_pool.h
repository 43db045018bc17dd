/* skua_pool.h: the pool on which each of Skua's forms runs, and the way into it. C and C++. */
#ifndef BENCH_SKUA_POOL_H
#define BENCH_SKUA_POOL_H

#include "contestants/skua_require.h"
#include "harness/contestant.h"

#define AS_A_VISITOR 0  /* skua_run() on a pool of the program's own */
#define FROM_OUTSIDE 1  /* bare spawns and NULL, which mean the default pool */
#define FROM_A_WORKER 2 /* the whole measurement is one job */

#ifndef WAY
#define WAY AS_A_VISITOR
#endif

static skua_config config = SKUA_CONFIG_INIT;
static skua_pool *pool;

static void next_pool(void)
{
    static skua_pool *other;
    skua_pool *next = other;
    if (!next)
        require("skua_pool_create", skua_pool_create(&next, &config));
    other = pool;
    pool = next;
}

/* One size serves both roles: a visiting caller takes the place of one worker. */
static void start(const struct trial *trial)
{
    config.core_threads = trial->threads;
    if (!trial->caller_works)
        config.policy = SKUA_BLOCK;
    if (WAY == FROM_OUTSIDE)
        require("skua_default_pool_configure", skua_default_pool_configure(&config));
    else
        next_pool();
    /* Peers start all their threads, and Skua would start only those that find a CPU. */
    if (trial->threads > skua_cpu_count() &&
        skua_pool_prestart(pool, trial->threads) != trial->threads)
        fail("cannot start %u workers", trial->threads);
}

static void enter(task_fn *root, void *arg)
{
    if (WAY == AS_A_VISITOR)
        skua_run(pool, root, arg);
    else
        root(arg);
}

static inline int get_and_release(void *handle)
{
    skua_future *future = (skua_future *)handle;
    int code;
    require("skua_future_get", skua_future_get(future, SKUA_FOREVER, &code));
    skua_future_release(future);
    return code;
}

struct hosted {
    task_fn *measurement;
    void *arg;
};

static int run_hosted(void *arg)
{
    const struct hosted *hosted = (const struct hosted *)arg;
    hosted->measurement(hosted->arg);
    return 0;
}

static void host(task_fn *measurement, void *arg)
{
    struct hosted hosted = {measurement, arg};
    skua_future *future;
    require("skua_submit", skua_submit(pool, run_hosted, &hosted, &future));
    get_and_release(future);
}

static struct contestant with_pool(void)
{
    static struct contestant contestant; /* zeroed, in both languages */
    contestant.start = start;
    contestant.enter = enter;
    if (WAY == AS_A_VISITOR)
        contestant.next_pool = next_pool;
    if (WAY == FROM_A_WORKER)
        contestant.host = host;
    return contestant;
}

#endif
