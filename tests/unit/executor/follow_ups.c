/* follow_ups.c: done-callbacks, and jobs that follow a future. */
#include "probe.h"

#include <criterion/criterion.h>

#define CHAIN 1000000

struct call {
    unsigned turn;
    pthread_t thread;
    skua_job_state state;
};

static void note_call(skua_future *future, void *arg)
{
    static atomic_uint turns;
    struct call *call = arg;
    CHECK(call->turn == 0);
    *call = (struct call){++turns, pthread_self(), skua_future_state(future)};
}

static void on_done(skua_future *future, void (*callback)(skua_future *, void *), void *arg)
{
    CHECK(skua_future_on_done(future, callback, arg) == SKUA_OK);
}

static void check_called_here(const struct call *call, skua_job_state state)
{
    CHECK(call->state == state && pthread_equal(call->thread, pthread_self()));
}

static void follow(const struct probe *leader, skua_pool *pool, struct probe *probe)
{
    skua_job job = probe_job(probe);
    CHECK(skua_future_then(leader->future, pool, &job, &probe->future) == SKUA_OK);
}

static void wait_at_gate(skua_future *future, void *gate)
{
    (void)future;
    gate_wait(gate);
}

Test(callbacks, run_in_order_on_the_settler_after_waiters_are_woken)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    struct gate held = GATE_INIT;
    struct call calls[3] = {0};
    on_done(full.running.future, wait_at_gate, &held);
    for (size_t i = 0; i < LENGTH(calls); i++)
        on_done(full.running.future, note_call, &calls[i]);
    gate_open(&full.gate);
    expect(&full.running, SKUA_OK);
    gate_open(&held);
    expect(&full.waiting, SKUA_OK);
    close_pool(full.pool);
    for (size_t i = 0; i < LENGTH(calls); i++)
        CHECK(calls[i].turn == i + 1 && pthread_equal(calls[i].thread, full.running.thread));
}

Test(callbacks, run_at_once_for_a_drop_a_cancel_and_a_settled_future)
{
    struct full full;
    fill(&full, SKUA_DISCARD_OLDEST);
    struct call calls[3] = {0};
    struct probe newer = {0};
    on_done(full.waiting.future, note_call, &calls[0]);
    give(full.pool, &newer);
    check_called_here(&calls[0], SKUA_JOB_DROPPED);
    on_done(newer.future, note_call, &calls[1]);
    CHECK(skua_future_cancel(newer.future));
    check_called_here(&calls[1], SKUA_JOB_CANCELLED);
    finish(&full, SKUA_DROPPED);
    on_done(newer.future, note_call, &calls[2]);
    check_called_here(&calls[2], SKUA_JOB_CANCELLED);
    expect(&newer, SKUA_CANCELLED);
}

static void use_the_pool(skua_future *future, void *pool)
{
    skua_job job = {.fn = do_nothing};
    CHECK(skua_execute(pool, do_nothing, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_future_then(future, pool, &job, NULL) == SKUA_SHUTDOWN);
    CHECK(skua_pool_destroy(pool) == SKUA_DEADLOCK);
    skua_shutdown_now(pool);
}

Test(callbacks, hold_no_lock_during_a_shutdown)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    struct probe next = {0};
    follow(&full.running, full.pool, &next);
    on_done(next.future, use_the_pool, full.pool);
    on_done(full.waiting.future, use_the_pool, full.pool);
    skua_shutdown_now(full.pool);
    expect(&next, SKUA_CANCELLED);
    finish(&full, SKUA_CANCELLED);
}

static void register_again(skua_future *future, void *left)
{
    if (--*(size_t *)left > 0)
        on_done(future, register_again, left);
}

Test(callbacks, that_register_a_million_more_do_not_overflow_the_stack)
{
    skua_pool *pool = open_pool(1);
    struct probe probe = {0};
    give(pool, &probe);
    close_pool(pool);
    size_t left = CHAIN;
    on_done(probe.future, register_again, &left);
    CHECK(left == 0);
    expect(&probe, SKUA_OK);
}

