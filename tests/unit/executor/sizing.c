/* sizing.c: keep-alive, prestart and resizing. */
#include "probe.h"

#include <criterion/criterion.h>

static struct gate gate = GATE_INIT;

static void await_threads(skua_pool *pool, size_t threads)
{
    POLL_UNTIL(skua_pool_stats(pool).threads == threads);
}

static void give_gated(skua_pool *pool, struct probe *probes, size_t count, struct gate *at)
{
    for (size_t i = 0; i < count; i++) {
        probes[i].gate = at;
        give(pool, &probes[i]);
    }
}

Test(keep_alive, extra_threads_leave_after_it_and_no_sooner)
{
    skua_config config = shape(1, 3, 0);
    config.keep_alive_ns = 30 * MS;
    skua_pool *pool = open_pool_with(config);
    struct probe probes[3] = {0};
    give_gated(pool, probes, 3, &gate);
    CHECK(skua_sleep(config.keep_alive_ns) == SKUA_OK); /* time in a job does not count */
    int64_t opened = monotonic_ns();
    gate_open(&gate);
    POLL_UNTIL(skua_pool_stats(pool).threads < 3);
    CHECK(monotonic_ns() - opened >= config.keep_alive_ns);
    await_sleepers(1);
    await_threads(pool, 1);
    expect_all(probes, 3, SKUA_OK);
    close_pool(pool);
}

Test(keep_alive, of_zero_empties_the_queue_and_may_take_the_first_thread)
{
    skua_config config = shape(1, 2, 2);
    config.keep_alive_ns = 0;
    skua_pool *pool = open_pool_with(config);
    struct probe first = {.gate = &gate};
    struct probe rest[3] = {0};
    start(pool, &first);
    give_gated(pool, rest, 3, NULL);
    expect_all(rest, 3, SKUA_OK);
    CHECK(rest[2].turn == 2 && rest[0].turn == 3 && rest[1].turn == 4);
    await_threads(pool, 1);
    gate_open(&gate);
    expect(&first, SKUA_OK);
    close_pool(pool);
}

Test(keep_alive, core_timeout_reaches_idle_threads_and_strands_no_job)
{
    skua_pool *pool = open_pool(1);
    in_job(pool, do_nothing, NULL);
    await_sleepers(1);
    CHECK(skua_pool_set_keep_alive(pool, 1, true) == SKUA_OK);
    await_threads(pool, 0);
    for (int round = 0; round < 300; round++)
        in_job(pool, do_nothing, NULL);
    close_pool(pool);
}

Test(sizing, invalid_settings_change_nothing)
{
    skua_pool *pool = open_pool_with(shape(2, 3, 1));
    CHECK(skua_pool_resize(pool, 4, SKUA_AUTO) == SKUA_INVALID);
    CHECK(skua_pool_resize(pool, SKUA_AUTO, 1) == SKUA_INVALID);
    CHECK(skua_pool_resize(pool, 0, 0) == SKUA_INVALID);
    CHECK(skua_pool_resize(pool, SIZE_MAX, SIZE_MAX) == SKUA_INVALID);
    CHECK(skua_pool_resize(pool, 1, SKUA_MAX_THREADS + 1) == SKUA_INVALID);
    CHECK(skua_pool_set_keep_alive(pool, 0, true) == SKUA_INVALID);
    CHECK(skua_pool_set_keep_alive(pool, -1, false) == SKUA_INVALID);
    CHECK(skua_pool_set_policy(pool, SKUA_CUSTOM) == SKUA_INVALID);
    CHECK(skua_pool_set_policy(pool, (skua_policy)7) == SKUA_INVALID);
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.core_threads == 2 && stats.max_threads == 3 && stats.policy == SKUA_ABORT);
    CHECK(stats.keep_alive_ns == 60000 * MS && !stats.core_timeout);
    close_pool(pool);
}

Test(prestart, fills_up_to_the_core_size_while_the_pool_runs)
{
    skua_pool *pool = open_pool_with(shape(3, 5, 1));
    CHECK(skua_pool_prestart(pool, 1) == 1);
    CHECK(skua_pool_prestart(pool, SIZE_MAX) == 2);
    CHECK(skua_pool_prestart(pool, 1) == 0);
    check_load(pool, 3, 0);
    skua_shutdown(pool);
    await_threads(pool, 0);
    CHECK(skua_pool_prestart(pool, 1) == 0);
    close_pool(pool);
}

Test(resize, a_larger_core_starts_a_thread_for_each_waiting_job)
{
    skua_pool *pool = open_pool_with(shape(1, 8, SKUA_UNBOUNDED));
    struct probe probes[3] = {0};
    give_gated(pool, probes, 3, &gate);
    CHECK(skua_pool_resize(pool, 6, SKUA_AUTO) == SKUA_OK);
    gate_await_arrivals(&gate, 3);
    check_load(pool, 3, 0);
    gate_open(&gate);
    expect_all(probes, 3, SKUA_OK);
    close_pool(pool);
}

Test(resize, a_smaller_core_waits_for_the_keep_alive)
{
    skua_pool *pool = open_pool(3);
    CHECK(skua_pool_prestart(pool, 3) == 3);
    CHECK(skua_pool_resize(pool, 1, SKUA_AUTO) == SKUA_OK);
    occupy(pool, 3, &gate);
    gate_open(&gate);
    CHECK(idle_stats(pool).threads == 3);
    CHECK(skua_pool_set_keep_alive(pool, MS, false) == SKUA_OK);
    await_threads(pool, 1);
    close_pool(pool);
}

Test(resize, a_smaller_maximum_sheds_threads_between_jobs)
{
    skua_pool *pool = open_pool_with(skua_config_fixed(3));
    struct gate second = GATE_INIT;
    struct probe probes[6] = {0};
    give_gated(pool, probes, 3, &gate);
    give_gated(pool, probes + 3, 3, &second);
    CHECK(skua_pool_resize(pool, 1, 1) == SKUA_OK);
    check_load(pool, 3, 3);
    gate_open(&gate);
    gate_await_arrivals(&second, 1);
    await_threads(pool, 1);
    check_load(pool, 1, 2);
    gate_open(&second);
    expect_all(probes, 6, SKUA_OK);
    close_pool(pool);
}

Test(resize, a_larger_maximum_matters_at_the_next_overflow)
{
    struct full full;
    fill(&full, SKUA_ABORT);
    CHECK(skua_pool_resize(full.pool, SKUA_AUTO, 3) == SKUA_OK);
    check_load(full.pool, 1, 1);
    struct probe extra = {.gate = &full.gate};
    start(full.pool, &extra);
    check_load(full.pool, 2, 1);
    finish(&full, SKUA_OK);
    expect(&extra, SKUA_OK);
}
