/* two_pools.c: pools whose jobs wait for each other finish, unless both have a maximum (P11). */
#include "probe.h"

#include <criterion/criterion.h>

/* More than a pool has spares. */
#define CROWD 100

static skua_pool *pools[2];

static void open_pools(size_t second_max, size_t capacity)
{
    for (size_t i = 0; i < 2; i++) {
        skua_config config = shape(1, i == 0 ? SKUA_AUTO : second_max, capacity);
        config.policy = SKUA_BLOCK;
        pools[i] = open_pool_with(config);
    }
}

static void close_pools(size_t second_max)
{
    CHECK(skua_pool_stats(pools[1]).peak_threads <= second_max);
    for (size_t i = 0; i < 2; i++)
        close_pool(pools[i]);
}

static const size_t maximums[] = {SKUA_AUTO, 1};

static struct gate queued;
static atomic_size_t finished;

static int get_from(void *pool)
{
    gate_wait(&queued);
    in_job(pool, do_nothing, NULL);
    finished++;
    return 0;
}

Test(two_pools, whose_every_job_waits_for_the_other)
{
    for (size_t way = 0; way < LENGTH(maximums); way++) {
        open_pools(maximums[way], SKUA_UNBOUNDED);
        queued = (struct gate)GATE_INIT;
        finished = 0;
        for (size_t i = 0; i < 2 * CROWD; i++)
            give_job(pools[i % 2], get_from, pools[1 - i % 2]);
        gate_open(&queued);
        POLL_UNTIL(finished == 2 * CROWD);
        close_pools(maximums[way]);
    }
}

static int fail(void *unused)
{
    (void)unused;
    return 1;
}

static int get_a_periodic_timer_from(void *pool)
{
    gate_wait(&queued);
    skua_future *timer;
    CHECK(skua_schedule(pool, &(skua_job){.fn = fail}, &(skua_timer){.period_ns = 1}, &timer) ==
          SKUA_OK);
    CHECK(skua_future_get(timer, SKUA_FOREVER, NULL) == SKUA_FAILED);
    skua_future_release(timer);
    finished++;
    return 0;
}

Test(two_pools, whose_every_job_waits_for_a_periodic_timer_of_the_other)
{
    open_pools(SKUA_AUTO, SKUA_UNBOUNDED);
    queued = (struct gate)GATE_INIT;
    for (size_t i = 0; i < 2 * CROWD; i++)
        give_job(pools[i % 2], get_a_periodic_timer_from, pools[1 - i % 2]);
    gate_open(&queued);
    POLL_UNTIL(finished == 2 * CROWD);
    close_pools(SKUA_AUTO);
}

static int bounce(void *hops)
{
    if ((size_t)hops > 0)
        in_job(pools[(size_t)hops % 2], bounce, (void *)((size_t)hops - 1));
    return 0;
}

Test(two_pools, that_pass_a_wait_back_and_forth)
{
    for (size_t way = 0; way < LENGTH(maximums); way++) {
        open_pools(maximums[way], 4);
        bounce((void *)(2 * CROWD));
        close_pools(maximums[way]);
    }
}

static int count_finished(void *unused)
{
    (void)unused;
    finished++;
    return 0;
}

static int submit_to(void *pool)
{
    gate_wait(&queued);
    give_job(pool, count_finished, NULL);
    give_job(pool, count_finished, NULL);
    return 0;
}

Test(two_pools, whose_every_job_waits_for_room_in_the_other)
{
    for (size_t way = 0; way < LENGTH(maximums); way++) {
        open_pools(maximums[way], CROWD);
        queued = (struct gate)GATE_INIT;
        finished = 0;
        for (size_t i = 0; i < 2 * (CROWD + 1); i++)
            give_job(pools[i % 2], submit_to, pools[1 - i % 2]);
        gate_open(&queued);
        POLL_UNTIL(finished == 4 * (CROWD + 1));
        close_pools(maximums[way]);
    }
}

/* --- A job of a single pool gets a job of an elastic one, which needs the single one in turn ---
 */

#define NEEDED 3

static skua_pool *single;
static skua_pool *elastic[2];
static pthread_t single_thread;
static int (*need)(void *);

static int run_in_single(void *unused)
{
    CHECK(pthread_equal(pthread_self(), single_thread));
    return count_finished(unused);
}

static const skua_job needed_jobs[NEEDED] = {
    {.fn = run_in_single}, {.fn = run_in_single}, {.fn = run_in_single}};

static skua_future *submit(skua_pool *pool, int (*fn)(void *))
{
    skua_future *future;
    CHECK(skua_submit(pool, fn, NULL, &future) == SKUA_OK);
    return future;
}

