/* compose.c: how a when-all and a when-any end, and what they hold on to. */
#include "pledge.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static skua_pool *pool;
static struct pledge a, b, c;

static void make_three(void)
{
    pool = open_listening_pool();
    a = make_pledge(pool);
    b = make_pledge(pool);
    c = make_pledge(pool);
}

/* Returns the sum of the codes that nobody has read. */
static int release_three(void)
{
    release_pledge(a);
    release_pledge(b);
    release_pledge(c);
    close_pool(pool);
    return unread;
}

Test(when_all, is_done_when_the_last_input_is)
{
    make_three();
    keep(b, 0);
    skua_future *all = ALL(a.future, NULL, b.future, c.future, a.future);
    keep(a, 0);
    cr_assert(skua_future_state(all) == SKUA_JOB_WAITING);
    cr_assert(skua_future_get(all, BRIEF, NULL) == SKUA_TIMEOUT);
    keep(c, 0);
    cr_assert(skua_future_state(all) == SKUA_JOB_DONE && skua_future_which(all) == SIZE_MAX);
    skua_future_release(all);
    cr_assert(release_three() == 0);
}

Test(when_all, of_nothing_is_done)
{
    skua_future *futures[] = {all_of(NULL, 0), ALL(NULL, NULL)};
    for (size_t i = 0; i < COUNT_OF(futures); i++)
        cr_assert(skua_future_state(futures[i]) == SKUA_JOB_DONE);
    release_each(futures, COUNT_OF(futures));
}

Test(when_all, fails_as_its_first_failed_input_but_only_once_all_have_settled)
{
    make_three();
    skua_future *all = ALL(a.future, b.future, c.future);
    keep(c, 100);
    cr_assert(skua_future_cancel(a.future) && is_pending(all));
    keep(b, 10);
    check_outcome(all, SKUA_FAILED, 10);
    cr_assert(skua_future_which(all) == 1);
    skua_future_release(all);
    cr_assert(release_three() == 100);
}

Test(when_all, without_a_failure_ends_as_its_first_input_that_is_not_done)
{
    make_three();
    skua_future *all = ALL(a.future, b.future, c.future);
    keep(a, 0);
    cr_assert(skua_future_cancel(c.future));
    skua_promise_release(b.promise);
    b.promise = NULL;
    check_outcome(all, SKUA_DROPPED, 0);
    cr_assert(skua_future_which(all) == 1);
    skua_future_release(all);
    release_three();
}

/* The same failure, seen through several composites, by each of the ways of reading it. */
Test(composite, failure_is_reported_once_unless_it_is_read_anywhere)
{
    for (size_t reader = 0; reader <= 4; reader++) {
        unread = 0;
        make_three();
        skua_future *all = ALL(a.future, a.future);
        skua_future *any = ANY(all, b.future);
        skua_future *views[] = {a.future, all, any, ALL(any, a.future)};
        keep(a, 7);
        if (reader < COUNT_OF(views))
            check_outcome(views[reader], SKUA_FAILED, 7);
        cr_assert(release_three() == 0);
        release_each(views + 1, COUNT_OF(views) - 1);
        cr_assert(unread == (reader < COUNT_OF(views) ? 0 : 7));
    }
}

Test(composite, failure_passes_to_a_follow_up)
{
    make_three();
    struct probe next = {0};
    skua_job job = probe_job(&next);
    skua_future *all = ALL(a.future);
    cr_assert(skua_future_then(all, pool, &job, NULL) == SKUA_OK);
    skua_future_release(all);
    keep(a, 7);
    check_ended(&next, 0);
    cr_assert(release_three() == 7);
}

Test(when_all, passes_a_cancel_on_and_outlasts_a_running_input)
{
    make_three();
    struct gate gate = GATE_INIT;
    struct probe running = {.gate = &gate};
    struct probe waiting = {0};
    start(pool, &running);
    give(pool, &waiting);
    skua_future *inner = ALL(waiting.future, a.future);
    skua_future *all = ALL(running.future, inner, inner);
    cr_assert(!skua_future_remove(all) && is_pending(a.future));
    cr_assert(!skua_future_cancel(all) && is_pending(all));
    cr_assert(skua_future_state(inner) == SKUA_JOB_CANCELLED && !is_pending(a.future));
    gate_open(&gate);
    check_outcome(all, SKUA_CANCELLED, 0);
    check_ended(&running, 1);
    cr_assert(running.saw_stop && !skua_future_cancel(all));
    expect(&waiting, SKUA_CANCELLED);
    RELEASE_EACH(running.future, inner, all);
    release_three();
}

static int cancel_and_get_the_inner_one(void *running)
{
    skua_future *inner = ALL(running);
    skua_future *outer = ALL(inner);
    CHECK(!skua_future_cancel(outer));
    CHECK(skua_future_get(inner, BRIEF, NULL) == SKUA_TIMEOUT);
    RELEASE_EACH(inner, outer);
    return 0;
}

