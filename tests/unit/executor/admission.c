/* admission.c: which thread or queue a job goes to. */
#include "probe.h"

#include <criterion/criterion.h>

static struct gate gate = GATE_INIT;

/* Give one gated probe for each entry of `loads`, which holds the threads and waiting jobs after
 * it. The next must be refused if `then_full`. */
static void check_steps(skua_config config, const size_t (*loads)[2], size_t count, bool then_full)
{
    skua_pool *pool = open_pool_with(config);
    struct probe probes[8] = {0};
    for (size_t i = 0; i < count; i++) {
        probes[i].gate = &gate;
        give(pool, &probes[i]);
        gate_await_arrivals(&gate, loads[i][0]);
        check_load(pool, loads[i][0], loads[i][1]);
        /* A job that starts a thread overtakes those that wait. */
        CHECK(probes[i].runs == (i == 0 || loads[i][0] > loads[i - 1][0]));
    }
    if (then_full)
        CHECK(offer(pool, &probes[count]) == SKUA_FULL);
    gate_open(&gate);
    expect_all(probes, count, SKUA_OK);
    close_pool(pool);
}

Test(admission, core_thread_then_queue_then_extra_thread_then_refusal)
{
    static const size_t loads[][2] = {{1, 0}, {2, 0}, {2, 1}, {2, 2}, {3, 2}, {4, 2}};
    check_steps(shape(2, 4, 2), loads, LENGTH(loads), true);
}

Test(admission, capacity_is_exact)
{
    static const size_t loads[][2] = {{1, 0}, {1, 1}, {1, 2}, {1, 3}};
    check_steps(shape(1, 1, 3), loads, LENGTH(loads), true);
}

Test(admission, core_zero_has_one_thread_until_the_queue_overflows)
{
    static const size_t loads[][2] = {{1, 0}, {1, 1}, {1, 2}, {1, 3}, {2, 3}};
    check_steps(shape(0, 4, 3), loads, LENGTH(loads), false);
}

Test(admission, an_unbounded_queue_never_adds_a_thread)
{
    static const size_t loads[][2] = {{1, 0}, {1, 1}, {1, 2}, {1, 3}};
    check_steps(shape(1, 8, SKUA_UNBOUNDED), loads, LENGTH(loads), false);
}

Test(admission, grow_first_fills_the_threads_before_the_queue)
{
    static const size_t loads[][2] = {{1, 0}, {2, 0}, {3, 0}, {3, 1}, {3, 2}};
    skua_config config = shape(1, 3, 2);
    config.grow_first = true;
    check_steps(config, loads, LENGTH(loads), true);
}

Test(presets, fixed)
{
    static const size_t loads[][2] = {{1, 0}, {2, 0}, {2, 1}, {2, 2}, {2, 3}};
    check_steps(skua_config_fixed(2), loads, LENGTH(loads), false);
}

Test(presets, single)
{
    static const size_t loads[][2] = {{1, 0}, {1, 1}, {1, 2}};
    check_steps(skua_config_single(), loads, LENGTH(loads), false);
}

Test(presets, cached)
{
    static const size_t loads[][2] = {{1, 0}, {2, 0}, {3, 0}};
    check_steps(skua_config_cached(3), loads, LENGTH(loads), true);
}

Test(presets, io)
{
    static const size_t loads[][2] = {{1, 0}, {2, 0}, {3, 0}, {3, 1}};
    CHECK(skua_config_io(3).policy == SKUA_BLOCK);
    check_steps(skua_config_io(3), loads, LENGTH(loads), false);
}

Test(presets, cpu)
{
    set_skua_threads(NULL);
    skua_pool *pool = open_pool_with(skua_config_cpu());
    skua_stats stats = skua_pool_stats(pool);
    CHECK(stats.core_threads == skua_cpu_count() && stats.max_threads == stats.core_threads);
    CHECK(stats.policy == SKUA_BLOCK);
    close_pool(pool);
}

Test(presets, need_a_thread)
{
    skua_config configs[] = {skua_config_fixed(0), skua_config_cached(0), skua_config_io(0)};
    for (size_t i = 0; i < LENGTH(configs); i++)
        CHECK(skua_config_error(&configs[i]));
}

Test(admission, below_the_core_size_every_job_starts_a_thread)
{
    skua_pool *pool = open_pool_with(shape(3, 3, SKUA_UNBOUNDED));
    for (size_t jobs = 1; jobs <= 4; jobs++) {
        in_job(pool, do_nothing, NULL);
        CHECK(skua_pool_stats(pool).threads == (jobs < 3 ? jobs : 3));
    }
    close_pool(pool);
}

static void get_each(skua_pool *pool)
{
    in_job(pool, do_nothing, NULL);
}

static void await_each(skua_pool *pool)
{
    give_job(pool, do_nothing, NULL);
    CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
}

static void check_one_thread_serves(void (*round)(skua_pool *))
{
    skua_config configs[] = {shape(1, 1, 0), skua_config_cached(4), skua_config_io(4)};
    for (size_t i = 0; i < LENGTH(configs); i++) {
        skua_pool *pool = open_pool_with(configs[i]);
        for (size_t left = test_size(1000, 100000); left > 0; left--)
            round(pool);
        CHECK(skua_pool_stats(pool).peak_threads == 1);
        close_pool(pool);
    }
}

Test(admission, a_worker_is_free_once_its_future_has_settled)
{
    check_one_thread_serves(get_each);
}

Test(admission, a_worker_is_free_once_the_pool_is_idle)
{
    check_one_thread_serves(await_each);
}

Test(admission, idle_workers_take_a_burst)
{
    skua_pool *pool = open_pool_with(shape(4, 4, 1));
    CHECK(skua_pool_prestart(pool, 4) == 4);
    struct probe probes[6] = {0};
    for (size_t i = 0; i < 5; i++) {
        probes[i].gate = &gate;
        give(pool, &probes[i]);
    }
    CHECK(offer(pool, &probes[5]) == SKUA_FULL);
    gate_open(&gate);
    expect_all(probes, 5, SKUA_OK);
    close_pool(pool);
}

Test(admission, jobs_start_in_order_across_queue_segments)
{
    static struct probe probes[10000] = {{.gate = &gate}};
    skua_pool *pool = open_pool_with(skua_config_single());
    for (size_t i = 0; i < LENGTH(probes); i++)
        give(pool, &probes[i]);
    gate_open(&gate);
    expect_all(probes, LENGTH(probes), SKUA_OK);
    for (size_t i = 0; i < LENGTH(probes); i++)
        CHECK(probes[i].turn == i + 1);
    close_pool(pool);
}

static int offer_twice(void *probes)
{
    give(NULL, probes);
    return offer(NULL, (struct probe *)probes + 1) != SKUA_FULL;
}

Test(admission, a_job_meets_the_same_bound)
{
    skua_pool *pool = open_pool_with(shape(1, 1, 1));
    struct probe probes[2] = {0};
    in_job(pool, offer_twice, probes);
    expect(&probes[0], SKUA_OK);
    close_pool(pool);
}

Test(admission, a_job_without_a_function_is_invalid)
{
    skua_pool *pool = open_pool(1);
    skua_future *future = (skua_future *)pool;
    CHECK(skua_execute(pool, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_submit(pool, NULL, NULL, &future) == SKUA_INVALID && !future);
    CHECK(skua_submit_with(pool, NULL, NULL) == SKUA_INVALID);
    CHECK(skua_try_submit(pool, &(skua_job){0}, NULL) == SKUA_INVALID);
    CHECK(skua_pool_stats(pool).refused == 0);
    check_load(pool, 0, 0);
    close_pool(pool);
}
