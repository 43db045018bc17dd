/* composed_waits.c: a wait inside a pool sees through composed futures (P11).
 *
 * A search that is not linear makes the large ones run into the time limit.
 */
#include "pledge.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static atomic_size_t runs;

static int count_run(void *unused)
{
    (void)unused;
    runs++;
    return 0;
}

static size_t large(void)
{
    return test_size(40000, 1000000);
}

static void get_and_release(skua_future *future)
{
    check_outcome(future, SKUA_OK, 0);
    skua_future_release(future);
}

static skua_pool *open_small_pool(size_t max_threads)
{
    skua_config config = shape(1, max_threads, SKUA_UNBOUNDED);
    config.stack_size = (size_t)128 << 10;
    return open_pool_with(config);
}

static void run_on_one_thread(int (*fn)(void *), void *arg)
{
    skua_pool *pool = open_small_pool(1);
    in_job(pool, fn, arg);
    CHECK(skua_pool_stats(pool).peak_threads == 1);
    close_pool(pool);
}

/* These three release the futures that they are given. */
static skua_future *both(skua_future *first, skua_future *second)
{
    skua_future *all = ALL(first, second);
    RELEASE_EACH(first, second);
    return all;
}

static skua_future *either(skua_future *first, skua_future *second)
{
    skua_future *any = ANY(first, second);
    RELEASE_EACH(first, second);
    return any;
}

static skua_future *then_count(skua_future *leader)
{
    skua_future *next = after(leader, NULL, count_run, NULL);
    skua_future_release(leader);
    return next;
}

static skua_future *counting(void)
{
    return submitted(NULL, count_run, NULL);
}

static skua_future *wide(size_t count)
{
    skua_future **futures = calloc(count, sizeof(skua_future *));
    CHECK(futures);
    for (size_t i = 0; i < count; i++)
        futures[i] = i % 2 ? counting() : then_count(ALL(NULL));
    skua_future *all = all_of(futures, count);
    release_each(futures, count);
    free(futures);
    return all;
}

static int get_wide(void *unused)
{
    (void)unused;
    get_and_release(then_count(wide(large())));
    return runs != large() + 1;
}

Test(composed_wait, runs_a_wide_when_all)
{
    run_on_one_thread(get_wide, NULL);
}

static int get_deep(void *unused)
{
    (void)unused;
    struct pledge never = make_pledge(NULL);
    skua_future *top = counting();
    for (size_t i = 0; i < large(); i++)
        top = then_count(i % 2 ? both(top, counting()) : either(ALL(never.future), top));
    get_and_release(top);
    release_pledge(never);
    return runs != 1 + large() + large() / 2;
}

Test(composed_wait, runs_a_deep_nest_of_every_kind)
{
    run_on_one_thread(get_deep, NULL);
}

/* There are 2^rungs ways from its top to `foot`. */
static skua_future *ladder(skua_future *foot, size_t rungs)
{
    skua_future *top = ALL(foot);
    for (size_t i = 0; i < rungs; i++) {
        skua_future *left = after(top, NULL, count_run, NULL);
        top = both(left, then_count(top));
    }
    return top;
}

/* The ladder can start only once a later input has run, which Skua cannot know. */
static int get_ladder_and_its_key(void *rungs)
{
    struct pledge foot = make_pledge(NULL);
    skua_future *top = ladder(foot.future, (size_t)rungs);
    get_and_release(both(top, submitted(NULL, keep_promise, foot.promise)));
    release_pledge(foot);
    return runs != 2 * (size_t)rungs;
}

Test(composed_wait, passes_what_is_shared_once_and_looks_beyond_what_is_stuck)
{
    run_on_one_thread(get_ladder_and_its_key, (void *)(large() / 4));
}

