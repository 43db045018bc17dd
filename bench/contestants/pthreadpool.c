/* pthreadpool.c: the loop runtime of XNNPACK. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <pthreadpool.h>

static pthreadpool_t pool;
static pthreadpool_t other_pool;
static size_t threads;

struct body {
    range_fn *fn;
    void *arg;
};

static pthreadpool_t create_pool(void)
{
    pthreadpool_t created = pthreadpool_create(threads);
    if (!created)
        fail("pthreadpool_create failed");
    return created;
}

static void start(const struct trial *trial)
{
    threads = trial->threads;
    pool = create_pool();
}

static void next_pool(void)
{
    pthreadpool_t next = other_pool ? other_pool : create_pool();
    other_pool = pool;
    pool = next;
}

static void run_tile(void *arg, size_t begin, size_t length)
{
    const struct body *body = arg;
    body->fn(begin, begin + length, body->arg);
}

static void loop(size_t count, range_fn *body, void *arg)
{
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &(struct body){body, arg}, count,
                                       tile_size(count, threads * TILES_PER_THREAD), 0);
}

struct contestant this_contestant(void)
{
    return (struct contestant){
        .start = start,
        .next_pool = next_pool,
        .loop = loop,
        .loops_cannot_nest = true,
        .callers_share_loops = true, /* they take turns */
    };
}
