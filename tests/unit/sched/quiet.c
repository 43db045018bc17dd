/* P7: threads without work sleep, with no time-out, and yet no wake-up is lost. */
#include "rig.h"
#include "sched/spin_credit.h"
#include "shims.h"
#include "support/rng.h"

#include <criterion/criterion.h>
#include <time.h>

static void watch(void)
{
    CHECK(nanosleep(&(struct timespec){.tv_nsec = 10 * MS}, NULL) == 0);
}

/* A thread that stays in one untimed futex wait uses no CPU and has no timer. */
static bool all_sleep_soundly(size_t others)
{
    size_t sleeps_before = sleeps_begun;
    size_t sleepers_before = sound_sleepers;
    watch();
    return sleepers_before == pool_threads() + others && sound_sleepers == sleepers_before &&
           sleeps_begun == sleeps_before;
}

Test(quiet, an_idle_pool_sleeps)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        run_as_job(pool, meet_children, &workers);
        check_tree(pool, 10000);
        check_loop(pool, 10000);
        POLL_UNTIL(all_sleep_soundly(0));
        cr_assert_eq(sound_sleepers, workers);
        close_pool(pool);
    }
}

Test(quiet, only_work_earns_a_longer_spin_and_only_so_much)
{
    struct spin_credit credit = {0};
    spin_credit_earn(&credit, SECOND);
    cr_assert_eq(credit.ns, 0, "it has done no work yet");
    spin_credit_spend(&credit, SECOND, 2 * SECOND);
    int64_t now = 2 * SECOND + 100 * (int64_t)WORK_PER_SPIN;
    spin_credit_earn(&credit, now);
    cr_assert_eq(credit.ns, 100);
    spin_credit_spend(&credit, now, now + 30);
    spin_credit_earn(&credit, now + 30);
    cr_assert_eq(credit.ns, 70);
    spin_credit_earn(&credit, 100 * SECOND);
    cr_assert_eq(credit.ns, MOST_SPIN_CREDIT);
    spin_credit_spend(&credit, 100 * SECOND, 101 * SECOND);
    cr_assert_eq(credit.ns, 0, "it has slept");
}

static void await_quiet_but_for_me(void *visitors)
{
    POLL_UNTIL(all_sleep_soundly(*(size_t *)visitors - 1));
}

static void wait_for_a_slow_thief(void *visitors)
{
    struct theft theft;
    have_stolen(&theft, await_quiet_but_for_me, visitors);
    skua_sync(&theft.task);
}

static void one_slow_item(size_t begin, size_t end, void *gate)
{
    CHECK(end - begin == 1);
    gate_meet(gate, 2);
    if (begin == 1)
        await_quiet_but_for_me(&(size_t){1});
}

Test(quiet, a_waiter_sleeps_in_a_sync_and_in_a_loop)
{
    FOR_EACH_WORKER_COUNT (helpers) {
        skua_pool *pool = open_pool(helpers + 1);
        skua_run(pool, wait_for_a_slow_thief, &(size_t){1});
        run_as_job(pool, wait_for_a_slow_thief, &(size_t){0});
        skua_for(pool, 0, 2, one_slow_item, &(struct gate)GATE_INIT);
        close_pool(pool);
    }
}

/* The owner looks busy to thieves, who must find out that it has nothing for them. */
static void fall_silent_with_nothing_to_steal(void *unused)
{
    (void)unused;
    unsigned runs = 0;
    struct theft theft;
    have_stolen(&theft, count_task, &runs);
    check_tree(NULL, 1000);
    POLL_UNTIL(all_sleep_soundly(0));
    skua_sync(&theft.task);
}

Test(quiet, thieves_sleep_beside_a_silent_owner)
{
    FOR_EACH_WORKER_COUNT (helpers) {
        skua_pool *pool = open_pool(helpers + 1);
        skua_run(pool, fall_silent_with_nothing_to_steal, NULL);
        close_pool(pool);
    }
}

static int outlast_the_caller(void *unused)
{
    (void)unused;
    await_quiet_but_for_me(&(size_t){1});
    return 0;
}

Test(quiet, a_blocked_producer_and_a_destroyer_sleep)
{
    skua_config config = fixed_size(1);
    config.queue_capacity = 0;
    config.policy = SKUA_BLOCK;
    skua_pool *pool = open_pool_with(config);
    give_job(pool, outlast_the_caller, NULL);
    give_job(pool, outlast_the_caller, NULL);
    close_pool(pool);
}

Test(quiet, a_job_wakes_few_workers_however_many_sleep)
{
    skua_config config = fixed_size(MOST_WORKERS);
    config.spin_ns = 0;
    skua_pool *pool = open_pool_with(config);
    run_as_job(pool, meet_children, &(size_t){MOST_WORKERS});
    POLL_UNTIL(all_sleep_soundly(0));
    size_t sleeps_before = sleeps_begun;
    unsigned runs = 0;
    for (int round = 0; round < 100; round++) {
        run_as_job(pool, count_task, &runs);
        POLL_UNTIL(sound_sleepers == MOST_WORKERS);
    }
    cr_assert_leq(sleeps_begun - sleeps_before, 3 * runs);
    close_pool(pool);
}

Test(quiet, a_pool_that_only_runs_jobs_never_interrupts_the_process)
{
    skua_config config = fixed_size(3);
    config.spin_ns = 0;
    skua_pool *pool = open_pool_with(config);
    size_t barriers_before = membarrier_supply.requests;
    unsigned runs = 0;
    for (int round = 0; round < 500; round++)
        run_as_job(pool, count_task, &runs);
    close_pool(pool);
    cr_assert_eq(membarrier_supply.requests, barriers_before);
}

static bool none_begins_to_sleep(void)
{
    size_t sleeps_before = sleeps_begun;
    watch();
    return sleeps_begun == sleeps_before;
}

Test(quiet, a_worker_told_to_spin_for_ever_does_not_sleep_and_can_still_be_stopped)
{
    skua_config config = fixed_size(2);
    config.spin_ns = SKUA_FOREVER;
    skua_pool *pool = open_pool_with(config);
    run_as_job(pool, meet_children, &(size_t){2});
    /* A thief may have napped while it waited for a thread that had lost its CPU. */
    POLL_UNTIL(none_begins_to_sleep());
    cr_assert_eq(sound_sleepers, 0);
    cr_assert_eq(skua_pool_stats(pool).parks, 0);
    close_pool(pool);
}

/* Each round arrives at a random moment around the time when the workers give up spinning. */
Test(quiet, no_wake_up_is_lost)
{
    struct rng rng = rng_seeded();
    FOR_EACH_WORKER_COUNT (workers) {
        skua_config config = fixed_size(workers);
        config.spin_ns = workers % 2 == 0 ? 0 : 5000;
        skua_pool *pool = open_pool_with(config);
        unsigned runs = 0;
        size_t rounds = test_size(300, 100000);
        for (size_t round = 0; round < rounds; round++) {
            compute_for((int64_t)rng_below(&rng, 10000));
            run_as_job(pool, count_task, &runs);
            compute_for((int64_t)rng_below(&rng, 10000));
            skua_run(pool, meet_children, &(size_t){workers < 3 ? workers : 3});
        }
        close_pool(pool);
        cr_assert_eq(runs, rounds);
    }
}
