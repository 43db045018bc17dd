/* P1: a spawn and sync that nobody steals asks nothing of the system. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

enum {
    LEAVES = 200000
};

static size_t costly_calls(void)
{
    return memory_supply.requests + locks_taken + system_calls;
}

static void nothing(void *unused)
{
    (void)unused;
}

/* Under an older task, so that no spawn here is the outermost. */
static void measure_tree(void *unused)
{
    skua_task outermost;
    skua_spawn(&outermost, nothing, unused);
    check_tree(NULL, LEAVES);

    size_t costly_before = costly_calls();
    size_t slow_before = slow_paths;
    check_tree(NULL, LEAVES);
    CHECK(costly_calls() == costly_before);
    /* Read-modify-writes and fences are in the slow paths alone. */
    CHECK(slow_paths - slow_before < LEAVES / 1000);
    skua_sync(&outermost);
}

Test(fast_path, a_visitor_makes_no_allocation_lock_or_system_call)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct gate gate = GATE_INIT;
        occupy(pool, workers, &gate);
        skua_run(pool, measure_tree, NULL);
        gate_open(&gate);
        close_pool(pool);
    }
    cr_assert_gt(memory_supply.requests, 0, "the shims see nothing");
    cr_assert_gt(slow_paths, 0, "the shims see nothing");
}

static void no_work(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end, (void)unused;
}

SKUA_VOID_TASK(loop_at_each_leaf, (size_t, leaves))
{
    if (leaves == 1) {
        skua_for(NULL, 0, 8, no_work, NULL);
        return;
    }
    SKUA_SPAWN(half, loop_at_each_leaf, leaves / 2);
    loop_at_each_leaf(leaves - leaves / 2);
}

static void measure_loops(void *unused)
{
    skua_task outermost;
    skua_spawn(&outermost, nothing, unused);
    size_t slow_before = slow_paths;
    loop_at_each_leaf(LEAVES);
    /* A loop that loses its CPU looks costly, so some after it are shared. */
    CHECK(slow_paths - slow_before < LEAVES / 10);
    skua_sync(&outermost);
}

Test(fast_path, holds_around_loops_that_are_not_shared)
{
    set_skua_threads("1");
    measure_loops(NULL);
    skua_pool *pool = open_pool(1);
    run_as_job(pool, measure_loops, NULL);
    close_pool(pool);
}

/* The deque's storage comes in pieces, and some of these trees straddle two. */
static void measure_trees_at_each_depth(void *unused)
{
    skua_task older[600];
    for (size_t i = 0; i < LENGTH(older); i++) {
        skua_spawn(&older[i], nothing, unused);
        size_t slow_before = slow_paths;
        check_tree(NULL, 4096);
        if (slow_paths - slow_before > 200)
            FAIL("%zu slow paths above %zu tasks", slow_paths - slow_before, i + 1);
    }
    for (size_t i = LENGTH(older); i-- > 0;)
        skua_sync(&older[i]);
}

Test(fast_path, holds_above_any_number_of_older_tasks)
{
    skua_pool *pool = open_pool(1);
    skua_run(pool, measure_trees_at_each_depth, NULL);
    close_pool(pool);
}

/* A body's first loop is shared. Inside a visit it takes what any loop takes that is shared late,
 * as one is when an interrupt makes it slow. */
static void share_a_loop(void *pool)
{
    check_loop(pool, 20);
}

Test(fast_path, repeated_visits_and_loops_allocate_nothing)
{
    skua_pool *pool = open_pool(2);
    struct gate gate = GATE_INIT;
    occupy(pool, 2, &gate);
    skua_run(pool, share_a_loop, pool);
    check_tree(pool, 20);
    size_t after_warming = memory_supply.requests;
    for (int round = 0; round < 5000; round++) {
        check_tree(pool, 20);
        check_loop(pool, 20);
    }
    cr_assert_eq(memory_supply.requests, after_warming);
    gate_open(&gate);
    close_pool(pool);
}

Test(fast_path, jobs_allocate_nothing)
{
    skua_config config = fixed_size(1);
    config.policy = SKUA_BLOCK;
    skua_pool *pool = open_pool_with(config);
    run_as_job(pool, nothing, NULL);
    size_t before = memory_supply.requests;
    unsigned *counters = new_counters(20000);
    for (size_t i = 0; i < 20000; i++)
        give_job(pool, count_job, &counters[i]);
    close_pool(pool);
    check_counters(counters, 20000);
    cr_assert_eq(memory_supply.requests, before);
}
