/* results.c: who owns a result, and follow-ups that run whatever their leader's outcome. */
#include "pledge.h"

#include <criterion/criterion.h>
#include <stdlib.h>

struct maker {
    int code;
    atomic_uint destroyed; /* its address is the result */
    atomic_uint releases;
    bool was_kept;
};

static int make(void *arg)
{
    struct maker *maker = arg;
    maker->was_kept = skua_job_set_result(&maker->destroyed, count_destruction);
    return maker->code;
}

static void release_maker(void *maker)
{
    ((struct maker *)maker)->releases++;
}

static skua_future *made_by(skua_pool *pool, struct maker *maker)
{
    skua_future *future;
    skua_job job = {.fn = make, .arg = maker, .release = release_maker};
    CHECK(skua_submit_with(pool, &job, &future) == SKUA_OK);
    return future;
}

Test(result, is_borrowed_until_the_future_is_released)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    struct maker maker = {0};
    skua_future *future = made_by(pool, &maker);
    cr_assert(!skua_future_result(future) && !skua_future_take_result(future));
    gate_open(&gate);
    close_pool(pool);
    cr_assert(skua_future_result(future) == &maker.destroyed);
    cr_assert(maker.was_kept && maker.releases == 1 && maker.destroyed == 0);
    skua_future_release(future);
    cr_assert(maker.releases == 1 && maker.destroyed == 1);
}

Test(result, is_taken_once_through_whichever_future_shares_it)
{
    skua_pool *pool = open_pool(1);
    struct maker maker = {0};
    skua_future *future = made_by(pool, &maker);
    skua_future *any = ANY(future);
    skua_future *outer = ANY(any);
    skua_future *all = ALL(future);
    close_pool(pool);
    cr_assert(!skua_future_result(all) && skua_future_result(any) == &maker.destroyed);
    cr_assert(skua_future_take_result(outer) == &maker.destroyed);
    cr_assert(!skua_future_take_result(future) && !skua_future_result(any));
    RELEASE_EACH(future, any, outer, all);
    cr_assert(maker.destroyed == 0);
}

Test(result, of_a_winner_lasts_as_long_as_its_when_any)
{
    skua_pool *pool = open_pool(1);
    struct maker maker = {0};
    skua_future *future = made_by(pool, &maker);
    skua_future *any = ANY(future);
    skua_future_release(future);
    close_pool(pool);
    cr_assert(maker.destroyed == 0 && skua_future_result(any) == &maker.destroyed);
    skua_future_release(any);
    cr_assert(maker.destroyed == 1);
}

static void check_failed_job(const skua_job *job, int code, void *maker)
{
    CHECK(job->fn == make && job->arg == maker && job->release == release_maker);
    unread += code;
}

Test(result, of_a_job_that_fails_is_destroyed_before_it_settles)
{
    struct maker maker = {.code = 7};
    skua_config config = fixed_size(1);
    config.hooks = (skua_hooks){.on_failure = check_failed_job, .arg = &maker};
    skua_pool *pool = open_pool_with(config);
    skua_future *future = made_by(pool, &maker);
    cr_assert(skua_wait_all(&future, 1, SKUA_FOREVER) == SKUA_OK);
    cr_assert(maker.destroyed == 1 && maker.releases == 1 && !skua_future_result(future));
    skua_future_release(future);
    close_pool(pool);
    cr_assert(maker.destroyed == 1 && unread == 7);
}

Test(result, that_no_future_can_hold_is_destroyed)
{
    struct maker outside = {0};
    make(&outside);
    cr_assert(!outside.was_kept && outside.destroyed == 1);

    skua_pool *pool = open_pool(1);
    struct maker plain = {0};
    struct maker unheld = {0};
    give_job(pool, make, &plain);
    skua_future_release(made_by(pool, &unheld));
    close_pool(pool);
    cr_assert(!plain.was_kept && plain.destroyed == 1 && unheld.destroyed == 1);
}

static int make_twice_around_a_child(void *arg)
{
    struct maker *makers = arg;
    make(&makers[0]);
    make(&makers[0]);
    CHECK(makers[0].destroyed == 0);
    skua_future *child = made_by(NULL, &makers[1]);
    check_outcome(child, SKUA_OK, 0);
    skua_future_release(child);
    CHECK(makers[0].destroyed == 0 && makers[1].destroyed == 1);
    return make(&makers[2]);
}

