/* bulk.c: invoke-all and invoke-any. */
#include "probe.h"

#include <criterion/criterion.h>

#define MOST_JOBS 50

static struct probe probes[MOST_JOBS];
static skua_job jobs[MOST_JOBS];
static skua_outcome outcomes[MOST_JOBS];
static size_t chosen = SIZE_MAX;
static int code = -1;

static skua_pool *prepare(skua_config config)
{
    for (size_t i = 0; i < MOST_JOBS; i++)
        jobs[i] = probe_job(&probes[i]);
    return open_pool_with(config);
}

/* However far they got, the first `count` jobs must be over, and their outcomes true. */
static void check_over(size_t count, bool has_outcomes)
{
    for (size_t i = 0; i < count; i++) {
        CHECK(probes[i].releases == 1 && probes[i].runs <= 1);
        if (has_outcomes)
            CHECK((outcomes[i].status == SKUA_CANCELLED) == (probes[i].runs == 0));
    }
}

Test(invoke_all, waits_for_room_and_reports_each_outcome_in_order)
{
    skua_pool *pool = prepare(shape(1, 1, 1));
    probes[1].code = 9;
    CHECK(skua_invoke_all(pool, jobs, MOST_JOBS, SKUA_FOREVER, outcomes) == SKUA_OK);
    for (size_t i = 0; i < MOST_JOBS; i++) {
        check_ended(&probes[i], 1);
        CHECK(outcomes[i].status == (i == 1 ? SKUA_FAILED : SKUA_OK));
        CHECK(outcomes[i].code == probes[i].code);
    }
    CHECK(idle_stats(pool).unread_failures == 0);
    close_pool(pool);
}

