/* lifecycle.c: shutdown, drain, termination and idleness. */
#include "probe.h"

#include <criterion/criterion.h>

static struct full full;

static void check_state(skua_pool_state state)
{
    CHECK(skua_pool_get_state(full.pool) == state);
}

static void await_end(void)
{
    gate_open(&full.gate);
    CHECK(skua_await_termination(full.pool, SKUA_FOREVER) == SKUA_OK);
    check_state(SKUA_POOL_TERMINATED);
    check_load(full.pool, 0, 0);
}

Test(shutdown, lets_accepted_jobs_finish_undisturbed)
{
    fill(&full, SKUA_ABORT);
    CHECK(skua_await_termination(full.pool, BRIEF) == SKUA_TIMEOUT);
    check_state(SKUA_POOL_RUNNING);
    skua_shutdown(full.pool);
    skua_shutdown(full.pool);
    CHECK(skua_await_termination(full.pool, 0) == SKUA_TIMEOUT);
    check_state(SKUA_POOL_SHUT_DOWN);
    await_end();
    CHECK(skua_shutdown_now(full.pool) == 0);
    CHECK(skua_await_termination(full.pool, 0) == SKUA_OK);
    check_state(SKUA_POOL_TERMINATED);
    finish(&full, SKUA_OK);
    CHECK(!full.running.saw_stop);
}

static int shut_down_and_fork(void *pool)
{
    skua_shutdown(pool);
    check_tree(NULL, 1 << 12);
    return skua_execute(NULL, do_nothing, NULL) != SKUA_SHUTDOWN;
}

Test(shutdown, lets_a_job_spawn_but_not_submit)
{
    skua_pool *pool = open_pool(3);
    in_job(pool, shut_down_and_fork, pool);
    close_pool(pool);
}

Test(shutdown, of_null_leaves_the_default_pool_alone)
{
    skua_shutdown(NULL);
    CHECK(skua_shutdown_now(NULL) == 0 && skua_shutdown_drain(NULL, NULL, NULL) == 0);
    CHECK(skua_pool_get_state(NULL) == SKUA_POOL_RUNNING);
}

Test(shutdown_now, cancels_waiting_jobs_and_asks_running_ones_to_stop)
{
    fill(&full, SKUA_ABORT);
    skua_shutdown(full.pool);
    CHECK(skua_shutdown_now(full.pool) == 1);
    CHECK(skua_shutdown_now(full.pool) == 0);
    check_ended(&full.waiting, 0);
    CHECK(skua_await_termination(full.pool, BRIEF) == SKUA_TIMEOUT);
    check_state(SKUA_POOL_STOPPING);
    await_end();
    finish(&full, SKUA_CANCELLED);
    CHECK(full.running.saw_stop);
}

Test(shutdown_now, reaches_jobs_without_futures_and_jobs_on_new_threads)
{
    skua_pool *pool = open_pool(2);
    struct probe sleepers[2] = {{.sleeps = true}, {.sleeps = true}};
    give_job(pool, probe_run, &sleepers[0]);
    give(pool, &sleepers[1]);
    CHECK(skua_shutdown_now(pool) == 0);
    close_pool(pool);
    expect(&sleepers[1], SKUA_OK);
    CHECK(sleepers[0].saw_stop);
}

