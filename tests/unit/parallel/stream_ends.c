/* stream_ends.c: failures, cancels, deadlines and stop requests. */
#include "squares.h"

#include <criterion/criterion.h>

Test(stream_ends, ends_at_the_first_failure_in_input_order)
{
    skua_pool *pool = open_pool(3);
    open_stream(pool, squares(8));
    gated = failing[0] = 1;
    failing[1] = 2;
    CHECK(push(2) == SKUA_OK);
    gate_await_arrivals(&gate, 1);
    CHECK(push(1) == SKUA_OK);
    POLL_UNTIL(mapped == 2);
    gate_open(&gate);
    CHECK(push(100) == SKUA_FAILED);
    close_stream(SKUA_FAILED);
    CHECK(code == 1 && delivered == 1);
    close_pool(pool);
}

Test(stream_ends, delivers_all_before_a_failure_anywhere_in_a_batch)
{
    skua_pool *pool = open_pool(3);
    for (failing[0] = 1; failing[0] < 300; failing[0]++) {
        open_stream(pool, squares(120));
        CHECK(push(NONE) == SKUA_FAILED);
        close_stream(SKUA_FAILED);
        CHECK(delivered == failing[0] && code == (int)failing[0]);
    }
    close_pool(pool);
}

static void *open_gate_when_the_creator_sleeps(void *arg)
{
    await_sleepers(3); /* with the second map, and the worker that has nothing to do */
    gate_open(&gate);
    return arg;
}

Test(stream_ends, asks_later_maps_to_stop_when_a_delivery_fails)
{
    skua_pool *pool = open_pool(3);
    CHECK(skua_pool_prestart(pool, 3) == 3);
    open_stream(pool, squares(4));
    gated = undeliverable = 0;
    sleeping = 1;
    CHECK(push(2) == SKUA_OK);
    POLL_UNTIL(begun == 2);
    pthread_t opener = launch(open_gate_when_the_creator_sleeps, NULL);
    close_stream(SKUA_FAILED);
    await(opener);
    CHECK(code == -7 && delivered == 1);
    close_pool(pool);
}

static void *cancel_when_all_sleep(void *arg)
{
    await_sleepers(2);
    skua_stream_cancel(stream);
    return arg;
}

Test(stream_ends, is_cancelled_from_another_thread)
{
    skua_pool *pool = open_pool(2);
    open_stream(pool, squares(4));
    sleeping = 0;
    pthread_t canceller = launch(cancel_when_all_sleep, NULL);
    CHECK(push(NONE) == SKUA_CANCELLED);
    await(canceller);
    close_stream(SKUA_CANCELLED);
    CHECK(code == 0 && delivered == 0);
    close_pool(pool);
}

Test(stream_ends, stops_a_running_map_at_its_deadline)
{
    skua_pool *pool = open_pool(2);
    skua_stream_config config = squares(4);
    config.timeout_ns = 10 * BRIEF;
    sleeping = 0;
    int64_t deadline = monotonic_ns() + config.timeout_ns;
    open_stream(pool, config);
    (void)push(1);
    POLL_UNTIL(begun == 1 || monotonic_ns() > deadline + config.timeout_ns);
    close_stream(SKUA_TIMEOUT);
    CHECK(monotonic_ns() >= deadline && delivered == 0);
    close_pool(pool);
}

Test(stream_ends, that_never_waits_still_meets_its_deadline)
{
    skua_stream_config config = squares(SKUA_AUTO);
    config.timeout_ns = BRIEF;
    open_stream(NULL, config);
    CHECK(push(NONE) == SKUA_TIMEOUT);
    close_stream(SKUA_TIMEOUT);
}

static int push_until_stopped(void *arg)
{
    open_stream(arg, squares(8));
    CHECK(push(NONE) == SKUA_STOPPED);
    close_stream(SKUA_STOPPED);
    return 0;
}

Test(stream_ends, ends_when_its_job_is_asked_to_stop)
{
    skua_pool *pool = open_pool(2);
    sleeping = 100;
    skua_future *job;
    CHECK(skua_submit(pool, push_until_stopped, NULL, &job) == SKUA_OK);
    POLL_UNTIL(begun > sleeping);
    CHECK(!skua_future_cancel(job) && skua_future_get(job, SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(delivered <= sleeping);
    skua_future_release(job);
    close_pool(pool);
}

Test(stream_ends, is_destroyed_without_further_deliveries_after_a_cancel)
{
    skua_pool *pool = open_pool(2);
    open_stream(pool, squares(8));
    sleeping = 0;
    CHECK(push(8) == SKUA_OK);
    POLL_UNTIL(begun > 0);
    skua_stream_cancel(stream);
    skua_stream_destroy(stream);
    CHECK(delivered == 0 && released == 8 && mapped == begun);
    close_pool(pool);
}

Test(stream_ends, delivers_what_it_has_accepted_when_it_is_destroyed)
{
    FOR_EACH_WORKER_COUNT (workers) {
        skua_pool *pool = open_pool(workers);
        open_stream(pool, squares(64));
        CHECK(push(200) == SKUA_OK);
        skua_stream_destroy(stream);
        CHECK(delivered == 200 && released == 200);
        close_pool(pool);
    }
}

Test(stream_ends, stops_a_map_on_the_creators_thread_at_its_deadline)
{
    skua_pool *pool = open_pool(1);
    skua_stream_config config = squares(4);
    config.timeout_ns = 10 * BRIEF;
    config.max_participants = 1;
    sleeping = 0;
    open_stream(pool, config);
    (void)push(1);
    close_stream(SKUA_TIMEOUT);
    CHECK(delivered == 0);
    close_pool(pool);
}

static int unread_failures;
static int unread_code;

static void note_failure(const skua_job *job, int failure, void *unused)
{
    CHECK(!job->fn && job->arg == &stream && !unused && released == pushed);
    unread_failures++;
    unread_code = failure;
}

Test(stream_ends, reports_a_failure_once_if_nobody_has_read_it)
{
    skua_config config = fixed_size(1);
    config.hooks.on_failure = note_failure;
    skua_pool *pool = open_pool_with(config);
    failing[0] = 3;
    open_stream(pool, squares(8));
    CHECK(push(4) == SKUA_OK);
    skua_stream_destroy(stream);
    CHECK(unread_failures == 1 && unread_code == 3 && delivered == 3);

    open_stream(pool, squares(8));
    CHECK(push(NONE) == SKUA_FAILED);
    skua_stream_destroy(stream);
    open_stream(pool, squares(8));
    CHECK(push(4) == SKUA_OK && skua_stream_flush(stream, NULL) == SKUA_FAILED);
    skua_stream_destroy(stream);
    open_stream(pool, squares(8));
    CHECK(push(4) == SKUA_OK);
    skua_stream_cancel(stream);
    skua_stream_destroy(stream);
    CHECK(unread_failures == 1);

    undeliverable = 0;
    open_stream(pool, squares(8));
    CHECK(push(1) == SKUA_OK);
    skua_stream_destroy(stream);
    CHECK(unread_failures == 2 && unread_code == -7);
    close_pool(pool);
}
