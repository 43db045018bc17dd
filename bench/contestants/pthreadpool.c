/* pthreadpool.c: the loop runtime of XNNPACK. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <pthreadpool.h>

static pthreadpool_t pool;
static size_t tiles;

struct body {
    range_fn *fn;
    void *arg;
};

static void start(const struct trial *trial)
{
    tiles = (size_t)trial->threads * TILES_PER_THREAD;
    pool = pthreadpool_create(trial->threads);
    if (!pool)
        fail("pthreadpool_create failed");
}

static void run_tile(void *arg, size_t begin, size_t length)
{
    const struct body *body = arg;
    body->fn(begin, begin + length, body->arg);
}

static void loop(size_t count, range_fn *body, void *arg)
{
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &(struct body){body, arg}, count,
                                       tile_size(count, tiles), 0);
}

struct contestant this_contestant(void)
{
    return (struct contestant){.start = start, .loop = loop, .loops_cannot_nest = true};
}
