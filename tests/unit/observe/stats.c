/* stats.c: the counters that are always on. */
#include "unit/executor/probe.h"

#include <criterion/criterion.h>
#include <errno.h>

static struct gate gate = GATE_INIT;

static void queue_and_drain(skua_pool *pool, size_t jobs)
{
    struct gate held = GATE_INIT;
    occupy(pool, 1, &held);
    for (size_t i = 0; i < jobs; i++)
        give_job(pool, do_nothing, NULL);
    gate_open(&held);
    CHECK(idle_stats(pool).waiting_jobs == 0);
}

Test(stats, remember_the_deepest_queue)
{
    skua_pool *pool = open_pool_with(skua_config_single());
    queue_and_drain(pool, 7);
    CHECK(skua_pool_stats(pool).peak_waiting_jobs == 7);
    queue_and_drain(pool, 3);
    CHECK(skua_pool_stats(pool).peak_waiting_jobs == 7);
    queue_and_drain(pool, 8);
    CHECK(skua_pool_stats(pool).peak_waiting_jobs == 8);
    queue_and_drain(pool, 5000);
    size_t peak = skua_pool_stats(pool).peak_waiting_jobs;
    CHECK(peak >= 5000 - 15 && peak <= 5000);
    close_pool(pool);
}

Test(stats, count_parks_and_wake_ups)
{
    skua_pool *pool = open_pool(1);
    for (uint64_t round = 1; round <= 3; round++) {
        in_job(pool, do_nothing, NULL);
        await_sleepers(1);
        skua_stats stats = skua_pool_stats(pool);
        CHECK(stats.parks == round && stats.wakeups == round - 1);
    }
    close_pool(pool);
}

Test(stats, busy_time_runs_during_a_job_stands_in_between_and_outlives_the_worker)
{
    int64_t began = monotonic_ns();
    skua_pool *pool = open_pool(1);
    occupy(pool, 1, &gate);
    POLL_UNTIL(skua_pool_stats(pool).busy_ns >= BRIEF);
    gate_open(&gate);
    await_sleepers(1);
    int64_t busy = skua_pool_stats(pool).busy_ns;
    CHECK(busy >= BRIEF && busy <= monotonic_ns() - began);

    skua_worker_stats worker;
    CHECK(skua_pool_workers(pool, &worker, 1) == 1);
    CHECK(worker.number == 0 && worker.completed == 1 && worker.busy_ns == busy);
    skua_shutdown(pool);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_pool_workers(pool, &worker, 1) == 0 && skua_pool_stats(pool).busy_ns == busy);
    close_pool(pool);
}

static void lose_a_task(void *counter)
{
    struct theft theft = {0};
    have_stolen(&theft, count_task, counter);
    skua_sync(&theft.task);
}

static void meet_in_loop(size_t begin, size_t end, void *meeting)
{
    for (; begin < end; begin++)
        gate_meet(meeting, 2);
}

Test(stats, count_steals_and_joins)
{
    skua_pool *pool = open_pool(2);
    unsigned counter = 0;
    skua_run(pool, lose_a_task, &counter);
    CHECK(skua_pool_stats(pool).steals == 1 && skua_pool_stats(pool).joins == 0);
    skua_for(pool, 0, 2, meet_in_loop, &gate);
    CHECK(skua_pool_stats(pool).steals == 1 && skua_pool_stats(pool).joins >= 1);
    close_pool(pool);
}

Test(stats, describe_no_more_workers_than_fit)
{
    skua_pool *pool = open_pool(3);
    CHECK(skua_pool_prestart(pool, 3) == 3);
    skua_worker_stats workers[3] = {[2] = {.number = 99}};
    CHECK(skua_pool_workers(pool, NULL, 0) == 3 && skua_pool_workers(pool, workers, 2) == 3);
    CHECK(workers[0].number != workers[1].number && workers[2].number == 99);
    close_pool(pool);
}

Test(stats, writers_report_a_full_disk_and_twin_names)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.name = "twin\xfe";
    skua_pool *pools[2] = {open_pool_with(config)};
    config.name = "twin\xff"; /* which is written in the same way */
    pools[1] = open_pool_with(config);
    FILE *full = fopen("/dev/full", "w");
    CHECK(full);
    CHECK(skua_write_prometheus(pools, 2, full) == SKUA_INVALID);
    CHECK(skua_write_prometheus(pools, 1, full) == SKUA_FAILED && errno == ENOSPC);
    CHECK(skua_write_table(pools[0], full) == SKUA_FAILED);
    CHECK(skua_write_table(pools[0], NULL) == SKUA_INVALID);
    CHECK(skua_write_prometheus(NULL, 1, full) == SKUA_INVALID);
    CHECK(skua_write_prometheus(pools, SIZE_MAX / 2, full) == SKUA_INVALID);
    (void)fclose(full);
    close_pool(pools[0]);
    close_pool(pools[1]);
}
