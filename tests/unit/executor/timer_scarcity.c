/* timer_scarcity.c: timers that find no room, thread or memory, and those that are refused. */
#include "timers.h"

#include <criterion/criterion.h>

Test(timer_scarcity, that_are_due_pass_a_full_queue_under_every_policy)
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

Test(timer_scarcity, that_are_due_are_not_evicted_by_discard_oldest)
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

Test(timer_scarcity, that_are_due_give_their_room_back_on_cancel)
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

static void check_refused(skua_pool *pool, const skua_timer *timer, skua_status status)
{
    struct probe probe = {.future = (skua_future *)pool};
    skua_job job = probe_job(&probe);
    CHECK(skua_schedule(pool, &job, timer, &probe.future) == status);
    CHECK(!probe.future && probe.releases == 0);
}

Test(timer_scarcity, are_refused_cleanly)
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

Test(timer_scarcity, try_again_until_a_worker_can_start)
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
