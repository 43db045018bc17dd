/* program.c: the one OpenMP program that launcher.c runs on each runtime. */
#include "contestants/openmp/constructs.h"
#include "contestants/openmp/tasks.h"

static void static_loop(size_t count, range_fn *body, void *arg)
{
    size_t tile = tile_size(count, threads);
#pragma omp parallel for num_threads(threads) schedule(static) default(none) \
    firstprivate(count, body, arg, tile)
    for (size_t begin = 0; begin < count; begin += tile)
        body(begin, tile_end(begin, tile, count), arg);
}

struct contestant this_contestant(void)
{
    static const struct workload *const own[] = {construct_workloads, copies_workloads, NULL};
    struct contestant contestant = with_tasks();
    contestant.loop = static_loop;
    contestant.loops_cannot_nest = true;
    contestant.own_workloads = own;
    return contestant;
}
