#include "contestants/counts/loads.h"

#include "contestants/skua_recursions.h"
#include "contestants/skua_require.h"
#include "workloads/kernels.h"

enum {
    LOOP_ITEMS = 512,
    LOOPS_PER_STEP = 200,
    JOBS_PER_STEP = 20000,
    QUICK_JOBS = 2000
};

/* fib(n) makes fib(n + 1) - 1 spawns. */
struct known_fib {
    int n;
    long value;
    uint64_t spawns;
};

static const struct known_fib fib_32 = {32, 2178309, 3524577};
static const struct known_fib fib_20 = {20, 6765, 10945};
static const struct known_fib fib_10 = {10, 55, 88};

static void solve_fib(void *arg)
{
    const struct known_fib *known = arg;
    if (fib(known->n) != known->value)
        fail("fib(%d) is wrong", known->n);
}

static uint64_t fib_step(skua_pool *pool, bool quick)
{
    struct known_fib known = quick ? fib_20 : fib_32;
    skua_run(pool, solve_fib, &known);
    return known.spawns;
}

static void search_tree(void *tree)
{
    struct uts_node root = uts_root(tree);
    if (!uts_is_expected(tree, uts(tree, &root)))
        fail("the search found another tree");
}

/* Each node spawns all its children but one, which makes a spawn for every leaf but one. */
static uint64_t tree_step(skua_pool *pool, bool quick)
{
    struct uts_tree tree = quick ? uts_small_binomial : uts_t3;
    skua_run(pool, search_tree, &tree);
    return tree.expected.leaves - 1;
}

static uint64_t loops_step(skua_pool *pool, bool quick)
{
    unsigned loops = quick ? 2 : LOOPS_PER_STEP;
    struct costly_item items[LOOP_ITEMS];
    for (size_t i = 0; i < LOOP_ITEMS; i++)
        items[i] = (struct costly_item){.cost = 2};
    for (unsigned i = 0; i < loops; i++)
        skua_for(pool, 0, LOOP_ITEMS, visit_items, items);
    uint64_t totals[LOOP_ITEMS];
    for (size_t i = 0; i < LOOP_ITEMS; i++)
        totals[i] = items[i].total;
    visit_items(0, LOOP_ITEMS, items);
    for (size_t i = 0; i < LOOP_ITEMS; i++)
        if (totals[i] != (items[i].total - totals[i]) * loops)
            fail("item %zu was not visited once by each loop", i);
    return loops;
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static int fork_a_little(void *unused)
{
    (void)unused;
    struct known_fib known = fib_10;
    solve_fib(&known);
    return 0;
}

/* Jobs start in order, so at most one for each worker outlasts the final one. */
static uint64_t run_jobs(skua_pool *pool, job_fn *job, unsigned count)
{
    for (unsigned i = 1; i < count; i++)
        require("skua_execute", skua_execute(pool, job, NULL));
    skua_future *last;
    require("skua_submit", skua_submit(pool, job, NULL, &last));
    require("skua_future_get", skua_future_get(last, SKUA_FOREVER, NULL));
    skua_future_release(last);
    return count;
}

static uint64_t empty_jobs_step(skua_pool *pool, bool quick)
{
    return run_jobs(pool, do_nothing, quick ? QUICK_JOBS : JOBS_PER_STEP);
}

static uint64_t forking_jobs_step(skua_pool *pool, bool quick)
{
    return run_jobs(pool, fork_a_little, quick ? QUICK_JOBS : JOBS_PER_STEP);
}

#define LOAD(name, summary, step)                                              \
    {                                                                          \
        "count-" name, FAMILY_COUNTS, summary, &counting, &(const struct load) \
        {                                                                      \
            step                                                               \
        }                                                                      \
    }

const struct workload counted_workloads[] = {
    LOAD("fib", "tasks of fib(32), a spawn at every call", fib_step),
    LOAD("uts-t3", "tasks of Unbalanced Tree Search, the deep tree T3", tree_step),
    LOAD("loops", "loops of 512 items of some 30 ns, back to back", loops_step),
    LOAD("empty-jobs", "empty jobs from one producer", empty_jobs_step),
    LOAD("forking-jobs", "jobs that each make 88 spawns, from one producer", forking_jobs_step),
    {0},
};
