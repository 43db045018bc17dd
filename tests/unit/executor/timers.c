/* timers.c: delayed and periodic jobs. No test fails for being late. */
#include "probe.h"
#include "support/rng.h"

#include <criterion/criterion.h>

#define DAY (86400000 * MS)
#define PERIOD (2 * MS)
#define RUNS 8
#define STALLED_PERIODS 20

static void schedule(skua_pool *pool, struct probe *probe, skua_timer timer)
{
    skua_job job = probe_job(probe);
    CHECK(skua_schedule(pool, &job, &timer, &probe->future) == SKUA_OK);
}

static void after(skua_pool *pool, struct probe *probe, int64_t delay_ns)
{
    schedule(pool, probe, (skua_timer){.delay_ns = delay_ns});
}

static void expect_series_cancelled(struct probe *probe)
{
    CHECK(skua_future_get(probe->future, SKUA_FOREVER, NULL) == SKUA_CANCELLED);
    CHECK(probe->releases == 1);
    skua_future_release(probe->future);
}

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

Test(timers, that_are_due_pass_a_full_queue_under_every_policy)
{
    for (int policy = SKUA_ABORT; policy <= SKUA_BLOCK; policy++) {
        struct full full;
        fill(&full, (skua_policy)policy);
        struct probe probes[300] = {0};
        for (size_t i = 0; i < LENGTH(probes); i++)
            after(full.pool, &probes[i], 0);
        POLL_UNTIL(skua_pool_stats(full.pool).waiting_jobs == 1 + LENGTH(probes));
        CHECK(skua_try_submit(full.pool, &(skua_job){.fn = do_nothing}, NULL) == SKUA_FULL);
        finish(&full, SKUA_OK);
        expect_all(probes, LENGTH(probes), SKUA_OK);
    }
}

Test(timers, that_are_due_are_not_evicted_by_discard_oldest)
{
    struct full full;
    fill(&full, SKUA_DISCARD_OLDEST);
    struct probe probes[5] = {0};
    for (size_t i = 0; i < LENGTH(probes); i++)
        after(full.pool, &probes[i], 0);
    POLL_UNTIL(skua_pool_stats(full.pool).waiting_jobs == 1 + LENGTH(probes));
    for (int i = 0; i < 20; i++)
        give_job(full.pool, do_nothing, NULL);
    gate_open(&full.gate);
    expect_all(probes, LENGTH(probes), SKUA_OK);
    finish(&full, SKUA_DROPPED);
}

Test(timers, that_are_due_give_their_room_back_on_cancel)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    struct probe probe = {0};
    schedule(full.pool, &probe, (skua_timer){.period_ns = 1});
    POLL_UNTIL(skua_pool_stats(full.pool).waiting_jobs == 2);
    CHECK(skua_future_cancel(probe.future));
    check_load(full.pool, 1, 1);
    expect(&probe, SKUA_CANCELLED);
    finish(&full, SKUA_OK);
}

