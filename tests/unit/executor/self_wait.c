/* self_wait.c: jobs that wait for their own pool. */
#include "probe.h"

#include <criterion/criterion.h>

static void run_alone(skua_config config, int (*fn)(void *))
{
    skua_pool *pool = open_pool_with(config);
    in_job(pool, fn, pool);
    close_pool(pool);
}

static int wait_in_every_way(void *pool)
{
    struct probe stranger = {0};
    struct probe children[3] = {0};
    give(pool, &stranger);
    for (size_t i = 0; i < LENGTH(children); i++)
        give(pool, &children[i]);
    size_t index;
    CHECK(skua_future_get(children[0].future, BRIEF, NULL) == SKUA_TIMEOUT);
    CHECK(skua_wait_any(&children[1].future, 1, SKUA_FOREVER, &index) == SKUA_OK);
    CHECK(skua_wait_all(&children[2].future, 1, SKUA_FOREVER) == SKUA_OK);
    expect_all(children, LENGTH(children), SKUA_OK);
    check_load(pool, 1, 1);
    CHECK(skua_future_cancel(stranger.future));
    expect(&stranger, SKUA_CANCELLED);
    return 0;
}

Test(self_wait, an_untimed_wait_runs_the_named_jobs_and_no_other)
{
    run_alone(shape(1, 4, SKUA_UNBOUNDED), wait_in_every_way);
}

static int get_many_children(void *pool)
{
    for (int round = 0; round < 1000; round++)
        in_job(pool, do_nothing, NULL);
    return 0;
}

Test(self_wait, children_that_have_run_leave_no_full_queue_behind)
{
    run_alone(shape(1, 1, 4), get_many_children);
}

static int fibonacci(void *number)
{
    int *n = number;
    if (*n < 2)
        return 0;
    int parts[] = {*n - 1, *n - 2};
    skua_future *future;
    CHECK(skua_submit(NULL, fibonacci, &parts[0], &future) == SKUA_OK);
    fibonacci(&parts[1]);
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(future);
    *n = parts[0] + parts[1];
    return 0;
}

Test(self_wait, recursive_jobs_finish)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_config config = shape(workers, workers, 2);
        config.policy = SKUA_BLOCK;
        skua_pool *pool = open_pool_with(config);
        int n = 18;
        in_job(pool, fibonacci, &n);
        CHECK(n == 2584);
        close_pool(pool);
    }
}

Test(self_wait, dead_entries_behind_a_waiting_job_refuse_no_child)
{
    skua_pool *pool = open_pool_with(shape(1, 1, 32));
    int n = 18;
    in_job(pool, fibonacci, &n);
    CHECK(n == 2584);
    close_pool(pool);
}

static int get_child(void *child)
{
    give(NULL, child);
    expect(child, SKUA_OK);
    return !skua_stop_requested();
}

Test(self_wait, a_job_that_its_waiter_runs_has_its_own_stop_request)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    struct probe child = {.gate = &gate};
    skua_future *parent;
    CHECK(skua_submit(pool, get_child, &child, &parent) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(!skua_future_cancel(parent));
    gate_open(&gate);
    CHECK(skua_future_get(parent, SKUA_FOREVER, NULL) == SKUA_OK && !child.saw_stop);
    skua_future_release(parent);
    close_pool(pool);
}

static int get_while_stopped(void *child)
{
    struct probe *probe = child;
    size_t index;
    give(NULL, probe);
    CHECK(skua_future_get(probe->future, SKUA_FOREVER, NULL) == SKUA_STOPPED);
    CHECK(skua_wait_any(&probe->future, 1, SKUA_FOREVER, &index) == SKUA_STOPPED);
    CHECK(skua_wait_all(&probe->future, 1, SKUA_FOREVER) == SKUA_STOPPED);
    return 0;
}

Test(self_wait, a_stopped_waiter_starts_no_job)
{
    skua_pool *pool = open_pool(1);
    struct probe child = {0};
    in_stopped_job(pool, get_while_stopped, &child);
    expect(&child, SKUA_OK);
    close_pool(pool);
}

static int await_own_pool(void *pool)
{
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_DEADLOCK);
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_DEADLOCK);
    CHECK(skua_await_idle(NULL, 0) == SKUA_DEADLOCK);
    CHECK(skua_pool_destroy(pool) == SKUA_DEADLOCK);
    return skua_pool_get_state(pool) != SKUA_POOL_RUNNING;
}

Test(self_wait, awaiting_the_pool_is_refused)
{
    run_alone(shape(1, 1, 1), await_own_pool);
}

Test(self_wait, a_job_that_its_caller_runs_is_inside_the_pool)
{
    struct full full;
    fill(&full, SKUA_CALLER_RUNS);
    in_job(full.pool, await_own_pool, full.pool);
    finish(&full, SKUA_OK);
}