static void submit_again(void *calls)
{
    CHECK(skua_execute(full.pool, do_nothing, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_shutdown_now(full.pool) == 0);
    CHECK(skua_pool_destroy(full.pool) == SKUA_DEADLOCK);
    ++*(int *)calls;
}

Test(shutdown_now, lets_a_release_callback_call_the_pool)
{
    fill_with(&full, shape(1, 1, 2));
    int calls = 0;
    skua_job job = {.fn = do_nothing, .arg = &calls, .release = submit_again};
    CHECK(skua_submit_with(full.pool, &job, NULL) == SKUA_OK);
    CHECK(skua_shutdown_now(full.pool) == 2 && calls == 1);
    finish(&full, SKUA_CANCELLED);
}

static void await_the_sleeper(void *sleeper)
{
    CHECK(skua_future_get(((struct probe *)sleeper)->future, SKUA_FOREVER, NULL) == SKUA_OK);
}

Test(shutdown_now, asks_before_it_releases_and_lets_no_waiting_job_start)
{
    skua_pool *pool = open_pool(1);
    struct probe sleeper = {.sleeps = true};
    struct probe last = {0};
    skua_job job = {.fn = do_nothing, .arg = &sleeper, .release = await_the_sleeper};
    start(pool, &sleeper);
    CHECK(skua_submit_with(pool, &job, NULL) == SKUA_OK);
    give(pool, &last);
    CHECK(skua_shutdown_now(pool) == 2);
    expect(&sleeper, SKUA_OK);
    expect(&last, SKUA_CANCELLED);
    close_pool(pool);
}

static void run_by_hand(const skua_job *job, void *unused)
{
    (void)unused;
    CHECK(job->fn(job->arg) == 0);
    if (job->release)
        job->release(job->arg);
}

Test(drain, hands_back_the_live_jobs_in_order)
{
    fill_with(&full, shape(1, 1, 4));
    struct probe owned = {0};
    struct probe plain = {0};
    give(full.pool, &owned);
    give_job(full.pool, probe_run, &plain);
    CHECK(skua_future_cancel(full.waiting.future));
    CHECK(skua_shutdown_drain(full.pool, run_by_hand, NULL) == 2);
    CHECK(ran_here(&owned) && ran_here(&plain) && owned.turn < plain.turn);
    check_ended(&owned, 1);
    CHECK(skua_future_get(owned.future, 0, NULL) == SKUA_CANCELLED);
    skua_future_release(owned.future);
    CHECK(skua_pool_stats(full.pool).handed_back == 2);
    check_state(SKUA_POOL_SHUT_DOWN);
    finish(&full, SKUA_CANCELLED);
    CHECK(!full.running.saw_stop);
}

static int destroy_pool(void *pool)
{
    return skua_pool_destroy(pool) != SKUA_OK;
}

Test(destroy, passes_a_stop_request_on)
{
    skua_pool *pool = open_pool(1);
    skua_pool *other = open_pool(1);
    struct probe sleeper = {.sleeps = true};
    struct probe waiting = {0};
    start(pool, &sleeper);
    give(pool, &waiting);
    in_stopped_job(other, destroy_pool, pool);
    expect(&sleeper, SKUA_OK);
    expect(&waiting, SKUA_CANCELLED);
    close_pool(other);
}

static void *give_to_full(void *probe)
{
    give(full.pool, probe);
    return NULL;
}

Test(await, counts_a_job_that_its_caller_runs)
{
    fill(&full, SKUA_CALLER_RUNS);
    struct gate gate = GATE_INIT;
    struct probe extra = {.gate = &gate};
    pthread_t caller = launch(give_to_full, &extra);
    gate_await_arrivals(&gate, 1);
    gate_open(&full.gate);
    skua_shutdown(full.pool);
    POLL_UNTIL(skua_pool_stats(full.pool).threads == 0);
    CHECK(skua_await_idle(full.pool, BRIEF) == SKUA_TIMEOUT);
    CHECK(skua_await_termination(full.pool, BRIEF) == SKUA_TIMEOUT);
    gate_open(&gate);
    finish(&full, SKUA_OK);
    await(caller);
    expect(&extra, SKUA_OK);
}

static int count_down(void *left)
{
    if (--*(int *)left > 0)
        give_job(NULL, count_down, left);
    return 0;
}

Test(await, idleness_does_not_fall_between_a_job_and_the_one_it_submits)
{
    skua_pool *pool = open_pool(3);
    CHECK(skua_await_idle(pool, 0) == SKUA_OK);
    for (int round = 0; round < 100; round++) {
        int left = 50;
        give_job(pool, count_down, &left);
        CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
        CHECK(left == 0);
    }
    close_pool(pool);
}
