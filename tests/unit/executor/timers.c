/* timers.c: when delayed and periodic jobs run. No test fails for being late. */
#include "timers.h"

#include "support/rng.h"

#include <criterion/criterion.h>

#define PERIOD (2 * MS)
#define RUNS 8
#define STALLED_PERIODS 20

/* The pool's clock read between these two when the timer was made, plus its delay. */
struct shot {
    int64_t earliest;
    int64_t latest;
    skua_future *future;
};

static int fire(void *arg)
{
    static int64_t frontier;
    const struct shot *shot = arg;
    CHECK(monotonic_ns() >= shot->earliest && shot->latest >= frontier);
    frontier = shot->earliest > frontier ? shot->earliest : frontier;
    return 0;
}

Test(timers, start_by_due_time_and_never_early_whichever_are_cancelled)
{
    static struct shot shots[2000];
    struct rng rng = rng_seeded();
    struct gate gate = GATE_INIT;
    skua_pool *pool = open_pool_with(shape(1, 1, 4));
    occupy(pool, 1, &gate);
    for (struct shot *shot = shots; shot < shots + LENGTH(shots); shot++) {
        skua_timer timer = {.delay_ns = (int64_t)rng_below(&rng, 50 * MS)};
        shot->earliest = monotonic_ns() + timer.delay_ns;
        skua_job job = {.fn = fire, .arg = shot};
        CHECK(skua_schedule(pool, &job, &timer, &shot->future) == SKUA_OK);
        shot->latest = monotonic_ns() + timer.delay_ns;
    }
    for (size_t i = 0; i < LENGTH(shots); i += 3)
        CHECK(skua_future_cancel(shots[i].future));
    gate_open(&gate);
    close_pool(pool);
    for (size_t i = 0; i < LENGTH(shots); i++) {
        CHECK(skua_future_get(shots[i].future, 0, NULL) == (i % 3 ? SKUA_OK : SKUA_CANCELLED));
        skua_future_release(shots[i].future);
    }
}

Test(timers, take_a_negative_delay_as_zero_and_do_not_wrap_a_huge_one)
{
    skua_pool *pool = open_pool_with(shape(0, 1, 0));
    struct probe probes[4] = {0};
    const int64_t delays[] = {0, INT64_MIN, INT64_MAX - 1, INT64_MAX};
    for (size_t i = LENGTH(probes); i-- > 2;)
        after(pool, &probes[i], delays[i]);
    for (size_t i = 0; i < 2; i++)
        after(pool, &probes[i], delays[i]);
    expect_all(probes, 2, SKUA_OK);
    CHECK(probes[0].turn == 1 && skua_shutdown_now(pool) == 2);
    expect_all(&probes[2], 2, SKUA_CANCELLED);
    close_pool(pool);
}

struct series {
    int64_t made; /* no later than the first due time */
    int64_t begun[RUNS];
    int64_t ended[RUNS];
    size_t runs;
    atomic_bool is_running;
};

static int stall_once(void *arg)
{
    struct series *series = arg;
    CHECK(!atomic_exchange_explicit(&series->is_running, true, memory_order_relaxed));
    series->begun[series->runs] = monotonic_ns();
    if (series->runs == 0)
        CHECK(skua_sleep(STALLED_PERIODS * PERIOD) == SKUA_OK);
    series->ended[series->runs] = monotonic_ns();
    atomic_store_explicit(&series->is_running, false, memory_order_relaxed);
    return ++series->runs == RUNS ? 5 : 0;
}

static void run_series(struct series *series, skua_spacing spacing)
{
    skua_pool *pool = open_pool(4);
    CHECK(skua_pool_prestart(pool, 4) == 4);
    skua_future *future;
    int code;
    series->made = monotonic_ns();
    CHECK(skua_schedule(pool, &(skua_job){.fn = stall_once, .arg = series},
                        &(skua_timer){.period_ns = PERIOD, .spacing = spacing},
                        &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, &code) == SKUA_FAILED && code == 5);
    skua_future_release(future);
    skua_stats stats = idle_stats(pool);
    CHECK(series->runs == RUNS && stats.completed == RUNS && stats.failed == 1 && stats.done == 0);
    close_pool(pool);
}

