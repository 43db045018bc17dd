/* grain.c: the same recursion and the same loop, with tasks from 10 ns to 1 ms.
 *
 * A task is a fixed number of steps, so the sizes in the names are nominal. The value is the wall
 * time over the number of tasks: serial code's is the true size, and a runtime breaks even where
 * its own falls below that.
 */
#include "harness/workload.h"
#include "workloads/checked_loop.h"

enum {
    LOOP_ITEMS = 64,
    QUICK_DEPTH = 5,
    QUICK_MAX_STEPS = 1000
};

struct grain {
    uint32_t ns;
    unsigned depth; /* of the recursion: enough for 10 ms of work, and for 64 leaves */
};

struct grain_tree {
    const struct contestant *contestant;
    unsigned depth;
    uint32_t steps;
    uint64_t sum;
};

static uint32_t steps_of(const struct grain *grain, const struct trial *trial)
{
    uint32_t steps = GRAIN_STEPS(grain->ns);
    return trial->quick && steps > QUICK_MAX_STEPS ? QUICK_MAX_STEPS : steps;
}

static void solve(void *arg)
{
    const struct grain_tree *tree = arg;
    if (tree->contestant->grain_tree(tree->depth, tree->steps, 1) != tree->sum)
        fail("the sum of the leaves is not that of serial code");
}

static struct sample measure_tree(const struct contestant *contestant, const struct trial *trial,
                                  const void *params)
{
    const struct grain *grain = params;
    struct grain_tree tree = {contestant, trial->quick ? QUICK_DEPTH : grain->depth,
                              steps_of(grain, trial), 0};
    uint64_t leaves = UINT64_C(1) << tree.depth;
    for (uint64_t seed = leaves; seed < 2 * leaves; seed++)
        tree.sum += grain_leaf(tree.steps, seed);
    return time_forks(contestant, trial, solve, &tree, (int64_t)leaves);
}

static struct sample measure_loop(const struct contestant *contestant, const struct trial *trial,
                                  const void *params)
{
    uint32_t steps = steps_of(params, trial);
    struct checked_loop loop = checked_loop_create(contestant, LOOP_ITEMS, visit_grains, &steps);
    return checked_loop_time(&loop, trial, LOOP_ITEMS);
}

static bool has_grain_tree(const struct contestant *contestant)
{
    return contestant->grain_tree != NULL;
}

static const struct method leaf_time = {
    .unit = "ns a task", .suits = has_grain_tree, .measure = measure_tree};
static const struct method item_time = {
    .unit = "ns a task", .suits = runs_loops, .measure = measure_loop};

/* clang-format off */
#define GRAIN(prefix, what, method, size, ns, depth) \
    {prefix size, FAMILY_SWEEP, what " of about " size, &(method), &(const struct grain){ns, depth}}
#define SWEEP(...) \
    GRAIN(__VA_ARGS__, "10ns", 10, 20), \
    GRAIN(__VA_ARGS__, "30ns", 30, 19), \
    GRAIN(__VA_ARGS__, "100ns", 100, 17), \
    GRAIN(__VA_ARGS__, "300ns", 300, 16), \
    GRAIN(__VA_ARGS__, "1us", 1000, 14), \
    GRAIN(__VA_ARGS__, "3us", 3000, 12), \
    GRAIN(__VA_ARGS__, "10us", 10000, 10), \
    GRAIN(__VA_ARGS__, "100us", 100000, 7), \
    GRAIN(__VA_ARGS__, "1ms", 1000000, 6)
/* clang-format on */

const struct workload grain_workloads[] = {
    SWEEP("grain-", "a binary recursion with leaves", leaf_time),
    SWEEP("loop-grain-", "a loop over 64 items", item_time),
    {0},
};
