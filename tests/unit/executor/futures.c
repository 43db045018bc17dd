/* futures.c: reading a job's outcome, and waiting for several. */
#include "probe.h"

#include <criterion/criterion.h>

static struct full full;

Test(future, repeats_its_outcome_and_outlives_its_pool)
{
    skua_pool *pool = open_pool(1);
    struct probe good = {0};
    struct probe bad = {.code = -7};
    give(pool, &good);
    give(pool, &bad);
    close_pool(pool);
    CHECK(skua_future_state(good.future) == SKUA_JOB_DONE);
    CHECK(skua_future_state(bad.future) == SKUA_JOB_FAILED);
    CHECK(skua_future_get(bad.future, 0, NULL) == SKUA_FAILED);
    CHECK(!skua_future_cancel(good.future) && !skua_future_remove(bad.future));
    expect(&good, SKUA_OK);
    expect(&bad, SKUA_FAILED);
}

Test(future, a_time_out_leaves_the_job_alone)
{
    fill(&full, SKUA_ABORT);
    const int64_t timeouts[] = {INT64_MIN, -1, 0, BRIEF};
    int64_t began = monotonic_ns();
    for (size_t i = 0; i < LENGTH(timeouts); i++)
        CHECK(skua_future_get(full.waiting.future, timeouts[i], NULL) == SKUA_TIMEOUT);
    CHECK(monotonic_ns() - began >= BRIEF);
    CHECK(skua_future_state(full.running.future) == SKUA_JOB_RUNNING);
    CHECK(skua_future_state(full.waiting.future) == SKUA_JOB_WAITING);
    gate_open(&full.gate);
    CHECK(skua_future_get(full.waiting.future, SKUA_FOREVER - 1, NULL) == SKUA_OK);
    finish(&full, SKUA_OK);
}

static void *get_success(void *future)
{
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_OK);
    return NULL;
}

Test(future, wakes_every_waiter)
{
    fill(&full, SKUA_ABORT);
    pthread_t waiters[100]; /* enough that some share a channel */
    for (size_t i = 0; i < LENGTH(waiters); i++)
        waiters[i] = launch(get_success, (i % 2 ? &full.running : &full.waiting)->future);
    await_sleepers(LENGTH(waiters));
    gate_open(&full.gate);
    for (size_t i = 0; i < LENGTH(waiters); i++)
        await(waiters[i]);
    finish(&full, SKUA_OK);
}

static void wait_at(void *gate)
{
    gate_wait(gate);
}

Test(future, settles_after_the_release_callback)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    skua_job job = {.fn = do_nothing, .arg = &gate, .release = wait_at};
    skua_future *future;
    CHECK(skua_submit_with(pool, &job, &future) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(skua_future_get(future, 0, NULL) == SKUA_TIMEOUT);
    gate_open(&gate);
    get_success(future);
    skua_future_release(future);
    close_pool(pool);
}

Test(future, is_not_needed_for_the_job_or_its_release)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    struct probe given_up = {0};
    struct probe without = {0};
    skua_job job = probe_job(&without);
    occupy(pool, 1, &gate);
    give(pool, &given_up);
    skua_future_release(given_up.future);
    CHECK(skua_submit_with(pool, &job, NULL) == SKUA_OK);
    gate_open(&gate);
    close_pool(pool);
    check_ended(&given_up, 1);
    check_ended(&without, 1);
}

Test(future, null_is_harmless)
{
    skua_future *none[] = {NULL};
    size_t index;
    skua_future_release(NULL);
    CHECK(skua_future_get(NULL, 0, NULL) == SKUA_INVALID);
    CHECK(!skua_future_cancel(NULL) && !skua_future_remove(NULL));
    CHECK(skua_wait_any(none, 1, SKUA_FOREVER, &index) == SKUA_INVALID);
    CHECK(skua_wait_any(NULL, 0, SKUA_FOREVER, &index) == SKUA_INVALID);
    CHECK(skua_wait_all(none, 1, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_wait_all(NULL, 0, SKUA_FOREVER) == SKUA_OK);
    CHECK(skua_wait_all(NULL, 1, SKUA_FOREVER) == SKUA_INVALID);
}

Test(wait, spans_pools_and_passes_over_null)
{
    fill(&full, SKUA_ABORT);
    skua_pool *other = open_pool(1);
    struct probe bad = {.code = 1};
    give(other, &bad);
    skua_future *futures[] = {NULL, full.waiting.future, bad.future, full.waiting.future};
    size_t index;
    CHECK(skua_wait_any(futures, 4, SKUA_FOREVER, &index) == SKUA_OK && index == 2);
    CHECK(skua_wait_any(futures, 4, 0, NULL) == SKUA_INVALID);
    CHECK(skua_wait_any(futures, 2, BRIEF, &index) == SKUA_TIMEOUT);
    CHECK(skua_wait_all(futures, 4, BRIEF) == SKUA_TIMEOUT);
    gate_open(&full.gate);
    CHECK(skua_wait_all(futures, 4, SKUA_FOREVER) == SKUA_OK);
    check_ended(&full.waiting, 1);
    expect(&bad, SKUA_FAILED);
    close_pool(other);
    finish(&full, SKUA_OK);
}

static void *wait_for_either(void *unused)
{
    skua_future *futures[] = {full.running.future, full.waiting.future};
    size_t index;
    CHECK(skua_wait_any(futures, 2, SKUA_FOREVER, &index) == SKUA_OK && index == 1);
    return unused;
}

static void *wait_for_the_waiting(void *unused)
{
    CHECK(skua_wait_all(&full.waiting.future, 1, SKUA_FOREVER) == SKUA_OK);
    return unused;
}

Test(wait, hears_of_a_cancellation_at_once)
{
    for (int by_shutdown = 0; by_shutdown < 2; by_shutdown++) {
        fill(&full, SKUA_ABORT);
        pthread_t any = launch(wait_for_either, NULL);
        pthread_t all = launch(wait_for_the_waiting, NULL);
        await_sleepers(2);
        CHECK(by_shutdown ? skua_shutdown_now(full.pool) == 1
                          : skua_future_cancel(full.waiting.future));
        await(any);
        await(all);
        finish(&full, SKUA_CANCELLED);
    }
}