Test(follow_ups, take_no_room_until_due_and_then_pass_a_full_closed_queue)
{
    struct full first;
    struct full second;
    fill(&first, SKUA_ABORT);
    fill(&second, SKUA_ABORT);
    struct probe next = {0};
    follow(&first.running, second.pool, &next);
    check_load(second.pool, 1, 1);
    skua_shutdown(second.pool);
    finish(&first, SKUA_OK);
    check_load(second.pool, 1, 2);
    finish(&second, SKUA_OK);
    expect(&next, SKUA_OK);
    CHECK(next.turn > second.waiting.turn);
}

Test(follow_ups, keep_their_pool_from_terminating)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    skua_pool *pool = open_pool(1);
    struct probe next = {0};
    follow(&full.running, pool, &next);
    skua_shutdown(pool);
    CHECK(skua_await_termination(pool, BRIEF) == SKUA_TIMEOUT && next.runs == 0);
    gate_open(&full.gate);
    close_pool(pool);
    expect(&next, SKUA_OK);
    finish(&full, SKUA_OK);
}

Test(follow_ups, end_as_their_leader_did_and_pass_its_failure_on)
{
    struct full full;
    fill(&full, SKUA_DISCARD_OLDEST);
    struct probe newer = {.code = 6};
    struct probe next[3] = {0};
    follow(&full.waiting, full.pool, &next[0]);
    give(full.pool, &newer);
    expect(&next[0], SKUA_DROPPED);
    follow(&newer, full.pool, &next[1]);
    follow(&next[1], full.pool, &next[2]);
    skua_future_release(newer.future);
    skua_future_release(next[1].future);
    gate_open(&full.gate);
    int code;
    CHECK(skua_future_get(next[2].future, SKUA_FOREVER, &code) == SKUA_FAILED && code == 6);
    skua_future_release(next[2].future);
    check_ended(&next[1], 0);
    check_ended(&next[2], 0);
    CHECK(idle_stats(full.pool).unread_failures == 0);
    finish(&full, SKUA_DROPPED);
}

Test(follow_ups, can_be_cancelled_and_their_pool_destroyed_before_the_leader_ends)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    skua_pool *pool = open_pool(1);
    struct probe next[2] = {0};
    follow(&full.running, pool, &next[0]);
    follow(&full.running, pool, &next[1]);
    CHECK(skua_future_cancel(next[0].future) && skua_shutdown_now(pool) == 1);
    close_pool(pool);
    expect_all(next, LENGTH(next), SKUA_CANCELLED);
    finish(&full, SKUA_OK);
}

Test(follow_ups, start_the_threads_that_submitted_jobs_would)
{
    skua_config growing = shape(0, 3, 8);
    growing.grow_first = true;
    const skua_config configs[] = {shape(3, 3, 8), growing};
    for (size_t i = 0; i < LENGTH(configs); i++) {
        skua_pool *pool = open_pool_with(configs[i]);
        struct gate gate = GATE_INIT;
        struct probe leader = {0};
        struct probe next[] = {{.gate = &gate}, {.gate = &gate}, {.gate = &gate}};
        give(pool, &leader);
        for (size_t j = 0; j < LENGTH(next); j++)
            follow(&leader, pool, &next[j]);
        POLL_UNTIL(gate_arrivals(&gate) == LENGTH(next));
        gate_open(&gate);
        expect(&leader, SKUA_OK);
        expect_all(next, LENGTH(next), SKUA_OK);
        close_pool(pool);
    }
}

static size_t steps;

static int step(void *number)
{
    return (uintptr_t)number == steps++ ? 0 : 1;
}

/* The last of `length` jobs behind `first`. */
static skua_future *chain(skua_future *first, skua_pool *pool, size_t length)
{
    skua_future *last = first;
    for (uintptr_t i = 0; i < length; i++) {
        skua_future *leader = last;
        skua_job job = {.fn = step, .arg = (void *)i}; /* NOLINT(performance-no-int-to-ptr) */
        CHECK(skua_future_then(leader, pool, &job, &last) == SKUA_OK);
        if (leader != first)
            skua_future_release(leader);
    }
    return last;
}