static int wait_for_only(skua_future *future)
{
    size_t index;
    CHECK(skua_wait_any(&future, 1, SKUA_FOREVER, &index) == SKUA_OK);
    skua_future_release(future);
    return 0;
}

static int by_get(void *unused)
{
    in_job(single, run_in_single, unused);
    return 0;
}

static int by_wait_any(void *unused)
{
    (void)unused;
    return wait_for_only(submit(single, run_in_single));
}

static int by_follow_up(void *unused)
{
    skua_future *leader = submit(single, run_in_single);
    skua_future *next;
    CHECK(skua_future_then(leader, elastic[0], &(skua_job){.fn = do_nothing, .arg = unused},
                           &next) == SKUA_OK);
    skua_future_release(leader);
    return wait_for_only(next);
}

static int by_timer(void *unused)
{
    (void)unused;
    skua_future *timer;
    CHECK(skua_schedule(single, needed_jobs, &(skua_timer){.delay_ns = MS}, &timer) == SKUA_OK);
    return wait_for_only(timer);
}

static int by_invoke_any(void *unused)
{
    return skua_invoke_any(single, needed_jobs, NEEDED, SKUA_FOREVER, NULL, unused) != SKUA_OK;
}

static int by_invoke_all(void *unused)
{
    return skua_invoke_all(single, needed_jobs, NEEDED, SKUA_FOREVER, unused) != SKUA_OK;
}

static int by_take(void *unused)
{
    skua_completions *queue;
    CHECK(skua_completions_create(&queue) == SKUA_OK);
    for (size_t i = 0; i < NEEDED; i++) {
        skua_future *future = submit(single, run_in_single);
        CHECK(skua_completions_add(queue, future, unused) == SKUA_OK);
        skua_future_release(future);
    }
    for (size_t i = 0; i < NEEDED; i++)
        CHECK(skua_completions_take(queue, SKUA_FOREVER, NULL, NULL) == SKUA_OK);
    skua_completions_destroy(queue);
    return 0;
}

static int by_submit(void *unused)
{
    for (size_t i = 0; i <= NEEDED; i++)
        give_job(single, run_in_single, unused);
    CHECK(skua_pool_stats(single).waiting_jobs <= NEEDED);
    return 0;
}

static int directly(void *unused)
{
    return need(unused);
}

static int through_a_get(void *unused)
{
    in_job(elastic[1], need, unused);
    return 0;
}

static int through_a_wait_for_any(void *unused)
{
    (void)unused;
    return wait_for_only(submit(elastic[1], need));
}

static void need_in_task(void *unused)
{
    CHECK(need(unused) == 0);
}

static int through_a_stolen_task(void *unused)
{
    struct theft theft;
    have_stolen(&theft, need_in_task, unused);
    skua_sync(&theft.task);
    return 0;
}

static void need_in_body(size_t begin, size_t end, void *both)
{
    (void)begin;
    (void)end;
    gate_meet(both, 2);
    need_in_task(NULL);
}

static int through_a_loop(void *unused)
{
    (void)unused;
    struct gate both = GATE_INIT;
    skua_for(elastic[1], 0, 2, need_in_body, &both);
    return 0;
}

static int through_caller_runs(void *unused)
{
    struct full full;
    fill(&full, SKUA_CALLER_RUNS);
    give_job(full.pool, need, unused);
    finish(&full, SKUA_OK);
    return 0;
}

static int get_from_elastic(void *way)
{
    single_thread = pthread_self();
    in_job(elastic[0], ((skua_job *)way)->fn, NULL);
    return 0;
}

static void open_three_pools(size_t capacity)
{
    skua_config config = shape(1, 1, capacity);
    config.policy = SKUA_BLOCK;
    single = open_pool_with(config);
    for (size_t i = 0; i < 2; i++)
        elastic[i] = open_pool_with(shape(2, SKUA_AUTO, SKUA_UNBOUNDED));
}

static void close_three_pools(void)
{
    CHECK(idle_stats(single).peak_threads == 1);
    close_pool(single);
    for (size_t i = 0; i < 2; i++)
        close_pool(elastic[i]);
}

static void need_single_in_every_way(int (*wait)(void *))
{
    skua_job ways[] = {
        {.fn = directly},       {.fn = through_a_get},         {.fn = through_a_wait_for_any},
        {.fn = through_a_loop}, {.fn = through_a_stolen_task}, {.fn = through_caller_runs},
    };
    need = wait;
    for (size_t way = 0; way < LENGTH(ways); way++) {
        for (size_t capacity = 0; capacity <= NEEDED; capacity += NEEDED) {
            open_three_pools(capacity);
            in_job(single, get_from_elastic, &ways[way]);
            close_three_pools();
        }
    }
}