/* P9: its getter is waiting to have the arguments back. */
Test(when_all, that_a_cancel_has_passed_through_is_awaited_despite_a_stop_request)
{
    pool = open_pool(2);
    struct gate gate = GATE_INIT;
    struct probe running = {.gate = &gate};
    start(pool, &running);
    in_stopped_job(pool, cancel_and_get_the_inner_one, running.future);
    gate_open(&gate);
    expect(&running, SKUA_OK);
    close_pool(pool);
}

static void check_still_running(void *future)
{
    CHECK(skua_future_get(future, BRIEF, NULL) == SKUA_TIMEOUT);
}

/* Otherwise the worker could start a job that the same cancel is about to remove. */
Test(when_all, cancel_removes_every_waiting_job_before_it_stops_a_running_one)
{
    pool = open_listening_pool();
    struct probe running = {.sleeps = true};
    start(pool, &running);
    skua_job job = {.fn = do_nothing, .arg = running.future, .release = check_still_running};
    skua_future *waiting;
    cr_assert(skua_submit_with(pool, &job, &waiting) == SKUA_OK);
    skua_future *inner = ALL(waiting);
    skua_future *all = ALL(running.future, inner);
    skua_future_cancel(all);
    check_outcome(all, SKUA_CANCELLED, 0);
    RELEASE_EACH(running.future, waiting, inner, all);
    close_pool(pool);
}

Test(when_all, cancel_is_true_once_if_nothing_was_running)
{
    make_three();
    skua_future *any = ANY(b.future, c.future);
    skua_future *all = ALL(a.future, any);
    cr_assert(skua_future_cancel(all) && !skua_future_cancel(all));
    cr_assert(skua_future_state(all) == SKUA_JOB_CANCELLED);
    cr_assert(is_pending(b.future) && is_pending(c.future));
    RELEASE_EACH(any, all);
    release_three();
}

Test(when_any, ends_as_the_first_to_settle_and_leaves_the_rest)
{
    make_three();
    skua_future *any = ANY(NULL, a.future, b.future, c.future, b.future);
    cr_assert(is_pending(any) && skua_future_which(any) == SIZE_MAX);
    keep(b, 10);
    cr_assert(is_pending(a.future));
    keep(a, 100);
    check_outcome(any, SKUA_FAILED, 10);
    cr_assert(skua_future_which(any) == 2 && skua_future_which(a.future) == SIZE_MAX);
    cr_assert(!skua_future_cancel(any));
    skua_future_release(any);
    cr_assert(release_three() == 100);
}

Test(when_any, takes_the_first_of_those_that_had_settled)
{
    make_three();
    keep(c, 0);
    cr_assert(skua_future_cancel(b.future));
    skua_future *any = ANY(a.future, b.future, c.future);
    cr_assert(skua_future_state(any) == SKUA_JOB_CANCELLED && skua_future_which(any) == 1);
    skua_future_release(any);
    release_three();
}

static void race_in_nested_callbacks(skua_future *settled, void *levels)
{
    struct pledge late = make_pledge(pool);
    skua_future *any = ANY(late.future, settled);
    skua_future *settler = submitted(pool, keep_promise, late.promise);
    POLL_UNTIL(!is_pending(settler));
    check_outcome(any, SKUA_OK, 0);
    CHECK(skua_future_which(any) == 1);
    RELEASE_EACH(settler, any);
    release_pledge(late);
    if (levels)
        CHECK(skua_future_on_done(settled, race_in_nested_callbacks,
                                  (void *)((uintptr_t)levels - 1)) == SKUA_OK);
}

/* At the deepest, the thread puts off the arrival of the input that has settled. */
Test(when_any, is_not_won_by_an_input_that_settles_after_another_had)
{
    make_three();
    keep(a, 0);
    race_in_nested_callbacks(a.future, (void *)20);
    release_three();
}

Test(when_any, is_cancelled_without_its_inputs)
{
    make_three();
    skua_future *any = ANY(a.future, b.future);
    cr_assert(skua_future_cancel(any) && !skua_future_remove(any));
    keep(a, 0);
    check_outcome(any, SKUA_CANCELLED, 0);
    cr_assert(skua_future_which(any) == SIZE_MAX);
    skua_future_release(any);
    release_three();
}

static void come_and_go(size_t round)
{
    struct pledge brief = make_pledge(pool);
    skua_future *inner = round % 2 ? ANY(a.future, brief.future) : ALL(a.future, b.future);
    skua_future *any = ANY(inner, c.future, brief.future);
    skua_future_release(inner);
    if (round % 3 == 0)
        keep(brief, 0);
    else if (round % 3 == 1)
        CHECK(skua_future_cancel(any));
    skua_future_release(any);
    release_pledge(brief);
}

