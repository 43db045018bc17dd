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

static void lose(void (*fn)(void *), void *arg)
{
    struct theft theft = {0};
    have_stolen(&theft, fn, arg);
    skua_sync(&theft.task);
}

static void lose_a_grandchild(void *unused)
{
    (void)unused;
    lose(lose_a_task, &(unsigned){0});
}

static void loop_with_a_helper(void *meeting)
{
    skua_for(NULL, 0, 2, meet_in_loop, meeting);
}

static void lose_a_loop(void *unused)
{
    (void)unused;
    struct gate meeting = GATE_INIT;
    lose(loop_with_a_helper, &meeting);
}

/* The counts after one more call, of which the workers' and the callers' must make the whole. */
static skua_stats after_call(skua_pool *pool, void (*fn)(void *))
{
    skua_run(pool, fn, NULL);
    skua_stats stats = skua_pool_stats(pool);
    skua_worker_stats workers[2] = {0};
    CHECK(skua_pool_workers(pool, workers, 2) <= 2);
    CHECK(stats.steals == stats.caller_steals + workers[0].steals + workers[1].steals);
    CHECK(stats.joins == stats.caller_joins + workers[0].joins + workers[1].joins);
    return stats;
}

Test(stats, tell_the_callers_steals_and_joins_from_the_workers)
{
    skua_pool *pool = open_pool(2);
    /* The second worker may be quicker than the caller. */
    POLL_UNTIL(after_call(pool, lose_a_grandchild).caller_steals > 0);
    POLL_UNTIL(after_call(pool, lose_a_loop).caller_joins > 0);
    CHECK(skua_pool_stats(pool).caller_busy_ns == 0);
    close_pool(pool);
}

static int meet_in_task(void *meeting)
{
    gate_meet(meeting, 2);
    return 0;
}

Test(stats, count_each_task_and_node_for_the_thread_that_ran_it)
{
    skua_pool *pool = open_pool(2);
    skua_group *group;
    skua_graph *graph;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK && skua_graph_create(&graph) == SKUA_OK);
    for (int i = 0; i < 2; i++)
        skua_group_spawn(group, meet_in_task, &gate, 0);
    for (int i = 0; i < 1000; i++) {
        skua_group_spawn(group, do_nothing, NULL, 0);
        SKUA_SPAWN_ORDERED(group, do_nothing, i, {pool, (skua_access_mode)(i / 4 % 3)});
        skua_graph_add(graph, NULL, do_nothing, NULL);
    }
    CHECK(skua_group_wait(group, NULL) == SKUA_OK && skua_pool_stats(pool).tasks == 2002);
    CHECK(skua_graph_run(graph, pool, NULL) == SKUA_OK);

    skua_stats stats = skua_pool_stats(pool);
    skua_worker_stats workers[2] = {0};
    CHECK(skua_pool_workers(pool, workers, 2) <= 2);
    CHECK(stats.tasks == 3002 && stats.caller_tasks > 0 && stats.caller_tasks < stats.tasks);
    CHECK(stats.tasks == stats.caller_tasks + workers[0].tasks + workers[1].tasks);
    skua_graph_destroy(graph);
    skua_group_destroy(group);
    close_pool(pool);
}

#define CALLERS 70 /* more than have a context kept for them */

static void meet_while_timed(void *pool)
{
    gate_meet(&gate, CALLERS);
    POLL_UNTIL(skua_pool_stats(pool).caller_busy_ns >= BRIEF);
}

static void *call_timed(void *pool)
{
    skua_run(pool, meet_while_timed, pool);
    return NULL;
}

Test(stats, callers_busy_time_runs_during_a_call_stands_in_between_and_outlives_the_caller)
{
    int64_t began = monotonic_ns();
    skua_config config = fixed_size(2);
    config.timing = true;
    skua_pool *pool = open_pool_with(config);
    on_threads(CALLERS, call_timed, pool);
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.caller_busy_ns >= BRIEF && stats.busy_ns == 0);
    CHECK(stats.caller_busy_ns <= CALLERS * (monotonic_ns() - began));

    skua_group *group;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK); /* to have one is not to be busy */
    CHECK(skua_pool_stats(pool).caller_busy_ns == stats.caller_busy_ns);
    skua_group_destroy(group);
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
