/* openmp_loops.c: `omp parallel for`. The build sets SCHEDULE, and TILES for each thread. */
#include "harness/contestant.h"

static unsigned threads;

static void start(const struct trial *trial)
{
    threads = trial->threads;
}

static void loop(size_t count, range_fn *body, void *arg)
{
    size_t tile = tile_size(count, (size_t)threads * TILES);
#pragma omp parallel for num_threads(threads) schedule(SCHEDULE) default(none) \
    firstprivate(count, body, arg, tile)
    for (size_t begin = 0; begin < count; begin += tile)
        body(begin, tile_end(begin, tile, count), arg);
}

/* By default an inner region gets one thread, so skipping it only saves OpenMP time. */
struct contestant this_contestant(void)
{
    return (struct contestant){.start = start, .loop = loop, .loops_cannot_nest = true};
}