Test(invoke_all, without_outcomes_leaves_failures_unread)
{
    skua_pool *pool = prepare(shape(1, 1, 4));
    probes[1].code = 9;
    CHECK(skua_invoke_all(pool, jobs, 3, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(idle_stats(pool).unread_failures == 1);
    close_pool(pool);
}

Test(invoke_all, cancels_the_rest_at_its_time_out)
{
    skua_pool *pool = prepare(shape(1, 1, 4));
    probes[1].sleeps = true;
    CHECK(skua_invoke_all(pool, jobs, 3, 4 * BRIEF, outcomes) == SKUA_TIMEOUT);
    check_over(3, true);
    CHECK(outcomes[2].status == SKUA_CANCELLED);
    close_pool(pool);
}

Test(invoke_all, with_no_time_submits_nothing)
{
    skua_pool *pool = prepare(shape(1, 1, 4));
    CHECK(skua_invoke_all(pool, jobs, 3, 0, outcomes) == SKUA_TIMEOUT);
    check_over(3, true);
    CHECK(skua_pool_stats(pool).peak_threads == 0);
    close_pool(pool);
}

Test(invoke_all, cancels_the_rest_at_a_refusal)
{
    skua_pool *pool = prepare(shape(1, 1, 1));
    probes[0].sleeps = true;
    CHECK(skua_invoke_all(pool, jobs, 4, 30000 * MS, outcomes) == SKUA_FULL);
    check_over(4, true);
    CHECK(probes[0].saw_stop && probes[1].runs == 0);
    close_pool(pool);
}

static int invoke_sleepers(void *pool)
{
    probes[0].sleeps = true;
    CHECK(skua_invoke_all(pool, jobs, 4, SKUA_FOREVER, outcomes) == SKUA_STOPPED);
    check_over(4, true);
    return 0;
}

Test(invoke_all, passes_a_stop_request_on)
{
    skua_pool *pool = prepare(shape(1, 1, 1));
    skua_pool *other = open_pool(1);
    skua_future *caller;
    CHECK(skua_submit(other, invoke_sleepers, pool, &caller) == SKUA_OK);
    await_sleepers(2);
    CHECK(!skua_future_cancel(caller));
    CHECK(skua_future_get(caller, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(caller);
    close_pool(other);
    close_pool(pool);
}

Test(bulk, invalid_input_takes_no_job)
{
    skua_pool *pool = prepare(shape(1, 1, 4));
    jobs[1].fn = NULL;
    CHECK(skua_invoke_all(pool, NULL, 0, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(skua_invoke_all(pool, NULL, 1, SKUA_FOREVER, NULL) == SKUA_INVALID);
    CHECK(skua_invoke_all(pool, jobs, 2, SKUA_FOREVER, NULL) == SKUA_INVALID);
    CHECK(skua_invoke_any(pool, jobs, 2, SKUA_FOREVER, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_invoke_any(pool, jobs, 0, SKUA_FOREVER, NULL, NULL) == SKUA_INVALID);
    close_pool(pool);
    CHECK(probes[0].runs == 0 && probes[0].releases == 0);
}

Test(bulk, a_refused_call_releases_every_job)
{
    skua_pool *pool = prepare(shape(1, 1, 4));
    heap_is_exhausted = true;
    CHECK(skua_invoke_all(pool, jobs, 2, SKUA_FOREVER, outcomes) == SKUA_NO_RESOURCES);
    CHECK(skua_invoke_any(pool, jobs + 2, 2, SKUA_FOREVER, NULL, NULL) == SKUA_NO_RESOURCES);
    heap_is_exhausted = false;
    skua_shutdown(pool);
    CHECK(skua_invoke_all(pool, jobs + 4, 2, SKUA_FOREVER, outcomes) == SKUA_SHUTDOWN);
    CHECK(skua_invoke_any(pool, jobs + 6, 2, SKUA_FOREVER, NULL, NULL) == SKUA_SHUTDOWN);
    for (size_t i = 0; i < 8; i++)
        check_ended(&probes[i], 0);
    close_pool(pool);
}

Test(invoke_any, reports_the_first_success_and_stops_the_others)
{
    skua_pool *pool = prepare(shape(3, 3, 4));
    probes[0].code = 1;
    probes[1].sleeps = true;
    CHECK(skua_invoke_any(pool, jobs, 3, SKUA_FOREVER, &chosen, &code) == SKUA_OK);
    CHECK(chosen == 2 && code == 0 && probes[1].saw_stop);
    check_over(3, false);
    CHECK(idle_stats(pool).unread_failures == 0);
    close_pool(pool);
}

Test(invoke_any, reports_the_last_failure_if_all_fail)
{
    skua_pool *pool = prepare(shape(1, 1, 1));
    for (int i = 0; i < MOST_JOBS; i++)
        probes[i].code = i + 1;
    CHECK(skua_invoke_any(pool, jobs, MOST_JOBS, SKUA_FOREVER, &chosen, &code) == SKUA_FAILED);
    CHECK(chosen == MOST_JOBS - 1 && code == MOST_JOBS);
    check_over(MOST_JOBS, false);
    close_pool(pool);
}

Test(invoke_any, with_no_time_still_submits_and_a_stopped_job_does_not_win)
{
    skua_pool *pool = prepare(shape(1, 1, 1));
    probes[0].sleeps = true;
    CHECK(skua_invoke_any(pool, jobs, 1, 0, NULL, NULL) == SKUA_TIMEOUT);
    check_ended(&probes[0], 1);
    close_pool(pool);
}

static int invoke_inside(void *unused)
{
    (void)unused;
    CHECK(skua_invoke_all(NULL, jobs, 10, SKUA_FOREVER, outcomes) == SKUA_OK);
    CHECK(skua_invoke_any(NULL, jobs + 10, 10, SKUA_FOREVER, &chosen, NULL) == SKUA_OK);
    check_over(20, false);
    return !ran_here(&probes[0]) || !ran_here(&probes[10 + chosen]);
}

Test(bulk, from_the_only_worker_finishes)
{
    skua_pool *pool = prepare(shape(1, 1, 2));
    in_job(pool, invoke_inside, NULL);
    close_pool(pool);
}

static int race_two(void *pool)
{
    return (int)skua_invoke_any(pool, jobs, 2, SKUA_FOREVER, &chosen, NULL);
}

Test(invoke_any, stops_a_loser_that_the_caller_is_running)
{
    skua_pool *pool = prepare(shape(2, 2, 4));
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    probes[0].sleeps = true;
    give_job(pool, race_two, NULL);
    POLL_UNTIL(probes[0].runs == 1);
    gate_open(&gate);
    CHECK(skua_await_idle(pool, 5000 * MS) == SKUA_OK);
    CHECK(chosen == 1);
    close_pool(pool);
}

Test(invoke_any, stops_a_loser_that_the_caller_runs_for_lack_of_room)
{
    skua_pool *pool = prepare(shape(2, 2, 0));
    struct gate gate = GATE_INIT;
    probes[0].gate = &gate;
    probes[1].sleeps = true;
    give_job(pool, race_two, NULL);
    POLL_UNTIL(probes[1].runs == 1);
    gate_open(&gate);
    CHECK(skua_await_idle(pool, 5000 * MS) == SKUA_OK);
    CHECK(chosen == 0);
    close_pool(pool);
}

Test(invoke_any, without_an_answer_leaves_failures_unread)
{
    skua_pool *pool = prepare(shape(1, 1, 4));
    probes[0].code = 1;
    probes[1] = (struct probe){.sleeps = true, .code = 2};
    skua_pool *other = open_pool(1);
    skua_future *caller;
    CHECK(skua_submit(other, race_two, pool, &caller) == SKUA_OK);
    POLL_UNTIL(probes[1].runs == 1);
    CHECK(!skua_future_cancel(caller));
    CHECK(skua_future_get(caller, SKUA_FOREVER, &code) == SKUA_FAILED && code == SKUA_STOPPED);
    CHECK(idle_stats(pool).unread_failures == 1); /* heeding the request is not one */
    skua_future_release(caller);
    close_pool(other);
    close_pool(pool);
}
