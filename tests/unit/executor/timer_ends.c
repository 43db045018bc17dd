/* timer_ends.c: what a cancel or a shutdown does to a timer. */
#include "support/rng.h"
#include "timers.h"

#include <criterion/criterion.h>

static void expect_series_cancelled(struct probe *probe)
{
    CHECK(skua_future_get(probe->future, SKUA_FOREVER, NULL) == SKUA_CANCELLED);
    CHECK(probe->releases == 1);
    skua_future_release(probe->future);
}

Test(timer_ends, leave_no_memory_behind_when_cancelled)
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

Test(timer_ends, that_are_cancelled_in_a_run_end_after_it)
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

Test(timer_ends, end_once_wherever_a_cancel_meets_them)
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

Test(timer_ends, are_kept_or_cancelled_by_a_shutdown_as_they_ask)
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

Test(timer_ends, that_are_in_a_run_at_shutdown_do_not_repeat)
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

Test(timer_ends, are_drained_by_due_time_and_then_by_arrival)
{
    check_drain_order(false);
    check_drain_order(true);
}
