/* hooks.c: a pool's calls into the program, and its counters. */
#include "probe.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define START_FAILURE 42

static skua_pool *pool;
static struct gate gate = GATE_INIT;

/* One letter for each hook that has run. */
static char events[32];
static atomic_size_t event_count;

static void record(char event)
{
    events[event_count++] = event;
}

static int on_start(void *arg)
{
    CHECK(arg == events);
    record('<');
    return 0;
}

static void on_stop(void *arg)
{
    CHECK(arg == events && skua_pool_destroy(pool) == SKUA_DEADLOCK);
    record('>');
}

static void before(const skua_job *job, void *arg)
{
    CHECK(arg == events && ((struct probe *)job->arg)->runs == 0);
    record('b');
}

static void after(const skua_job *job, int code, void *arg)
{
    struct probe *probe = job->arg;
    CHECK(arg == events && code == probe->code && probe->releases == 1);
    CHECK(skua_pool_stats(pool).active_jobs == 1);
    record(code ? 'f' : 'a');
}

static void on_terminated(void *arg)
{
    CHECK(arg == events && skua_pool_get_state(pool) != SKUA_POOL_TERMINATED);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_DEADLOCK);
    check_load(pool, 0, 0);
    record('.');
}

static void on_failure(const skua_job *job, int code, void *arg)
{
    CHECK(arg == events && job->fn == probe_run);
    record((char)('0' + code));
}

static skua_config recorded(void)
{
    skua_config config = shape(1, 1, 1);
    config.hooks = (skua_hooks){.worker_start = on_start,
                                .worker_stop = on_stop,
                                .before_job = before,
                                .after_job = after,
                                .terminated = on_terminated,
                                .on_failure = on_failure,
                                .arg = events};
    return config;
}

Test(hooks, run_in_order_around_the_jobs_that_workers_run)
{
    skua_config config = recorded();
    config.policy = SKUA_CALLER_RUNS;
    pool = open_pool_with(config);
    struct probe probes[] = {{.gate = &gate}, {0}, {.code = 1}, {0}};
    start(pool, &probes[0]);
    give(pool, &probes[1]);
    CHECK(skua_future_cancel(probes[1].future));
    give(pool, &probes[2]);
    give(pool, &probes[3]);
    gate_open(&gate);
    close_pool(pool);
    expect(&probes[0], SKUA_OK);
    expect(&probes[1], SKUA_CANCELLED);
    expect(&probes[2], SKUA_FAILED);
    expect(&probes[3], SKUA_OK);
    cr_assert_str_eq(events, "<babf>.");
}

Test(hooks, an_unused_pool_terminates_inside_shutdown)
{
    pool = open_pool_with(recorded());
    skua_shutdown(pool);
    CHECK(skua_pool_get_state(pool) == SKUA_POOL_TERMINATED);
    close_pool(pool);
    cr_assert_str_eq(events, ".");
}

static int fail_to_start(void *unused)
{
    (void)unused;
    gate_wait(&gate);
    return START_FAILURE;
}

static void check_broken_start(size_t cancelled)
{
    skua_config config = recorded();
    config.queue_capacity = 2;
    config.hooks.worker_start = fail_to_start;
    pool = open_pool_with(config);
    struct probe probes[4] = {0};
    for (size_t i = 0; i < 3; i++)
        give(pool, &probes[i]);
    CHECK(skua_future_cancel(probes[cancelled].future));
    gate_open(&gate);
    CHECK(skua_await_termination(pool, 5000 * MS) == SKUA_OK);
    for (size_t i = 0; i < 3; i++) {
        int code;
        skua_status status = skua_future_get(probes[i].future, 0, &code);
        CHECK(i == cancelled ? status == SKUA_CANCELLED : code == START_FAILURE);
        check_ended(&probes[i], 0);
        skua_future_release(probes[i].future);
    }
    CHECK(offer(pool, &probes[3]) == SKUA_SHUTDOWN);
    CHECK(skua_pool_stats(pool).start_failure == START_FAILURE);
    close_pool(pool);
    cr_assert_str_eq(events, ".");
}

