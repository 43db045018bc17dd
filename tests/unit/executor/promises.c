/* promises.c: futures that the program settles. */
#include "pledge.h"

#include <criterion/criterion.h>

static void *keep_later(void *promise)
{
    await_sleepers(1);
    keep_promise(promise);
    return NULL;
}

Test(promise, wakes_a_getter_from_any_thread)
{
    struct pledge pledge = make_pledge(NULL);
    pthread_t thread = launch(keep_later, pledge.promise);
    check_outcome(pledge.future, SKUA_OK, 0);
    await(thread);
    cr_assert(pool_threads() == 0);
    release_pledge(pledge);
}

Test(promise, that_is_abandoned_drops_its_future_and_follow_ups)
{
    skua_pool *pool = open_pool(1);
    struct pledge pledge = make_pledge(pool);
    struct probe next = {0};
    skua_job job = probe_job(&next);
    cr_assert(skua_future_then(pledge.future, pool, &job, &next.future) == SKUA_OK);
    skua_promise_release(pledge.promise);
    check_outcome(pledge.future, SKUA_DROPPED, 0);
    expect(&next, SKUA_DROPPED);
    skua_future_release(pledge.future);
    close_pool(pool);
}

struct contest {
    struct pledge pledge;
    struct gate start;
    atomic_uint wins;
    atomic_uint destroyed;
};

enum {
    CONTESTANTS = 4
};

static void *contend(void *arg)
{
    struct contest *contest = arg;
    gate_meet(&contest->start, CONTESTANTS);
    contest->wins +=
        skua_promise_settle(contest->pledge.promise, 0, &contest->destroyed, count_destruction);
    return NULL;
}

Test(promise, is_settled_once_and_destroys_the_other_results)
{
    struct contest contest = {.pledge = make_pledge(NULL), .start = GATE_INIT};
    on_threads(CONTESTANTS, contend, &contest);
    cr_assert(contest.wins == 1 && contest.destroyed == CONTESTANTS - 1);
    cr_assert(skua_future_result(contest.pledge.future) == &contest.destroyed);
    release_pledge(contest.pledge);
    cr_assert(contest.destroyed == CONTESTANTS);
}

Test(promise, finds_its_future_cancelled)
{
    struct pledge pledge = make_pledge(NULL);
    atomic_uint destroyed = 0;
    cr_assert(skua_future_cancel(pledge.future) && !skua_future_cancel(pledge.future));
    cr_assert(!skua_promise_settle(pledge.promise, 0, &destroyed, count_destruction));
    cr_assert(destroyed == 1);
    check_outcome(pledge.future, SKUA_CANCELLED, 0);
    release_pledge(pledge);
}

Test(promise, reports_an_unread_failure_after_its_pool_has_gone)
{
    skua_pool *pool = open_listening_pool();
    struct pledge pledge = make_pledge(pool);
    close_pool(pool);
    skua_future_release(pledge.future);
    atomic_uint destroyed = 0;
    cr_assert(skua_promise_settle(pledge.promise, 7, &destroyed, count_destruction));
    cr_assert(destroyed == 1 && unread == 0);
    skua_promise_release(pledge.promise);
    cr_assert(unread == 7);
}

Test(promise, that_is_pending_does_not_hold_up_a_pool_that_cancels_its_follow_ups)
{
    skua_pool *pool = open_pool(1);
    struct pledge pledge = make_pledge(pool);
    skua_future *next = after(pledge.future, pool, do_nothing, NULL);
    cr_assert(skua_shutdown_now(pool) == 1);
    close_pool(pool);
    keep(pledge, 0);
    check_outcome(next, SKUA_CANCELLED, 0);
    skua_future_release(next);
    release_pledge(pledge);
}

static int get_it(void *future)
{
    return skua_future_get(future, SKUA_FOREVER, NULL) != SKUA_OK;
}

static int wait_for_any_of_it(void *future)
{
    size_t index;
    return skua_wait_any(&(skua_future *){future}, 1, SKUA_FOREVER, &index) != SKUA_OK;
}

Test(promise, is_settled_by_a_job_behind_more_waiters_than_a_pool_has_spares)
{
    for (int way = 0; way < 3; way++) {
        skua_config config = SKUA_CONFIG_INIT;
        config.core_threads = 2;
        skua_pool *pool = open_pool_with(config);
        struct pledge pledge = make_pledge(pool);
        skua_future *all = all_of(&pledge.future, 1);
        for (int i = 0; i < 140; i++)
            give_job(pool, way == 0 ? wait_for_any_of_it : get_it, way == 1 ? all : pledge.future);
        give_job(pool, keep_promise, pledge.promise);
        CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
        skua_stats stats = skua_pool_stats(pool);
        CHECK(stats.done == 141 && stats.thread_limit == 2);
        skua_future_release(all);
        release_pledge(pledge);
        close_pool(pool);
    }
}

static int get_it_within_an_hour(void *future)
{
    return skua_future_get(future, INT64_C(3600000000000), NULL) != SKUA_OK;
}

/* Neither of these waits shows as the dependency of its job. */
Test(promise, is_settled_by_a_job_behind_many_that_wait_for_its_waiter)
{
    for (int way = 0; way < 4; way++) {
        skua_config config = SKUA_CONFIG_INIT;
        config.core_threads = 2;
        skua_pool *pool = open_pool_with(config);
        struct pledge pledge = make_pledge(pool);
        skua_future *waiter;
        CHECK(skua_submit(pool, way % 2 ? get_it_within_an_hour : wait_for_any_of_it, pledge.future,
                          &waiter) == SKUA_OK);
        skua_future *all = all_of(&waiter, 1);
        for (int i = 0; i < 80; i++)
            give_job(pool, get_it, way < 2 ? waiter : all);
        give_job(pool, keep_promise, pledge.promise);
        CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
        skua_stats stats = skua_pool_stats(pool);
        CHECK(stats.done == 82 && stats.thread_limit == 2);
        skua_future_release(all);
        skua_future_release(waiter);
        release_pledge(pledge);
        close_pool(pool);
    }
}