static int wait_beside_a_stuck_ladder(void *way)
{
    struct pledge foot = make_pledge(NULL);
    skua_future *futures[] = {ladder(foot.future, 100), wide(large() / 4)};
    size_t index = 0;
    if (way == (void *)0) {
        CHECK(skua_wait_any(futures, 2, SKUA_FOREVER, &index) == SKUA_OK && index == 1);
        keep(foot, 0);
    } else if (way == (void *)1) {
        skua_completions *queue;
        CHECK(skua_completions_create(&queue) == SKUA_OK);
        CHECK(skua_completions_add(queue, futures[0], NULL) == SKUA_OK);
        CHECK(skua_completions_add(queue, futures[1], NULL) == SKUA_OK);
        CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, NULL) == SKUA_OK);
        skua_completions_destroy(queue);
        keep(foot, 0);
    } else {
        futures[1] = both(futures[1], submitted(NULL, keep_promise, foot.promise));
    }
    CHECK(skua_wait_all(futures, 2, SKUA_FOREVER) == SKUA_OK);
    release_each(futures, 2);
    release_pledge(foot);
    return 0;
}

Test(composed_wait, is_part_of_a_wait_for_any_or_all_and_of_a_take)
{
    for (uintptr_t way = 0; way < 3; way++)
        run_on_one_thread(wait_beside_a_stuck_ladder, (void *)way);
}

static int get_past_a_loser(void *unused)
{
    (void)unused;
    struct pledge winner = make_pledge(NULL);
    skua_future *loser = both(submitted(NULL, keep_promise, winner.promise), counting());
    get_and_release(both(either(winner.future, loser), submitted(NULL, do_nothing, NULL)));
    skua_promise_release(winner.promise);
    return runs != 0;
}

Test(composed_wait, leaves_the_losers_of_a_when_any)
{
    run_on_one_thread(get_past_a_loser, NULL);
}

static int get_future(void *future)
{
    check_outcome(future, SKUA_OK, 0);
    return 0;
}

Test(composed_wait, is_woken_for_a_follow_up_that_comes_due)
{
    skua_pool *pool = open_small_pool(1);
    struct pledge event = make_pledge(pool);
    skua_future *all = both(after(event.future, pool, count_run, NULL), NULL);
    skua_future *waiter = submitted(pool, get_future, all);
    POLL_UNTIL(skua_future_state(waiter) == SKUA_JOB_RUNNING);
    await_sleepers(1);
    keep(event, 0);
    get_and_release(waiter);
    skua_future_release(all);
    release_pledge(event);
    close_pool(pool);
}

/* The start of the chain stays pending, and its end is not cancelled. */
Test(composed_wait, goes_on_from_an_always_whose_chain_is_cut_by_a_cancel)
{
    skua_pool *pool = open_small_pool(1);
    struct pledge never = make_pledge(pool);
    skua_future *kept = after(never.future, pool, do_nothing, NULL);
    skua_future *cut = after(kept, pool, count_run, NULL);
    skua_future *skipped = after(cut, pool, count_run, NULL);
    skua_future *recovery;
    cr_assert(skua_future_always(skipped, pool, &(skua_job){.fn = count_run}, &recovery) ==
              SKUA_OK);
    skua_future *end = after(recovery, pool, count_run, NULL);
    skua_future *waiter = submitted(pool, get_future, end);
    POLL_UNTIL(skua_future_state(waiter) == SKUA_JOB_RUNNING);
    await_sleepers(1);
    cr_assert(skua_future_cancel(cut));
    get_and_release(waiter);
    cr_assert(runs == 2 && is_pending(kept));
    RELEASE_EACH(kept, cut, skipped, recovery, end);
    release_pledge(never);
    close_pool(pool);
}

struct detour {
    skua_pool *home;
    struct gate gate;
    bool waits_for_any;
};

/* In another pool, which may start no spare, it waits for a composite of the first one's jobs. */
static int turn_back(void *arg)
{
    struct detour *detour = arg;
    gate_wait(&detour->gate);
    skua_future *all = both(submitted(detour->home, count_run, NULL), NULL);
    size_t index;
    if (detour->waits_for_any)
        CHECK(skua_wait_any(&all, 1, SKUA_FOREVER, &index) == SKUA_OK);
    get_and_release(all);
    return 0;
}

Test(composed_wait, follows_a_running_input_to_the_composite_that_it_waits_for)
{
    for (int way = 0; way < 2; way++) {
        struct detour detour = {open_small_pool(1), GATE_INIT, way};
        skua_pool *away = open_small_pool(1);
        skua_future *all = both(submitted(away, turn_back, &detour), NULL);
        skua_future *waiter = submitted(detour.home, get_future, all);
        gate_await_arrivals(&detour.gate, 1);
        await_sleepers(1);
        gate_open(&detour.gate);
        get_and_release(waiter);
        skua_future_release(all);
        close_pool(away);
        close_pool(detour.home);
    }
}