Test(timers, at_a_fixed_rate_do_not_burst_after_a_stall)
{
    struct series series = {0};
    run_series(&series, SKUA_FIXED_RATE);
    for (int run = 1; run < RUNS; run++)
        CHECK(series.begun[run] >= series.made + (STALLED_PERIODS + run) * PERIOD);
}

Test(timers, with_a_fixed_delay_count_from_the_end_of_a_run)
{
    struct series series = {0};
    run_series(&series, SKUA_FIXED_DELAY);
    for (int run = 1; run < RUNS; run++)
        CHECK(series.begun[run] >= series.ended[run - 1] + PERIOD);
}

Test(timers, that_catch_up_make_the_runs_that_a_stall_has_missed)
{
    /* A busy machine can only delay the owed runs, so one prompt series is proof. */
    struct series series;
    do {
        series = (struct series){0};
        run_series(&series, SKUA_FIXED_RATE_CATCH_UP);
    } while (series.begun[RUNS - 1] >= series.ended[0] + (RUNS - 2) * PERIOD);
}

static int count_down(void *left)
{
    return --*(int *)left == 0;
}

Test(timers, that_catch_up_are_never_ahead_of_their_rate)
{
    skua_pool *pool = open_pool(1);
    int left = RUNS;
    skua_timer timer = {.period_ns = PERIOD, .spacing = SKUA_FIXED_RATE_CATCH_UP};
    skua_job job = {.fn = count_down, .arg = &left};
    skua_future *future;
    int64_t made = monotonic_ns();
    CHECK(skua_schedule(pool, &job, &timer, &future) == SKUA_OK);
    CHECK(skua_future_get(future, SKUA_FOREVER, NULL) == SKUA_FAILED);
    CHECK(monotonic_ns() - made >= (RUNS - 1) * PERIOD);
    skua_future_release(future);
    close_pool(pool);
}

Test(timers, start_the_core_threads)
{
    skua_pool *pool = open_pool(3);
    struct gate gate = GATE_INIT;
    struct probe probes[] = {{.gate = &gate}, {.gate = &gate}, {.gate = &gate}};
    for (size_t i = 0; i < LENGTH(probes); i++)
        after(pool, &probes[i], MS);
    POLL_UNTIL(gate_arrivals(&gate) == LENGTH(probes));
    gate_open(&gate);
    expect_all(probes, LENGTH(probes), SKUA_OK);
    close_pool(pool);
}

Test(timers, do_not_wake_while_none_is_due_but_do_for_an_earlier_one)
{
    skua_pool *pool = open_pool(1);
    struct probe distant = {0};
    struct probe near = {0};
    after(pool, &distant, DAY);
    POLL_UNTIL(sleeps_begun > 0);
    size_t before = sleeps_begun;
    CHECK(skua_sleep(4 * BRIEF) == SKUA_OK);
    CHECK(sleeps_begun <= before + 2 && thread_count_named("skua-timer") == 1);
    check_load(pool, 0, 0);
    after(pool, &near, MS);
    expect(&near, SKUA_OK);
    CHECK(skua_future_cancel(distant.future));
    expect(&distant, SKUA_CANCELLED);
    close_pool(pool);
    POLL_UNTIL(thread_count_named("skua-timer") == 0);
}

static int wait_for_a_timer(void *arg)
{
    (void)arg;
    struct probe probe = {0};
    int64_t before = monotonic_ns();
    after(NULL, &probe, BRIEF);
    expect(&probe, SKUA_OK);
    CHECK(ran_here(&probe) && monotonic_ns() - before >= BRIEF);
    return 0;
}

Test(timers, can_be_waited_for_inside_a_one_thread_pool)
{
    skua_pool *pool = open_pool(1);
    in_job(pool, wait_for_a_timer, NULL);
    close_pool(pool);
}