Test(follow_ups, run_in_a_long_chain)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    size_t length = test_size(CHAIN / 10, CHAIN);
    skua_future *last = chain(full.waiting.future, full.pool, length);
    finish(&full, SKUA_OK);
    CHECK(skua_future_state(last) == SKUA_JOB_DONE && steps == length);
    skua_future_release(last);
}

Test(follow_ups, are_cancelled_in_a_chain_of_a_million)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    skua_future *last = chain(full.waiting.future, full.pool, CHAIN);
    CHECK(skua_future_cancel(full.waiting.future));
    CHECK(skua_future_state(last) == SKUA_JOB_CANCELLED && steps == 0);
    CHECK(skua_pool_stats(full.pool).cancelled == CHAIN + 1);
    skua_future_release(last);
    finish(&full, SKUA_CANCELLED);
}

/* Wait for a job and its two successors: one by one, or all at once with the last named first. */
static int wait_for_a_chain(void *at_once)
{
    struct probe probes[3] = {0};
    give(NULL, &probes[0]);
    follow(&probes[0], NULL, &probes[1]);
    follow(&probes[1], NULL, &probes[2]);
    skua_future *futures[] = {probes[2].future, probes[1].future, probes[0].future};
    if (*(bool *)at_once)
        CHECK(skua_wait_all(futures, LENGTH(probes), SKUA_FOREVER) == SKUA_OK);
    expect_all(probes, LENGTH(probes), SKUA_OK);
    return 0;
}

Test(follow_ups, can_be_waited_for_in_turn_inside_a_one_thread_pool)
{
    skua_pool *pool = open_pool(1);
    in_job(pool, wait_for_a_chain, &(bool){false});
    close_pool(pool);
}

Test(follow_ups, can_be_waited_for_at_once_inside_a_one_thread_pool)
{
    skua_pool *pool = open_pool(1);
    in_job(pool, wait_for_a_chain, &(bool){true});
    close_pool(pool);
}

Test(follow_ups, are_dropped_if_no_thread_at_all_can_start)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    skua_pool *pool = open_pool(1);
    struct probe next = {0};
    follow(&full.running, pool, &next);
    supply_limit(&thread_supply, 0);
    finish(&full, SKUA_OK);
    expect(&next, SKUA_DROPPED);
    close_pool(pool);
}

Test(follow_ups, and_callbacks_are_refused_cleanly)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    skua_future *leader = full.running.future;
    struct probe next = {.future = leader};
    skua_job job = probe_job(&next);
    CHECK(skua_future_on_done(NULL, note_call, NULL) == SKUA_INVALID);
    CHECK(skua_future_on_done(leader, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_future_then(NULL, full.pool, &job, &next.future) == SKUA_INVALID && !next.future);
    CHECK(skua_future_then(leader, full.pool, NULL, NULL) == SKUA_INVALID);
    heap_is_exhausted = true;
    CHECK(skua_future_on_done(leader, note_call, NULL) == SKUA_NO_RESOURCES);
    CHECK(skua_future_then(leader, full.pool, &job, NULL) == SKUA_NO_RESOURCES);
    heap_is_exhausted = false;
    finish(&full, SKUA_OK);
    CHECK(next.runs == 0 && next.releases == 0);
}

static void count_hand_back(const skua_job *job, void *count)
{
    CHECK(job->fn == probe_run);
    ++*(size_t *)count;
}

Test(follow_ups, of_a_queued_job_are_handed_back_by_a_drain)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    struct probe links[3] = {0};
    follow(&full.running, full.pool, &links[0]);
    follow(&full.waiting, full.pool, &links[1]);
    follow(&links[1], full.pool, &links[2]);
    size_t count = 0;
    CHECK(skua_shutdown_drain(full.pool, count_hand_back, &count) == 4 && count == 4);
    gate_open(&full.gate);
    expect(&full.running, SKUA_OK);
    close_pool(full.pool);
    for (size_t i = 0; i < LENGTH(links); i++) {
        CHECK(skua_future_state(links[i].future) == SKUA_JOB_CANCELLED && links[i].releases == 0);
        skua_future_release(links[i].future);
    }
    skua_future_release(full.waiting.future);
}
