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
