/* loops.c: parallel loops. The size is each core's share of one. */
#include "workload.h"

#include "contestants/skua_require.h"
#include "manycore/machine.h"

enum {
    ITEMS_PER_CORE = 1024,
    CLUMP_PARTS = 16
};

#define CLUMP_WEIGHT 0.75

size_t loop_items(void)
{
    return (size_t)setting.cores * ITEMS_PER_CORE;
}

void balanced_body(size_t begin, size_t end, void *unused)
{
    (void)unused;
    machine_work((double)(end - begin) * setting.size_ns / ITEMS_PER_CORE);
}

static void balanced(void)
{
    setting.runtime.loop(loop_items(), balanced_body, NULL);
}

/* `work_before` maps a share of the items to the share of the work that lies in them. */
static void work_unevenly(size_t begin, size_t end, double (*work_before)(double))
{
    double items = (double)loop_items();
    double share = work_before((double)end / items) - work_before((double)begin / items);
    machine_work(share * setting.size_ns * setting.cores);
}

static double triangle_before(double place)
{
    return place * place;
}

static void triangular_body(size_t begin, size_t end, void *unused)
{
    (void)unused;
    work_unevenly(begin, end, triangle_before);
}

static void triangular(void)
{
    setting.runtime.loop(loop_items(), triangular_body, NULL);
}

/* The clump begins halfway, and lies on top of an even load. */
static double clump_before(double place)
{
    double of_clump = place < 0.5 ? 0 : (place - 0.5) * CLUMP_PARTS;
    return (1 - CLUMP_WEIGHT) * place + CLUMP_WEIGHT * (of_clump < 1 ? of_clump : 1);
}

static void clumped_body(size_t begin, size_t end, void *unused)
{
    (void)unused;
    work_unevenly(begin, end, clump_before);
}

static void clumped(void)
{
    setting.runtime.loop(loop_items(), clumped_body, NULL);
}

static void count_items(size_t begin, size_t end, void *count, void *unused)
{
    balanced_body(begin, end, unused);
    *(size_t *)count += end - begin;
}

static void add_counts(void *count, const void *next, void *unused)
{
    (void)unused;
    *(size_t *)count += *(const size_t *)next;
}

static void reduction(void)
{
    static const size_t none = 0;
    static const skua_reducer counter = {sizeof none, &none, count_items, add_counts};
    size_t count;
    require("skua_reduce",
            skua_reduce(setting.pool, 0, loop_items(), &counter, NULL, &count, NULL));
    if (count != loop_items())
        fail("the reduction counted %zu items of %zu", count, loop_items());
}

/* An iterative solver. An item is a cache line, computed from its own and its neighbours' in the
 * other array, so a runtime pays for each item that it gives to another core than last time. */
static struct grid {
    alignas(CACHE_LINE) char *lines;
    struct grid *other;
} grids[2];

static void prepare_grids(void)
{
    for (size_t i = 0; i < 2; i++)
        grids[i] = (struct grid){allocate(loop_items() + 2, CACHE_LINE), &grids[1 - i]};
}

static void sweep_body(size_t begin, size_t end, void *arg)
{
    const struct grid *grid = arg;
    machine_read(grid->other->lines + begin * CACHE_LINE, (end - begin + 2) * CACHE_LINE);
    machine_write(grid->lines + (begin + 1) * CACHE_LINE, (end - begin) * CACHE_LINE);
    balanced_body(begin, end, NULL);
}

static void iterative(void)
{
    static struct {
        alignas(CACHE_LINE) unsigned sweeps;
    } done;
    setting.runtime.loop(loop_items(), sweep_body, &grids[done.sweeps++ % 2]);
}

const struct shape loop_shapes[] = {
    {"loop", .round = balanced, .has_baselines = true},
    {"triangular", .round = triangular, .has_baselines = true},
    {"clumped", .round = clumped, .has_baselines = true},
    {"reduce", .round = reduction},
    {"iterative", .prepare = prepare_grids, .round = iterative, .has_baselines = true},
    {0},
};
