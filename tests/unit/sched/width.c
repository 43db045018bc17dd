/* P5: fork/join uses as many threads as the pool is wide, and no more. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

static void spawn_and_linger(void *unused)
{
    (void)unused;
    unsigned counters[200] = {0};
    skua_task tasks[LENGTH(counters)];
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_spawn(&tasks[i], count_task, &counters[i]);
    compute_for(20 * MS);
    for (size_t i = 0; i < LENGTH(tasks); i++)
        CHECK(counters[i] == 0);
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_sync(&tasks[i]);
}

Test(width, a_visitor_fills_a_pool_of_one)
{
    skua_pool *pool = open_pool(1);
    skua_run(pool, spawn_and_linger, NULL);
    check_loop(pool, 100000);
    cr_assert_eq(thread_supply.requests, 0);
    close_pool(pool);
}

Test(width, running_jobs_count)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        struct gate gate = GATE_INIT;
        size_t before = thread_supply.requests;
        occupy(pool, workers - 1, &gate);
        skua_run(pool, spawn_and_linger, NULL);
        cr_assert_eq(thread_supply.requests - before, workers - 1);
        gate_open(&gate);
        close_pool(pool);
    }
}

static void wait_at_gate(void *gate)
{
    gate_wait(gate);
}

static void offer_more_than_the_width(void *width)
{
    size_t helpers = *(size_t *)width - 1;
    struct gate gate = GATE_INIT;
    skua_task tasks[MOST_WORKERS];
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_spawn(&tasks[i], wait_at_gate, &gate);
    gate_await_arrivals(&gate, helpers);
    compute_for(20 * MS);
    CHECK(gate_arrivals(&gate) == helpers && thread_supply.requests == helpers);
    gate_open(&gate);
    for (size_t i = 0; i < LENGTH(tasks); i++)
        skua_sync(&tasks[i]);
}

static void fork_if_told(size_t begin, size_t end, void *width)
{
    (void)end;
    if (begin == 0 && width)
        offer_more_than_the_width(width);
}

Test(width, the_caller_of_a_brief_loop_counts_once_it_forks)
{
    skua_pool *pool = open_pool(2);
    for (int round = 0; round < 1000; round++)
        skua_for(pool, 0, 2, fork_if_told, NULL);
    skua_for(pool, 0, 2, fork_if_told, &(size_t){2});
    close_pool(pool);
}

Test(width, a_large_maximum_widens_it_to_the_cpus_only)
{
    size_t cpus = skua_cpu_count();
    if (cpus >= MOST_WORKERS)
        cr_skip_test("too many CPUs");
    skua_config config = fixed_size(MOST_WORKERS);
    config.core_threads = 0;
    skua_pool *pool = open_pool_with(config);
    cr_assert_eq(skua_loop_participants(pool, NULL), cpus);
    skua_run(pool, offer_more_than_the_width, &cpus);
    close_pool(pool);
}

static atomic_bool sibling_ran;

static void await_sibling(void *unused)
{
    (void)unused;
    POLL_UNTIL(sibling_ran);
}

static void run_sibling(void *unused)
{
    (void)unused;
    sibling_ran = true;
}

/* The sibling is spawned when the pool is at its width, and its owner may not run it. */
static void park_above_a_sibling(void *unused)
{
    sibling_ran = false;
    struct theft theft;
    skua_task sibling;
    have_stolen(&theft, await_sibling, unused);
    skua_spawn(&sibling, run_sibling, unused);
    skua_sync(&theft.task);
    skua_sync(&sibling);
}

Test(width, a_waiter_that_parks_makes_room_for_a_worker)
{
    skua_pool *pool = open_pool(2);
    for (size_t round = test_size(100, 10000); round > 0; round--)
        skua_run(pool, park_above_a_sibling, NULL);
    close_pool(pool);
}

static int spawn_under_a_visitor(void *gate)
{
    unsigned runs = 0;
    skua_task task;
    skua_spawn(&task, count_task, &runs);
    gate_open(gate);
    POLL_UNTIL(__atomic_load_n(&runs, __ATOMIC_RELAXED) == 1);
    skua_sync(&task);
    return 0;
}

static void stay_until_the_job_has_spawned(void *gate)
{
    give_job(NULL, spawn_under_a_visitor, gate);
    gate_wait(gate);
}

Test(width, a_visitor_that_leaves_makes_room_for_a_worker)
{
    for (int round = 0; round < 20; round++) {
        skua_pool *pool = open_pool(2);
        struct gate gate = GATE_INIT;
        skua_run(pool, stay_until_the_job_has_spawned, &gate);
        close_pool(pool);
    }
}