Test(needed_pool, serves_a_get)
{
    need_single_in_every_way(by_get);
}

Test(needed_pool, serves_a_wait_for_any)
{
    need_single_in_every_way(by_wait_any);
    need_single_in_every_way(by_follow_up);
    need_single_in_every_way(by_timer);
}

Test(needed_pool, serves_a_bulk_call)
{
    need_single_in_every_way(by_invoke_any);
    need_single_in_every_way(by_invoke_all);
}

Test(needed_pool, serves_a_take)
{
    need_single_in_every_way(by_take);
}

Test(needed_pool, serves_a_blocked_submit)
{
    need_single_in_every_way(by_submit);
}

static struct gate later_has_begun = GATE_INIT;

static int await_later(void *unused)
{
    (void)unused;
    gate_wait(&later_has_begun);
    return 0;
}

static int begin_and_get(void *earlier)
{
    gate_open(&later_has_begun);
    POLL_UNTIL(skua_future_state(earlier) == SKUA_JOB_DONE);
    return by_get(NULL);
}

static int wait_for_both(void *unused)
{
    skua_future *futures[] = {submit(elastic[0], await_later), unused};
    gate_await_arrivals(&later_has_begun, 1);
    CHECK(skua_submit(elastic[0], begin_and_get, futures[0], &futures[1]) == SKUA_OK);
    CHECK(skua_wait_all(futures, 2, SKUA_FOREVER) == SKUA_OK);
    for (size_t i = 0; i < 2; i++)
        skua_future_release(futures[i]);
    return 0;
}

static int note_thread_and_get(void *unused)
{
    single_thread = pthread_self();
    skua_future *future = submit(elastic[0], wait_for_both);
    gate_await_arrivals(&later_has_begun, 1);
    CHECK(skua_future_get(future, SKUA_FOREVER, unused) == SKUA_OK);
    skua_future_release(future);
    return 0;
}

Test(needed_pool, serves_a_wait_for_all_that_has_given_a_later_job_to_a_deputy)
{
    open_three_pools(1);
    in_job(single, note_thread_and_get, NULL);
    close_three_pools();
}

static skua_future *distant_timer;

static int end_the_wait_and_get(void *unused)
{
    CHECK(skua_future_cancel(distant_timer));
    return by_get(unused);
}

static int wait_for_timer_and_job(void *unused)
{
    skua_timer timer = {.delay_ns = 1000000 * MS};
    CHECK(skua_schedule(elastic[0], needed_jobs, &timer, &distant_timer) == SKUA_OK);
    skua_future *futures[] = {distant_timer, submit(elastic[1], end_the_wait_and_get)};
    size_t index;
    CHECK(skua_wait_any(futures, 2, SKUA_FOREVER, &index) == SKUA_OK);
    for (size_t i = 0; i < 2; i++)
        skua_future_release(futures[i]);
    return unused != NULL;
}

static int get_from_second(void *unused)
{
    single_thread = pthread_self();
    in_job(elastic[1], wait_for_timer_and_job, unused);
    return 0;
}

/* The pool in between has one thread, so its waiter runs the job. */
Test(needed_pool, serves_a_job_that_runs_on_top_of_a_wait_that_is_over)
{
    open_three_pools(1);
    CHECK(skua_pool_resize(elastic[1], 1, 1) == SKUA_OK);
    in_job(single, get_from_second, NULL);
    close_three_pools();
}

static int wait_for_one_of_two(void *unused)
{
    skua_future *futures[] = {submit(single, run_in_single), submit(single, run_in_single)};
    size_t index;
    CHECK(skua_wait_any(futures, 2, SKUA_FOREVER, &index) == SKUA_OK);
    CHECK(skua_future_cancel(futures[1 - index]));
    for (size_t i = 0; i < 2; i++)
        skua_future_release(futures[i]);
    return unused != NULL;
}

Test(needed_pool, runs_no_more_jobs_than_the_wait_needs)
{
    open_three_pools(2);
    for (size_t i = 0; i < CROWD; i++)
        in_job(single, get_from_elastic, &(skua_job){.fn = wait_for_one_of_two});
    close_three_pools();
}

static int await_other(void *pool)
{
    give_job(pool, get_from, pools[0]);
    return skua_await_idle(pool, SKUA_FOREVER) != SKUA_OK;
}

Test(two_pools, of_which_one_waits_for_the_other_to_be_idle)
{
    open_pools(1, 4);
    queued = (struct gate)GATE_INIT;
    gate_open(&queued);
    in_job(pools[0], await_other, pools[1]);
    close_pools(1);
}