Test(start_failure, fails_the_jobs_behind_a_cancelled_one)
{
    check_broken_start(1);
}

Test(start_failure, ends_a_pool_whose_last_entry_is_cancelled)
{
    check_broken_start(2);
}

Test(start_failure, of_prestarted_workers_ends_the_pool)
{
    skua_config config = shape(3, 3, 0);
    config.hooks.worker_start = fail_to_start;
    pool = open_pool_with(config);
    CHECK(skua_pool_prestart(pool, 3) == 3);
    give_job(pool, do_nothing, NULL);
    gate_open(&gate);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_pool_stats(pool).failed == 1);
    close_pool(pool);
}

Test(failures, only_the_unread_reach_the_handler)
{
    skua_config config = shape(1, 1, 8);
    config.hooks = (skua_hooks){.on_failure = on_failure, .arg = events};
    pool = open_pool_with(config);
    struct probe probes[] = {{.code = 1}, {.code = 2}, {.code = 3}, {.code = 4}};
    give_job(pool, probe_run, &probes[0]);
    for (size_t i = 1; i < LENGTH(probes); i++)
        give(pool, &probes[i]);
    expect(&probes[1], SKUA_FAILED);
    CHECK(idle_stats(pool).unread_failures == 1);
    skua_future_release(probes[2].future);
    CHECK(skua_pool_stats(pool).unread_failures == 2);
    close_pool(pool);
    skua_future_release(probes[3].future);
    cr_assert_str_eq(events, "134");
}

Test(failures, the_default_handler_prints_at_a_bounded_rate)
{
    FILE *log = tmpfile();
    int standard_error = dup(STDERR_FILENO);
    CHECK(log && dup2(fileno(log), STDERR_FILENO) >= 0);
    int64_t began = monotonic_ns();
    skua_config config = skua_config_single();
    config.name = "100%s";
    pool = open_pool_with(config);
    struct probe failing = {.code = 5};
    for (int i = 0; i < 1000; i++)
        give_job(pool, probe_run, &failing);
    uint64_t unread = idle_stats(pool).unread_failures;
    close_pool(pool);
    CHECK(dup2(standard_error, STDERR_FILENO) >= 0 && fseek(log, 0, SEEK_SET) == 0);

    int64_t lines = 0;
    for (char line[256]; fgets(line, sizeof line, log); lines++)
        CHECK(strstr(line, "\"100%s\"") && strstr(line, "code 5"));
    CHECK(unread == 1000 && lines >= 1 && lines <= 11 + (monotonic_ns() - began) / (100 * MS));
    CHECK(fclose(log) == 0);
}

Test(counters, follow_each_outcome_and_outlive_the_workers)
{
    pool = open_pool_with(shape(1, 2, 2));
    struct probe probes[] = {{.gate = &gate}, {0}, {0}, {.gate = &gate, .code = 1}, {0}, {0}};
    for (size_t i = 0; i < 4; i++)
        give(pool, &probes[i]);
    CHECK(offer(pool, &probes[4]) == SKUA_FULL);
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.active_jobs == 2 && stats.waiting_jobs == 2 && stats.completed == 0);
    CHECK(skua_pool_set_policy(pool, SKUA_DISCARD_OLDEST) == SKUA_OK);
    give(pool, &probes[5]);
    CHECK(skua_future_cancel(probes[2].future));
    gate_open(&gate);
    expect(&probes[0], SKUA_OK);
    expect(&probes[1], SKUA_DROPPED);
    expect(&probes[2], SKUA_CANCELLED);
    expect(&probes[3], SKUA_FAILED);
    expect(&probes[5], SKUA_OK);
    skua_shutdown(pool);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    stats = skua_pool_stats(pool);
    CHECK(stats.threads == 0 && stats.active_jobs == 0 && stats.peak_threads == 2);
    CHECK(stats.completed == 3 && stats.done == 2 && stats.failed == 1 && stats.refused == 1);
    CHECK(stats.cancelled == 1 && stats.dropped == 1 && stats.unread_failures == 0);
    close_pool(pool);
}