Test(result, replaces_an_earlier_one_but_not_that_of_the_job_below)
{
    skua_pool *pool = open_listening_pool();
    struct maker makers[3] = {0};
    skua_future *future = submitted(pool, make_twice_around_a_child, makers);
    check_outcome(future, SKUA_OK, 0);
    cr_assert(makers[0].destroyed == 1 && skua_future_result(future) == &makers[2].destroyed);
    skua_future_release(future);
    close_pool(pool);
}

static int make_thrice(void *arg)
{
    struct maker *maker = arg;
    maker->code = maker->destroyed == 2;
    return make(maker);
}

Test(result, of_a_periodic_job_is_destroyed_after_each_run)
{
    skua_pool *pool = open_pool(1);
    struct maker maker = {0};
    skua_job job = {.fn = make_thrice, .arg = &maker, .release = release_maker};
    skua_future *future;
    cr_assert(skua_schedule(pool, &job, &(skua_timer){.period_ns = 1}, &future) == SKUA_OK);
    check_outcome(future, SKUA_FAILED, 1);
    cr_assert(maker.destroyed == 3 && maker.releases == 1);
    skua_future_release(future);
    close_pool(pool);
}

static int add_one(void *unused)
{
    (void)unused;
    int *number = skua_future_take_result(skua_job_leader());
    ++*number;
    skua_job_set_result(number, free);
    return 0;
}

Test(result, travels_down_a_chain_whose_handles_are_gone)
{
    skua_pool *pool = open_pool(2);
    struct pledge first = make_pledge(pool);
    skua_future *last = first.future;
    for (int i = 0; i < 100; i++) {
        skua_future *next = after(last, pool, add_one, NULL);
        skua_future_release(last);
        last = next;
    }
    skua_promise_settle(first.promise, 0, calloc(1, sizeof(int)), free);
    skua_promise_release(first.promise);
    check_outcome(last, SKUA_OK, 0);
    cr_assert(*(int *)skua_future_result(last) == 100);
    skua_future_release(last);
    close_pool(pool);
}

Test(result, is_destroyed_if_its_follow_up_is_cancelled_in_the_queue)
{
    skua_pool *pool = open_pool(1);
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    struct pledge first = make_pledge(pool);
    skua_future *next = after(first.future, pool, add_one, NULL);
    atomic_uint destroyed = 0;
    skua_promise_settle(first.promise, 0, &destroyed, count_destruction);
    release_pledge(first);
    cr_assert(destroyed == 0 && skua_future_cancel(next) && destroyed == 1);
    skua_future_release(next);
    gate_open(&gate);
    close_pool(pool);
}

static int has_no_leader(void *unused)
{
    (void)unused;
    return skua_job_leader() != NULL;
}

static int read_leader(void *status)
{
    in_job(NULL, has_no_leader, NULL);
    int code;
    *(skua_status *)status = skua_future_get(skua_job_leader(), 0, &code);
    return 2 * code;
}

Test(always, runs_after_every_outcome_and_has_its_own)
{
    skua_pool *pool = open_listening_pool();
    const skua_status outcomes[] = {SKUA_OK, SKUA_FAILED, SKUA_CANCELLED, SKUA_DROPPED};
    for (size_t i = 0; i < LENGTH(outcomes); i++) {
        struct pledge leader = make_pledge(pool);
        skua_status seen = SKUA_INVALID;
        skua_job job = {.fn = read_leader, .arg = &seen};
        skua_future *next;
        cr_assert(skua_future_always(leader.future, pool, &job, &next) == SKUA_OK);
        bool fails = outcomes[i] == SKUA_FAILED;
        if (outcomes[i] == SKUA_CANCELLED)
            skua_future_cancel(leader.future);
        else if (outcomes[i] != SKUA_DROPPED)
            keep(leader, fails ? 7 : 0);
        release_pledge(leader);
        check_outcome(next, fails ? SKUA_FAILED : SKUA_OK, fails ? 14 : 0);
        cr_assert(seen == outcomes[i]);
        skua_future_release(next);
    }
    close_pool(pool);
    cr_assert(unread == 0 && !skua_job_leader());
}

Test(always, does_not_swallow_a_failure_that_it_ignores)
{
    skua_pool *pool = open_listening_pool();
    struct pledge leader = make_pledge(pool);
    skua_job job = {.fn = do_nothing};
    cr_assert(skua_future_always(leader.future, pool, &job, NULL) == SKUA_OK);
    keep(leader, 7);
    release_pledge(leader);
    close_pool(pool);
    cr_assert(unread == 7);
}
