/* arrays.c: skua_submit_all(). */
#include "probe.h"

#include <criterion/criterion.h>

enum {
    JOBS = 200, /* several runs */
    ROOM = 70
};

static struct probe probes[JOBS];
static skua_job jobs[JOBS];
static skua_future *futures[JOBS];
static size_t accepted;
static struct gate gate = GATE_INIT;
static struct probe holder = {.gate = &gate};
static skua_pool *pool;

/* A pool whose only worker is held. */
static void set_up(size_t capacity, skua_policy policy)
{
    skua_config config = shape(1, 1, capacity);
    config.policy = policy;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    start(pool, &holder);
    for (size_t i = 0; i < JOBS; i++)
        jobs[i] = probe_job(&probes[i]);
}

static skua_status submit_with_futures(void)
{
    skua_status status = skua_submit_all(pool, jobs, JOBS, futures, &accepted);
    for (size_t i = 0; i < JOBS; i++) {
        CHECK((futures[i] != NULL) == (i < accepted));
        probes[i].future = futures[i];
    }
    return status;
}

static void drain(void)
{
    gate_open(&gate);
    expect(&holder, SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void check_untouched_from(size_t first)
{
    for (size_t i = first; i < JOBS; i++)
        CHECK(probes[i].runs == 0 && probes[i].releases == 0);
}

static void check_ran_in_order(void)
{
    for (size_t i = 0; i < accepted; i++)
        CHECK(probes[i].runs == 1 && probes[i].turn == holder.turn + 1 + i);
}

Test(submit_all, queues_jobs_with_and_without_records_in_order)
{
    set_up(JOBS, SKUA_ABORT);
    for (size_t i = 0; i < JOBS; i += 2)
        jobs[i].release = NULL;
    CHECK(skua_submit_all(pool, jobs, JOBS, NULL, &accepted) == SKUA_OK && accepted == JOBS);
    check_load(pool, 1, JOBS);
    drain();
    check_ran_in_order();
    for (size_t i = 0; i < JOBS; i++)
        CHECK(probes[i].releases == i % 2);
}

Test(submit_all, accepts_exactly_the_first_jobs_that_fit)
{
    set_up(ROOM, SKUA_ABORT);
    CHECK(submit_with_futures() == SKUA_FULL && accepted == ROOM);
    CHECK(skua_pool_stats(pool).refused == 1);
    drain();
    expect_all(probes, ROOM, SKUA_OK);
    check_ran_in_order();
    check_untouched_from(ROOM);
}

Test(submit_all, applies_the_policy_to_each_job_that_does_not_fit)
{
    set_up(ROOM, SKUA_CALLER_RUNS);
    CHECK(submit_with_futures() == SKUA_OK && accepted == JOBS);
    for (size_t i = 0; i < JOBS; i++)
        CHECK(i < ROOM ? probes[i].runs == 0 : ran_here(&probes[i]));
    drain();
    expect_all(probes, JOBS, SKUA_OK);
}

Test(submit_all, waits_for_room_under_block)
{
    set_up(3, SKUA_BLOCK);
    gate_open(&gate);
    CHECK(submit_with_futures() == SKUA_OK && accepted == JOBS);
    drain();
    expect_all(probes, JOBS, SKUA_OK);
    check_ran_in_order();
}

Test(submit_all, heeds_each_priority_and_its_futures_cancel)
{
    set_up(JOBS, SKUA_ABORT);
    jobs[9].priority = SKUA_URGENT;
    CHECK(submit_with_futures() == SKUA_OK);
    CHECK(skua_future_cancel(futures[JOBS - 1]));
    check_load(pool, 1, JOBS - 1);
    drain();
    CHECK(probes[9].turn == holder.turn + 1 && probes[0].turn == holder.turn + 2);
    expect_all(probes, JOBS - 1, SKUA_OK);
    expect(&probes[JOBS - 1], SKUA_CANCELLED);
}

Test(submit_all, starts_and_wakes_a_worker_for_each_job)
{
    enum {
        WORKERS = 5
    };
    skua_config config = shape(WORKERS, WORKERS, JOBS);
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    for (int round = 0; round < 2; round++) {
        struct gate all = GATE_INIT;
        for (size_t i = 0; i < WORKERS; i++) {
            probes[i] = (struct probe){.gate = &all};
            jobs[i] = probe_job(&probes[i]);
        }
        CHECK(skua_submit_all(pool, jobs, WORKERS, NULL, NULL) == SKUA_OK);
        gate_await_arrivals(&all, WORKERS);
        gate_open(&all);
        idle_stats(pool);
        await_sleepers(WORKERS);
    }
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

Test(submit_all, stops_at_the_first_job_that_has_no_memory)
{
    set_up(JOBS, SKUA_ABORT);
    for (size_t i = 0; i < ROOM; i++)
        jobs[i].release = NULL;
    heap_is_exhausted = true;
    CHECK(skua_submit_all(pool, jobs, JOBS, NULL, &accepted) == SKUA_NO_RESOURCES);
    heap_is_exhausted = false;
    CHECK(accepted == ROOM);
    drain();
    check_ran_in_order();
    check_untouched_from(ROOM);
}

Test(submit_all, accepts_nothing_that_is_invalid_or_late)
{
    set_up(JOBS, SKUA_ABORT);
    CHECK(skua_submit_all(pool, NULL, 0, NULL, NULL) == SKUA_OK);
    CHECK(skua_submit_all(pool, NULL, 1, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_submit_all(pool, jobs, SIZE_MAX, futures, NULL) == SKUA_INVALID);
    jobs[JOBS - 1].fn = NULL;
    CHECK(submit_with_futures() == SKUA_INVALID && accepted == 0);
    jobs[JOBS - 1].fn = probe_run;
    skua_shutdown(pool);
    CHECK(submit_with_futures() == SKUA_SHUTDOWN && accepted == 0);
    drain();
    check_untouched_from(0);
}
