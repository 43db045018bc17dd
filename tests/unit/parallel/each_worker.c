/* skua_on_each_worker() reaches every worker once, whatever that is doing. */
#include "../sched/rig.h"
#include "../sched/shims.h"

#include <criterion/criterion.h>

static _Thread_local const void *last_round;

static void count_once(void *count)
{
    CHECK(last_round != count);
    last_round = count;
    ++*(atomic_size_t *)count;
}

static void count_call(void *count)
{
    ++*(atomic_size_t *)count;
}

static size_t count_workers(skua_pool *pool)
{
    atomic_size_t count = 0;
    CHECK(skua_on_each_worker(pool, count_call, &count) == SKUA_OK);
    return count;
}

Test(each_worker, starts_the_core_threads_and_wakes_sleepers)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        atomic_size_t counts[3] = {0};
        for (size_t round = 0; round < LENGTH(counts); round++) {
            cr_assert_eq(skua_on_each_worker(pool, count_once, &counts[round]), SKUA_OK);
            cr_assert_eq(counts[round], workers);
            if (round == 1)
                POLL_UNTIL(sound_sleepers == workers);
        }
        cr_assert_null(last_round);
        close_pool(pool);
    }
}

static int resubmit(void *is_over)
{
    if (!*(atomic_bool *)is_over)
        (void)!skua_execute(NULL, resubmit, is_over);
    return 0;
}

Test(each_worker, goes_ahead_of_endless_jobs)
{
    skua_pool *pool = open_pool(2);
    atomic_bool is_over = false;
    for (int i = 0; i < 8; i++)
        give_job(pool, resubmit, &is_over);
    for (int round = 0; round < 20; round++)
        cr_assert_eq(count_workers(pool), 2);
    is_over = true;
    close_pool(pool);
}

static int count_from_inside(void *gate)
{
    gate_meet(gate, 3);
    for (int round = 0; round < 10; round++)
        CHECK(count_workers(NULL) == 3);
    return 0;
}

Test(each_worker, all_workers_may_call_it_at_once)
{
    skua_pool *pool = open_pool(3);
    struct gate gate = GATE_INIT;
    for (int i = 0; i < 3; i++)
        give_job(pool, count_from_inside, &gate);
    cr_assert_eq(count_workers(pool), 3);
    cr_assert_eq(skua_await_idle(pool, SKUA_FOREVER), SKUA_OK);
    close_pool(pool);
}

static void do_nothing(skua_gang *gang, size_t member, void *unused)
{
    (void)gang;
    (void)member;
    (void)unused;
}

Test(each_worker, reaches_workers_that_a_gang_has_kept)
{
    skua_config config = fixed_size(2);
    config.spin_ns = SKUA_FOREVER;
    skua_pool *pool = open_pool_with(config);
    cr_assert_eq(skua_gang_run(pool, 5, do_nothing, NULL), SKUA_OK);
    cr_assert_eq(count_workers(pool), 2);
    close_pool(pool);
}

Test(each_worker, does_not_wait_for_workers_that_exit)
{
    skua_config config = skua_config_cached(4);
    config.keep_alive_ns = 20000;
    config.spin_ns = 0;
    config.policy = SKUA_BLOCK;
    skua_pool *pool = open_pool_with(config);
    atomic_bool is_over = true;
    for (size_t round = test_size(200, 20000); round > 0; round--) {
        give_job(pool, resubmit, &is_over);
        compute_for((int64_t)(round % 50) * 2000);
        cr_assert_leq(count_workers(pool), 4);
    }
    close_pool(pool);
}

Test(each_worker, refuses_what_it_cannot_do)
{
    skua_pool *pool = open_pool(2);
    cr_assert_eq(skua_on_each_worker(pool, NULL, NULL), SKUA_INVALID);
    cr_assert_eq(count_workers(pool), 2);
    atomic_size_t count = 0;
    supply_limit(&memory_supply, 0);
    cr_assert_eq(skua_on_each_worker(pool, count_call, &count), SKUA_NO_RESOURCES);
    supply_restore(&memory_supply);
    cr_assert_eq(count, 0);
    close_pool(pool);
}