Test(composite, holds_no_memory_beside_a_lasting_future_once_settled_or_released)
{
    make_three();
    const size_t rounds = 6000;
    for (size_t round = 0; round < 60; round++)
        come_and_go(round);
    size_t before = live_bytes();
    for (size_t round = 0; round < rounds; round++)
        come_and_go(round);
    cr_assert(live_bytes() < before + rounds);
    release_three();
}

Test(composite, takes_inputs_of_several_pools_and_of_one_that_is_gone)
{
    skua_pool *gone = open_pool(1);
    skua_future *old = submitted(gone, do_nothing, NULL);
    struct pledge orphan = make_pledge(gone);
    close_pool(gone);
    skua_pool *pools[] = {open_pool(1), open_pool(2)};
    skua_future *first = submitted(pools[0], do_nothing, NULL);
    skua_future *second = after(first, pools[1], keep_promise, orphan.promise);
    skua_future *all = ALL(old, orphan.future, first, second);
    RELEASE_EACH(old, first, second);
    close_pool(pools[0]);
    close_pool(pools[1]);
    check_outcome(all, SKUA_OK, 0);
    skua_future_release(all);
    release_pledge(orphan);
}

static void note_settled(skua_future *future, void *calls)
{
    CHECK(!is_pending(future));
    ++*(int *)calls;
}

Test(composite, serves_callbacks_completion_queues_and_waits_for_several)
{
    make_three();
    skua_future *futures[] = {ALL(a.future, b.future), ANY(b.future, c.future), a.future};
    skua_completions *queue;
    cr_assert(skua_completions_create(&queue) == SKUA_OK);
    int calls = 0;
    for (size_t i = 0; i < COUNT_OF(futures); i++) {
        cr_assert(skua_completions_add(queue, futures[i], &futures[i]) == SKUA_OK);
        cr_assert(skua_future_on_done(futures[i], note_settled, &calls) == SKUA_OK);
    }
    size_t index;
    keep(b, 0);
    cr_assert(skua_wait_any(futures, 3, 0, &index) == SKUA_OK && index == 1 && calls == 1);
    cr_assert(skua_wait_all(futures, 3, 0) == SKUA_TIMEOUT);
    keep(a, 0);
    cr_assert(skua_wait_all(futures, 3, 0) == SKUA_OK && calls == 3);
    const size_t order[] = {1, 2, 0};
    for (size_t i = 0; i < LENGTH(order); i++) {
        void *tag;
        cr_assert(skua_completions_take(queue, 0, NULL, &tag) == SKUA_OK);
        cr_assert(tag == &futures[order[i]]);
    }
    skua_completions_destroy(queue);
    release_each(futures, 2);
    release_three();
}

Test(composite, may_be_stored_over_one_of_its_inputs)
{
    make_three();
    skua_future *futures[] = {a.future, b.future};
    cr_assert(skua_when_all(futures, 2, &futures[0]) == SKUA_OK);
    keep(b, 0);
    cr_assert(is_pending(futures[0]));
    skua_future_release(futures[0]);
    release_three();
}

Test(composite, is_refused_cleanly)
{
    make_three();
    skua_future *made = a.future;
    cr_assert(skua_when_any(LIST(NULL), &made) == SKUA_INVALID && !made);
    cr_assert(skua_when_any(NULL, 0, &made) == SKUA_INVALID);
    heap_is_exhausted = true;
    skua_status status = skua_when_all(LIST(a.future), &made);
    heap_is_exhausted = false;
    cr_assert(status == SKUA_NO_RESOURCES && !made);
    release_three();
}

/* --- Size. These run on a stack that a recursion would overflow. --- */

enum ending {
    SETTLED,
    CANCELLED,
    RELEASED
};

static int end_a_deep_nest(void *ending)
{
    skua_future *top = ALL(a.future);
    for (size_t i = 1; i < test_size(60000, 1000000); i++) {
        skua_future *below = top;
        top = i % 2 && ending != (void *)CANCELLED ? ANY(b.future, below) : ALL(below, below);
        skua_future_release(below);
    }
    if (ending == (void *)SETTLED) {
        keep(a, 7);
        check_outcome(top, SKUA_FAILED, 7);
    } else if (ending == (void *)CANCELLED) {
        CHECK(skua_future_cancel(top));
    }
    skua_future_release(top);
    return 0;
}

Test(composite, of_any_depth_is_settled_cancelled_and_released_on_a_small_stack)
{
    skua_config config = shape(1, 1, 1);
    config.stack_size = (size_t)128 << 10;
    skua_pool *small = open_pool_with(config);
    for (uintptr_t ending = SETTLED; ending <= RELEASED; ending++) {
        make_three();
        size_t before = live_bytes();
        in_job(small, end_a_deep_nest, (void *)ending);
        cr_assert(live_bytes() < before + 1000000);
        cr_assert(release_three() == 0);
    }
    close_pool(small);
}