Test(timers, leave_no_memory_behind_when_cancelled)
{
    static struct probe probes[20000];
    skua_pool *pool = open_pool(1);
    after(pool, &probes[0], DAY);
    size_t before = live_bytes();
    for (size_t i = 1; i < LENGTH(probes); i++)
        after(pool, &probes[i], DAY);
    for (size_t i = 0; i < LENGTH(probes); i++) {
        CHECK(skua_future_cancel(probes[i].future) && !skua_future_cancel(probes[i].future));
        expect(&probes[i], SKUA_CANCELLED);
    }
    CHECK(live_bytes() < before + LENGTH(probes));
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

Test(timers, that_are_cancelled_in_a_run_end_after_it)
{
    skua_pool *pool = open_pool(2);
    struct probe probe = {.sleeps = true};
    schedule(pool, &probe, (skua_timer){.period_ns = 1});
    POLL_UNTIL(probe.runs == 1);
    CHECK(!skua_future_cancel(probe.future));
    expect_series_cancelled(&probe);
    CHECK(probe.runs == 1);
    close_pool(pool);
}

Test(timers, end_once_wherever_a_cancel_meets_them)
{
    struct rng rng = rng_seeded();
    skua_pool *pool = open_pool(2);
    for (size_t round = 0; round < test_size(2000, 200000); round++) {
        struct probe probe = {0};
        bool periodic = round % 2;
        schedule(pool, &probe, (skua_timer){.period_ns = periodic});
        compute_for((int64_t)rng_below(&rng, 100000));
        bool prevented = skua_future_cancel(probe.future);
        CHECK(!prevented || probe.releases == 1);
        if (periodic)
            expect_series_cancelled(&probe);
        else
            expect(&probe, prevented ? SKUA_CANCELLED : SKUA_OK);
    }
    close_pool(pool);
}

Test(timers, are_kept_or_cancelled_by_a_shutdown_as_they_ask)
{
    skua_pool *pool = open_pool(1);
    struct probe cancelled[2] = {0};
    struct probe one_shot = {0};
    struct probe kept = {0};
    schedule(pool, &cancelled[0], (skua_timer){.delay_ns = DAY, .period_ns = DAY});
    schedule(pool, &cancelled[1], (skua_timer){.delay_ns = DAY, .at_shutdown = SKUA_CANCEL_TIMER});
    schedule(pool, &kept, (skua_timer){.period_ns = MS, .at_shutdown = SKUA_KEEP_TIMER});
    after(pool, &one_shot, BRIEF);
    skua_shutdown(pool);
    expect_all(cancelled, LENGTH(cancelled), SKUA_CANCELLED);
    expect(&one_shot, SKUA_OK);
    unsigned runs = kept.runs;
    POLL_UNTIL(kept.runs > runs + 2);
    CHECK(skua_await_termination(pool, 0) == SKUA_TIMEOUT);
    skua_future_cancel(kept.future);
    close_pool(pool);
    expect_series_cancelled(&kept);
}

Test(timers, that_are_in_a_run_at_shutdown_do_not_repeat)
{
    for (int keep = 0; keep < 2; keep++) {
        skua_pool *pool = open_pool(1);
        struct gate gate = GATE_INIT;
        struct probe probe = {.gate = &gate};
        skua_at_shutdown wish = keep ? SKUA_KEEP_TIMER : SKUA_KEEP_IF_ONE_SHOT;
        schedule(pool, &probe, (skua_timer){.period_ns = 1, .at_shutdown = wish});
        gate_await_arrivals(&gate, 1);
        if (keep)
            CHECK(skua_shutdown_drain(pool, NULL, NULL) == 0);
        else
            skua_shutdown(pool);
        gate_open(&gate);
        close_pool(pool);
        expect_series_cancelled(&probe);
        CHECK(probe.runs == 1);
    }
}

static void receive_in_order(const skua_job *job, void *next)
{
    CHECK(job->arg == (*(struct probe **)next)++);
    job->release(job->arg);
}

static void check_drain_order(bool shut_down_first)
{
    skua_pool *pool = open_pool(1);
    struct probe probes[40] = {0};
    for (size_t i = 20; i < LENGTH(probes); i++)
        after(pool, &probes[i], SKUA_FOREVER);
    for (size_t i = 20; i-- > 0;)
        after(pool, &probes[i], DAY * (int64_t)(i + 1));
    if (shut_down_first)
        skua_shutdown(pool);
    struct probe *next = probes;
    CHECK(skua_shutdown_drain(pool, receive_in_order, (void *)&next) == LENGTH(probes));
    close_pool(pool);
    expect_all(probes, LENGTH(probes), SKUA_CANCELLED);
}

Test(timers, are_drained_by_due_time_and_then_by_arrival)
{
    check_drain_order(false);
    check_drain_order(true);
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

static void check_refused(skua_pool *pool, const skua_timer *timer, skua_status status)
{
    struct probe probe = {.future = (skua_future *)pool};
    skua_job job = probe_job(&probe);
    CHECK(skua_schedule(pool, &job, timer, &probe.future) == status);
    CHECK(!probe.future && probe.releases == 0);
}

Test(timers, are_refused_cleanly)
{
    skua_pool *pool = open_pool(1);
    check_refused(pool, NULL, SKUA_INVALID);
    check_refused(pool, &(skua_timer){.period_ns = -1}, SKUA_INVALID);
    check_refused(pool, &(skua_timer){.spacing = (skua_spacing)3}, SKUA_INVALID);
    check_refused(pool, &(skua_timer){.at_shutdown = (skua_at_shutdown)3}, SKUA_INVALID);
    heap_is_exhausted = true;
    check_refused(pool, &(skua_timer){0}, SKUA_NO_RESOURCES);
    heap_is_exhausted = false;
    supply_limit(&thread_supply, 0);
    check_refused(pool, &(skua_timer){0}, SKUA_NO_RESOURCES);
    skua_shutdown(pool);
    check_refused(pool, &(skua_timer){0}, SKUA_SHUTDOWN);
    close_pool(pool);
}

Test(timers, try_again_until_a_worker_can_start)
{
    skua_pool *pool = open_pool(1);
    struct probe probe = {0};
    supply_limit(&thread_supply, 1);
    after(pool, &probe, 0);
    POLL_UNTIL(thread_supply.refusals >= 3);
    supply_restore(&thread_supply);
    expect(&probe, SKUA_OK);
    close_pool(pool);
}
