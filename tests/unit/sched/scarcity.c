/* P6 and P15: when memory or threads run out, work runs on what there is, and none is lost. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>

enum {
    CHILDREN = 6000,
    JOBS = 100
};

SKUA_TASK(size_t, count_and_double, (unsigned *, counters)(size_t, index))
{
    count_task(&counters[index]);
    return 2 * index;
}

/* `supply`, unless it is NULL, comes back half-way through the spawns. */
static void spawn_many(void *supply)
{
    static count_and_double_task tasks[CHILDREN];
    unsigned *counters = new_counters(CHILDREN);
    for (size_t i = 0; i < CHILDREN; i++) {
        if (supply && i == CHILDREN / 2)
            supply_restore(supply);
        tasks[i] = count_and_double_spawn(counters, i);
    }
    for (size_t i = 0; i < CHILDREN; i++) {
        size_t index = i * 7 % CHILDREN;
        CHECK(count_and_double_sync(tasks[index]) == 2 * index);
    }
    check_counters(counters, CHILDREN);
}

static void use_every_call(size_t workers, struct supply *supply)
{
    skua_config config = fixed_size(workers);
    skua_pool *pool = NULL;
    skua_status status = skua_pool_create(&pool, &config);
    if (status != SKUA_OK) {
        CHECK(status == SKUA_NO_RESOURCES && !pool);
        return;
    }
    check_tree(pool, 2000);
    check_loop(pool, 2000);
    skua_run(pool, spawn_many, NULL);

    unsigned *counters = new_counters(JOBS);
    for (size_t i = 0; i < JOBS; i++) {
        status = skua_execute(pool, count_job, &counters[i]);
        CHECK(status == SKUA_OK || status == SKUA_NO_RESOURCES);
        if (status != SKUA_OK)
            count_task(&counters[i]);
    }
    skua_run(pool, spawn_many, supply);
    close_pool(pool);
    check_counters(counters, JOBS);
}

static void run_out_at_each_point(struct supply *supply, size_t points)
{
    FOR_EACH_WORKER_COUNT (workers) {
        for (size_t granted = 0; granted < points; granted++) {
            supply_limit(supply, granted);
            use_every_call(workers, supply);
        }
    }
    cr_assert_gt(supply->refusals, 0);
}

Test(scarcity, memory_runs_out_at_each_allocation_in_turn)
{
    run_out_at_each_point(&memory_supply, test_size(24, 200));
}

Test(scarcity, threads_run_out_at_each_start_in_turn)
{
    run_out_at_each_point(&thread_supply, test_size(4, 64));
}

Test(scarcity, work_is_done_without_even_a_default_pool)
{
    supply_limit(&memory_supply, 0);
    spawn_many(NULL);
    check_tree(NULL, 1000);
    check_loop(NULL, 1000);
    unsigned runs = 0;
    cr_assert_eq(skua_execute(NULL, count_job, &runs), SKUA_NO_RESOURCES);
    spawn_many(&memory_supply);
    run_as_job(NULL, count_task, &runs);
    cr_assert_eq(runs, 1);
}

Test(scarcity, a_job_that_no_thread_can_run_is_refused_under_either_policy)
{
    static const skua_policy policies[] = {SKUA_ABORT, SKUA_BLOCK};
    for (size_t i = 0; i < 2 * LENGTH(policies); i++) {
        skua_config config = fixed_size(2);
        config.policy = policies[i / 2];
        config.queue_capacity = i % 2;
        skua_pool *pool = open_pool_with(config);
        unsigned runs = 0;
        supply_limit(&thread_supply, 0);
        cr_assert_eq(skua_execute(pool, count_job, &runs), SKUA_NO_RESOURCES);
        supply_restore(&thread_supply);
        give_job(pool, count_job, &runs);
        close_pool(pool);
        cr_assert_eq(runs, 1);
    }
}