static int wait_at(void *gate)
{
    gate_wait(gate);
    return 0;
}

/* Its caller has no future, so it would run a job that it needs at once. */
static void race_a_stuck_job(void *gate)
{
    get_and_release(either(submitted(NULL, wait_at, gate), counting()));
    gate_open(gate);
}

Test(composed_wait, does_not_run_one_input_of_a_when_any_while_others_could)
{
    skua_pool *pool = open_pool_with(shape(3, SKUA_AUTO, 8));
    cr_assert(skua_pool_prestart(pool, 3) == 3);
    for (int round = 0; round < 50; round++) {
        struct gate gate = GATE_INIT;
        run_as_job(pool, race_a_stuck_job, &gate);
        cr_assert(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    }
    close_pool(pool);
}

static int wait_for_either(void *futures)
{
    size_t index;
    return skua_wait_any(futures, 2, SKUA_FOREVER, &index) != SKUA_OK;
}

struct race_elsewhere {
    skua_pool *away;
    struct gate gate;
    struct pledge winner;
};

static int win_and_wait(void *arg)
{
    struct race_elsewhere *race = arg;
    keep(race->winner, 0);
    return wait_at(&race->gate);
}

static int get_a_race_elsewhere(void *arg)
{
    struct race_elsewhere *race = arg;
    skua_future *rivals[] = {race->winner.future, submitted(NULL, win_and_wait, race)};
    skua_future *judge = submitted(race->away, wait_for_either, rivals);
    await_sleepers(2); /* the judge and the test */
    get_and_release(judge);
    gate_open(&race->gate);
    get_and_release(rivals[1]);
    return 0;
}

Test(composed_wait, does_not_run_one_rival_in_the_wait_of_another_job_while_a_spare_could)
{
    skua_config config = shape(1, 1, SKUA_UNBOUNDED);
    config.spare_threads = 1;
    skua_pool *pool = open_pool_with(config);
    struct race_elsewhere race = {open_small_pool(1), GATE_INIT, make_pledge(pool)};
    cr_assert(skua_execute(pool, get_a_race_elsewhere, &race) == SKUA_OK);
    cr_assert(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
    release_pledge(race.winner);
    close_pool(race.away);
    close_pool(pool);
}

static int recurse(void *levels)
{
    runs++;
    if (levels) {
        void *fewer = (void *)((uintptr_t)levels - 1);
        get_and_release(both(submitted(NULL, recurse, fewer), submitted(NULL, recurse, fewer)));
    }
    return 0;
}

/* Stand-ins would take the tree breadth first, with a thread and a place for each job of a level.
 */
Test(composed_wait, keeps_a_recursion_within_a_small_queue_and_few_threads)
{
    skua_pool *pool = open_pool_with(shape(1, SKUA_AUTO, 128));
    in_job(pool, recurse, (void *)11);
    cr_assert(runs == 4095 && skua_pool_stats(pool).peak_threads < 64);
    close_pool(pool);
}

Test(composed_wait, is_linear_with_spares_and_with_other_workers)
{
    const size_t shapes[][2] = {{1, SKUA_AUTO}, {2, 2}, {1, 3}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        skua_pool *pool = open_pool_with(shape(shapes[i][0], shapes[i][1], SKUA_UNBOUNDED));
        runs = 0;
        in_job(pool, get_ladder_and_its_key, (void *)(large() / 40));
        close_pool(pool);
    }
}

static int keep_and_release(void *promise)
{
    skua_promise_settle(promise, 0, NULL, NULL);
    skua_promise_release(promise);
    return count_run(NULL);
}

/* Each input makes the one before it due. */
static void get_in_reverse(void *unused)
{
    (void)unused;
    skua_future *all = NULL;
    skua_promise *previous = NULL;
    for (size_t i = 0; i < large(); i++) {
        struct pledge turn = make_pledge(NULL);
        all = both(all, after(turn.future, NULL, keep_and_release, previous));
        skua_future_release(turn.future);
        previous = turn.promise;
    }
    keep_and_release(previous);
    get_and_release(all);
}

Test(composed_wait, leaves_to_a_stand_in_what_comes_due_behind_it)
{
    skua_pool *pool = open_small_pool(SKUA_AUTO);
    run_as_job(pool, get_in_reverse, NULL);
    cr_assert(runs == large() + 1);
    close_pool(pool);
}

static pthread_t parent_thread;

static int count_if_on_parent(void *unused)
{
    return pthread_equal(pthread_self(), parent_thread) ? count_run(unused) : 0;
}

static int get_brief_children(void *unused)
{
    (void)unused;
    parent_thread = pthread_self();
    skua_future *all = NULL;
    for (int i = 0; i < 1000; i++)
        all = both(all, submitted(NULL, count_if_on_parent, NULL));
    get_and_release(all);
    return 0;
}

Test(composed_wait, comes_to_run_brief_children_without_a_deputy_for_each)
{
    skua_pool *pool = open_small_pool(SKUA_AUTO);
    POLL_UNTIL((in_job(pool, get_brief_children, NULL), runs > 0));
    close_pool(pool);
}

static int get_when_stopped(void *unused)
{
    (void)unused;
    skua_future *all = both(counting(), NULL);
    CHECK(skua_future_get(all, SKUA_FOREVER, NULL) == SKUA_STOPPED && runs == 0);
    CHECK(skua_future_cancel(all));
    check_outcome(all, SKUA_CANCELLED, 0);
    skua_future_release(all);
    return 0;
}

Test(composed_wait, heeds_a_stop_request)
{
    skua_pool *pool = open_small_pool(1);
    in_stopped_job(pool, get_when_stopped, NULL);
    close_pool(pool);
}

static int get_without_memory(void *depth)
{
    skua_future *top = counting();
    for (size_t i = 0; i < (size_t)depth; i++)
        top = both(top, counting());
    heap_is_exhausted = true;
    get_and_release(top);
    return 0;
}

Test(composed_wait, needs_no_memory_for_a_shallow_nest_and_waits_for_it_in_a_deep_one)
{
    skua_pool *pool = open_small_pool(1);
    in_job(pool, get_without_memory, (void *)7);
    heap_is_exhausted = false;

    runs = 0;
    skua_future *waiter = submitted(pool, get_without_memory, (void *)30);
    POLL_UNTIL(runs >= 7);
    cr_assert(skua_future_get(waiter, BRIEF, NULL) == SKUA_TIMEOUT);
    heap_is_exhausted = false;
    get_and_release(waiter);
    close_pool(pool);
}

static int get_deep_promise_without_memory(void *promised)
{
    skua_future *top = ALL(promised);
    for (int i = 0; i < 30; i++)
        top = both(top, counting());
    heap_is_exhausted = true;
    get_and_release(top);
    return 0;
}

Test(composed_wait, stops_polling_once_it_has_had_its_memory)
{
    skua_pool *pool = open_small_pool(1);
    struct pledge foot = make_pledge(pool);
    skua_future *waiter = submitted(pool, get_deep_promise_without_memory, foot.future);
    POLL_UNTIL(runs >= 7);
    cr_assert(skua_future_get(waiter, BRIEF, NULL) == SKUA_TIMEOUT);
    heap_is_exhausted = false;
    POLL_UNTIL(runs == 30);
    await_sleepers(1);
    keep(foot, 0);
    get_and_release(waiter);
    release_pledge(foot);
    close_pool(pool);
}

static void descend(skua_future *settled, void *levels)
{
    if (levels)
        CHECK(skua_future_on_done(settled, descend, (void *)((uintptr_t)levels - 1)) == SKUA_OK);
    get_and_release(then_count(both(counting(), counting())));
}

static int get_in_nested_callbacks(void *unused)
{
    (void)unused;
    skua_future *settled = ALL(NULL);
    descend(settled, (void *)20);
    skua_future_release(settled);
    return runs != (size_t)21 * 3;
}

/* At the deepest, the thread puts off what the jobs that it runs would set off. */
Test(composed_wait, ends_in_a_callback_at_any_depth)
{
    run_on_one_thread(get_in_nested_callbacks, NULL);
}
