/* blocking.c: blocking regions, and the spare threads that they allow. */
#include "unit/executor/probe.h"

#include <criterion/criterion.h>

static struct gate gate = GATE_INIT;

static skua_pool *open_with_spares(size_t threads, size_t spares, size_t capacity)
{
    skua_config config = shape(threads, threads, capacity);
    config.spare_threads = spares;
    config.policy = SKUA_BLOCK;
    return open_pool_with(config);
}

static int wait_at(void *at)
{
    gate_wait(at);
    return 0;
}

static int block_at(void *at)
{
    return skua_blocking(wait_at, at);
}

Test(blocking, returns_the_code_also_outside_a_pool)
{
    struct probe probe = {.code = 42};
    CHECK(skua_blocking(probe_run, &probe) == 42 && ran_here(&probe));
}

Test(blocking, lets_spares_take_jobs_up_to_the_cap_and_sheds_them)
{
    skua_pool *pool = open_with_spares(1, 2, 8);
    struct gate first = GATE_INIT;
    occupy(pool, 1, &first);
    for (int i = 0; i < 5; i++)
        give_job(pool, block_at, &gate);
    gate_open(&first);
    gate_await_arrivals(&gate, 3);
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.blocked_threads == 3 && stats.thread_limit == 3 && stats.max_threads == 1);
    check_load(pool, 3, 2);

    gate_open(&gate);
    stats = idle_stats(pool);
    CHECK(stats.done == 6 && stats.peak_threads == 3 && stats.thread_limit == 1);
    POLL_UNTIL(skua_pool_stats(pool).threads == 1);
    close_pool(pool);
}

/* The job arrives before, during or after the start of the region. */
Test(blocking, strands_no_job_that_races_with_it)
{
    for (size_t capacity = 0; capacity < 2; capacity++) {
        skua_pool *pool = open_with_spares(1, 1, capacity);
        for (int round = 0; round < 200; round++) {
            struct gate held = GATE_INIT;
            give_job(pool, block_at, &held);
            in_job(pool, do_nothing, NULL);
            gate_open(&held);
            CHECK(idle_stats(pool).peak_threads <= 2);
        }
        close_pool(pool);
    }
}

static void open_gate(void *at)
{
    gate_open(at);
}

static void wait_for_own_child(void *at)
{
    skua_task task;
    skua_spawn(&task, open_gate, at);
    block_at(at);
    skua_sync(&task);
}

Test(blocking, lets_another_thread_take_a_task_of_a_worker_or_a_visitor)
{
    skua_pool *pool = open_with_spares(1, 1, 1);
    skua_run(pool, wait_for_own_child, &(struct gate)GATE_INIT);
    run_as_job(pool, wait_for_own_child, &gate);
    close_pool(pool);
}

Test(blocking, starts_nothing_without_work_or_past_a_set_maximum)
{
    skua_pool *pools[] = {open_with_spares(1, 1, 1), open_pool_with(shape(1, 1, 1))};
    give_job(pools[0], block_at, &gate);
    give_job(pools[1], block_at, &gate);
    gate_await_arrivals(&gate, 2);
    give_job(pools[1], do_nothing, NULL);
    check_load(pools[0], 1, 0);
    check_load(pools[1], 1, 1);
    gate_open(&gate);
    close_pool(pools[0]);
    close_pool(pools[1]);
}

Test(blocking, has_spares_by_default)
{
    skua_pool *pool = open_pool_with(skua_config_cpu());
    size_t jobs = skua_pool_stats(pool).max_threads + 3;
    for (size_t i = 0; i < jobs; i++)
        give_job(pool, block_at, &gate);
    gate_await_arrivals(&gate, jobs);
    gate_open(&gate);
    close_pool(pool);
}

static int use_the_pool(void *pool)
{
    CHECK(skua_pool_stats(pool).blocked_threads == 1);
    check_tree(pool, 1000);
    check_loop(pool, 1000);
    return (int)skua_sleep(MS);
}

static int nest_once(void *pool)
{
    return skua_blocking(use_the_pool, pool) + use_the_pool(pool);
}

static int nest_twice(void *pool)
{
    return skua_blocking(nest_once, pool);
}

Test(blocking, nests_and_leaves_the_counts_right)
{
    skua_pool *pool = open_with_spares(2, 2, 8);
    in_job(pool, nest_twice, pool);
    CHECK(idle_stats(pool).blocked_threads == 0);
    size_t width = 2;
    run_as_job(pool, meet_children, &width);
    close_pool(pool);
}
