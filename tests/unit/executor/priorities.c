/* priorities.c: the order in which waiting jobs start, and which of them is dropped. */
#include "probe.h"

#include <criterion/criterion.h>

#define FAIR_SHARE 64

static struct gate gate = GATE_INIT;
static struct probe probes[1000];
static skua_pool *pool;

static void hold_pool(size_t capacity, skua_policy policy)
{
    skua_config config = shape(1, 1, capacity);
    config.policy = policy;
    pool = open_pool_with(config);
    occupy(pool, 1, &gate);
}

static skua_status offer_at(size_t index, int priority)
{
    skua_job job = probe_job(&probes[index]);
    job.priority = (skua_priority)priority;
    return skua_submit_with(pool, &job, &probes[index].future);
}

static void give_at(size_t begin, size_t end, int priority)
{
    for (size_t i = begin; i < end; i++)
        CHECK(offer_at(i, priority) == SKUA_OK);
}

static void run_all(size_t begin, size_t end)
{
    gate_open(&gate);
    expect_all(&probes[begin], end - begin, SKUA_OK);
    close_pool(pool);
}

Test(priorities, go_first_and_keep_arrival_order_within_a_level)
{
    hold_pool(12, SKUA_ABORT);
    for (size_t i = 0; i < 12; i++)
        give_at(i, i + 1, SKUA_LOW + (int)(i % 4));
    run_all(0, 12);
    for (size_t i = 0; i < 12; i++)
        CHECK(probes[i].turn == 1 + (3 - i % 4) * 3 + i / 4);
}

Test(priorities, share_one_capacity_and_give_room_back_on_cancel)
{
    hold_pool(3, SKUA_ABORT);
    for (size_t i = 0; i < 3; i++)
        give_at(i, i + 1, SKUA_URGENT - (int)i);
    for (int priority = SKUA_LOW; priority <= SKUA_URGENT; priority++)
        CHECK(offer_at(3, priority) == SKUA_FULL);
    CHECK(skua_future_cancel(probes[0].future));
    expect(&probes[0], SKUA_CANCELLED);
    give_at(3, 4, SKUA_LOW);
    check_load(pool, 1, 3);
    run_all(1, 4);
}

static void check_fair(size_t begin, size_t end)
{
    for (unsigned last = 0; begin < end; last = probes[begin++].turn)
        if (probes[begin].turn <= last || probes[begin].turn - last > FAIR_SHARE)
            FAIL("job %zu had start %u, and the one before it %u", begin, probes[begin].turn, last);
}

Test(priorities, leave_every_level_one_start_in_64)
{
    hold_pool(LENGTH(probes), SKUA_ABORT);
    for (size_t level = 0; level < 3; level++)
        give_at(level * 15, level * 15 + 15, SKUA_LOW + (int)level);
    give_at(45, LENGTH(probes), SKUA_URGENT);
    run_all(0, LENGTH(probes));
    for (size_t level = 0; level < 3; level++)
        check_fair(level * 15, level * 15 + 15);
    check_fair(45, LENGTH(probes));
    CHECK(probes[4].turn > 4 * FAIR_SHARE);
}

Test(priorities, spend_no_turn_on_a_cancelled_job)
{
    hold_pool(LENGTH(probes), SKUA_ABORT);
    give_at(0, 6, SKUA_LOW);
    give_at(6, LENGTH(probes), SKUA_HIGH);
    for (size_t i = 0; i < 5; i++)
        CHECK(skua_future_cancel(probes[i].future));
    expect_all(probes, 5, SKUA_CANCELLED);
    run_all(5, LENGTH(probes));
    check_fair(5, 6);
}

Test(priorities, make_discard_oldest_drop_the_least_urgent)
{
    hold_pool(3, SKUA_DISCARD_OLDEST);
    give_at(3, 4, SKUA_URGENT);
    give_at(0, 1, SKUA_NORMAL);
    give_at(1, 2, SKUA_LOW);
    give_at(2, 3, SKUA_NORMAL);
    expect(&probes[1], SKUA_DROPPED);
    give_at(4, 5, SKUA_NORMAL);
    expect(&probes[0], SKUA_DROPPED);
    give_at(5, 6, SKUA_LOW);
    expect(&probes[5], SKUA_DROPPED);
    run_all(2, 5);
}

static void note_priority(const skua_job *job, void *next)
{
    CHECK(job->priority == (*(int *)next)--);
}

Test(priorities, are_drained_most_urgent_first_and_keep_their_level)
{
    hold_pool(4, SKUA_ABORT);
    for (int priority = SKUA_LOW; priority <= SKUA_URGENT; priority++) {
        skua_job job = {.fn = do_nothing, .priority = (skua_priority)priority};
        CHECK(skua_submit_with(pool, &job, NULL) == SKUA_OK);
    }
    int next = SKUA_URGENT;
    CHECK(skua_shutdown_drain(pool, note_priority, &next) == 4);
    run_all(0, 0);
}

static int wait_for_a_child_of_each_level(void *arg)
{
    (void)arg;
    for (size_t i = 0; i < LENGTH(probes); i++) {
        give_at(i, i + 1, SKUA_LOW + (int)(i % 4));
        expect(&probes[i], SKUA_OK);
    }
    return 0;
}

Test(priorities, can_be_waited_for_inside_a_one_thread_pool)
{
    pool = open_pool_with(shape(1, 1, 2));
    in_job(pool, wait_for_a_child_of_each_level, NULL);
    close_pool(pool);
}

Test(priorities, outside_the_range_are_invalid)
{
    hold_pool(1, SKUA_ABORT);
    CHECK(offer_at(0, SKUA_LOW - 1) == SKUA_INVALID);
    CHECK(offer_at(0, SKUA_URGENT + 1) == SKUA_INVALID);
    run_all(0, 0);
}

Test(priorities, fail_cleanly_when_their_queues_cannot_be_made)
{
    hold_pool(1, SKUA_ABORT);
    skua_status status = SKUA_NO_RESOURCES;
    for (size_t granted = 0; status == SKUA_NO_RESOURCES; granted++) {
        check_load(pool, 1, 0);
        supply_limit(&memory_supply, granted);
        status = offer_at(0, SKUA_HIGH);
        supply_restore(&memory_supply);
    }
    CHECK(status == SKUA_OK && memory_supply.refusals > 0);
    run_all(0, 1);
}
