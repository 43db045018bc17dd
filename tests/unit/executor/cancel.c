/* cancel.c: taking waiting jobs back, and asking running ones to stop. */
#include "probe.h"

#include <criterion/criterion.h>

static struct full full;

Test(cancel, a_waiting_job_settles_and_gives_its_room_back_at_once)
{
    fill(&full, SKUA_ABORT);
    CHECK(skua_future_cancel(full.waiting.future));
    CHECK(!skua_future_cancel(full.waiting.future));
    CHECK(skua_future_state(full.waiting.future) == SKUA_JOB_CANCELLED);
    check_ended(&full.waiting, 0);
    check_load(full.pool, 1, 0);
    struct probe next = {0};
    give(full.pool, &next);
    finish(&full, SKUA_CANCELLED);
    expect(&next, SKUA_OK);
}

static void submit_and_cancel(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct probe probe = {0};
        give(full.pool, &probe);
        CHECK(skua_future_remove(probe.future));
        expect(&probe, SKUA_CANCELLED);
    }
}

Test(cancel, cancelled_jobs_behind_a_live_one_hold_no_room_and_are_not_drained)
{
    fill_with(&full, shape(1, 1, 2));
    submit_and_cancel(10000);
    check_load(full.pool, 1, 1);
    CHECK(skua_shutdown_now(full.pool) == 1);
    finish(&full, SKUA_CANCELLED);
}

Test(cancel, the_jobs_that_survive_many_cancels_start_in_order)
{
    static struct probe survivors[300];
    fill_with(&full, shape(1, 1, LENGTH(survivors) + 2));
    for (size_t i = 0; i < LENGTH(survivors); i++) {
        give(full.pool, &survivors[i]);
        submit_and_cancel(i % 50);
    }
    finish(&full, SKUA_OK);
    expect_all(survivors, LENGTH(survivors), SKUA_OK);
    for (size_t i = 1; i < LENGTH(survivors); i++)
        CHECK(survivors[i].turn == survivors[i - 1].turn + 1);
}

Test(remove, takes_the_oldest_plain_match_and_nothing_else)
{
    fill_with(&full, shape(1, 1, 4));
    struct probe twice = {0};
    struct probe between = {0};
    give_job(full.pool, probe_run, &twice);
    give_job(full.pool, probe_run, &between);
    give_job(full.pool, probe_run, &twice);
    CHECK(!skua_remove(full.pool, probe_run, &full.running));
    CHECK(!skua_remove(full.pool, probe_run, &full.waiting));
    CHECK(!skua_remove(full.pool, do_nothing, &twice) && !skua_remove(full.pool, NULL, &twice));
    CHECK(skua_remove(full.pool, probe_run, &twice));
    check_load(full.pool, 1, 3);
    CHECK(skua_pool_stats(full.pool).cancelled == 1);
    finish(&full, SKUA_OK);
    CHECK(twice.runs == 1 && between.turn < twice.turn);
}

Test(remove, leaves_a_running_job_alone)
{
    fill(&full, SKUA_ABORT);
    CHECK(!skua_future_remove(full.running.future));
    finish(&full, SKUA_OK);
    CHECK(!full.running.saw_stop);
}

Test(stop, a_running_job_settles_only_when_it_returns_and_the_next_is_not_asked)
{
    fill(&full, SKUA_ABORT);
    CHECK(!skua_future_cancel(full.running.future));
    CHECK(skua_future_get(full.running.future, BRIEF, NULL) == SKUA_TIMEOUT);
    finish(&full, SKUA_OK);
    CHECK(full.running.saw_stop && !full.waiting.saw_stop);
}

Test(stop, ends_a_sleep_and_the_future_reports_what_the_job_returns)
{
    skua_pool *pool = open_pool(1);
    struct probe sleeper = {.sleeps = true, .code = 4};
    start(pool, &sleeper);
    await_sleepers(1);
    CHECK(!skua_future_cancel(sleeper.future));
    expect(&sleeper, SKUA_FAILED);
    close_pool(pool);
}

Test(stop, is_never_requested_outside_a_job)
{
    int64_t began = monotonic_ns();
    CHECK(skua_sleep(BRIEF) == SKUA_OK && monotonic_ns() - began >= BRIEF);
    CHECK(skua_sleep(-1) == SKUA_OK && !skua_stop_requested());
}

static void check_stop(void *unused)
{
    (void)unused;
    CHECK(skua_stop_requested());
}

static int fork_after_stop(void *unused)
{
    struct theft theft;
    have_stolen(&theft, check_stop, unused);
    skua_sync(&theft.task);
    check_loop(NULL, 10000);
    return skua_sleep(0) != SKUA_STOPPED;
}

Test(stop, reaches_stolen_tasks_and_shortens_no_loop)
{
    skua_pool *pool = open_pool(2);
    in_stopped_job(pool, fork_after_stop, NULL);
    close_pool(pool);
}

static int try_every_wait(void *unused)
{
    (void)unused;
    skua_future *pending = full.waiting.future;
    size_t index;
    CHECK(skua_future_get(pending, SKUA_FOREVER, NULL) == SKUA_STOPPED);
    CHECK(skua_wait_any(&pending, 1, SKUA_FOREVER, &index) == SKUA_STOPPED);
    CHECK(skua_wait_all(&pending, 1, SKUA_FOREVER) == SKUA_STOPPED);
    CHECK(skua_await_idle(full.pool, SKUA_FOREVER) == SKUA_STOPPED);
    CHECK(skua_await_termination(full.pool, SKUA_FOREVER) == SKUA_STOPPED);
    return 0;
}

Test(stop, ends_the_waits_and_leaves_their_jobs_alive)
{
    fill(&full, SKUA_ABORT);
    skua_pool *other = open_pool(1);
    in_stopped_job(other, try_every_wait, NULL);
    close_pool(other);
    finish(&full, SKUA_OK);
}

static int cancel_and_get(void *sleeper)
{
    CHECK(!skua_future_cancel(((struct probe *)sleeper)->future));
    expect(sleeper, SKUA_OK);
    return 0;
}

Test(stop, does_not_end_a_get_after_a_cancel)
{
    skua_pool *pool = open_pool(2);
    struct probe sleeper = {.sleeps = true};
    start(pool, &sleeper);
    await_sleepers(1);
    in_stopped_job(pool, cancel_and_get, &sleeper);
    close_pool(pool);
}
