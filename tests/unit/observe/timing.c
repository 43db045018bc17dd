/* timing.c: histograms, and where a job's time goes. */
#include "observe/meter.h"
#include "unit/executor/probe.h"

#include <criterion/criterion.h>

static struct gate gate = GATE_INIT;

static bool is_close(int64_t value, int64_t expected)
{
    return llabs(value - expected) * 100 <= expected * 7;
}

Test(histogram, is_within_seven_percent_at_every_scale)
{
    for (int64_t ns = 0; ns < INT64_C(1) << 47; ns += ns / 37 + 1) {
        struct histogram histogram = {0};
        histogram_record(&histogram, ns);
        histogram_record(&histogram, INT64_C(1) << 60);
        skua_times times = histogram_summary(&histogram);
        CHECK(is_close(times.p50_ns, ns) && times.p99_ns == INT64_C(1) << 60);
    }
}

Test(histogram, finds_the_percentiles_of_merged_parts)
{
    struct histogram parts[2] = {0};
    struct histogram sum = {0};
    CHECK(histogram_summary(&sum).p99_ns == 0);
    for (int64_t ms = 1; ms <= 1000; ms++)
        histogram_record(&parts[ms % 2], ms <= 990 ? ms * MS : 10000 * MS);
    histogram_add(&sum, &parts[0]);
    histogram_add(&sum, &parts[1]);
    skua_times times = histogram_summary(&sum);
    CHECK(times.count == 1000 && times.total_ns == (495 * 991 + 100000) * MS);
    CHECK(is_close(times.p50_ns, 500 * MS) && is_close(times.p99_ns, 990 * MS));
    CHECK(times.max_ns == 10000 * MS && histogram_count_below(&sum, 1 << 24) == 16);
}

static skua_usage usage_of(int64_t cpu_wait, int64_t blocked)
{
    return (skua_usage){
        .jobs = 1, .compute_ns = 10, .cpu_wait_ns = cpu_wait, .blocked_ns = blocked};
}

/* Of a job that took 100 and computed for 10. */
static bool splits_into(int64_t run_queue, long sleeps, long preemptions, skua_usage expected)
{
    struct usage before = {.run_queue_ns = run_queue == USAGE_UNKNOWN ? USAGE_UNKNOWN : 0};
    skua_usage got = meter_split(before, (struct usage){100, 10, run_queue, sleeps, preemptions});
    return got.jobs == expected.jobs && got.compute_ns == expected.compute_ns &&
           got.cpu_wait_ns == expected.cpu_wait_ns && got.blocked_ns == expected.blocked_ns;
}

Test(usage, never_takes_the_wait_for_a_cpu_for_blocking)
{
    CHECK(splits_into(30, 1, 1, usage_of(30, 60)));
    CHECK(splits_into(500, 1, 1, usage_of(90, 0)));
    CHECK(splits_into(30, 0, 1, usage_of(90, 0)));
    CHECK(splits_into(USAGE_UNKNOWN, 0, 5, usage_of(90, 0)));
    CHECK(splits_into(USAGE_UNKNOWN, 1, 0, usage_of(0, 90)));
    CHECK(splits_into(USAGE_UNKNOWN, 1, 1, (skua_usage){0}));
}

static skua_pool *open_timed(skua_config config)
{
    config.timing = true;
    return open_pool_with(config);
}

/* Each of `jobs` waits in the queue for at least BRIEF, behind one that bypasses it. */
static void check_queue_times(size_t capacity, size_t jobs, skua_priority priority)
{
    int64_t began = monotonic_ns();
    skua_pool *pool = open_timed(shape(1, 1, capacity));
    struct gate held = GATE_INIT;
    occupy(pool, 1, &held);
    skua_job job = {.fn = do_nothing, .priority = priority};
    for (size_t i = 0; i < jobs; i++)
        CHECK(skua_submit_with(pool, &job, NULL) == SKUA_OK);
    CHECK(skua_sleep(BRIEF) == SKUA_OK);
    gate_open(&held);

    skua_stats stats = idle_stats(pool);
    CHECK(stats.queue_time.count == jobs + 1 && stats.run_time.count == jobs + 1);
    CHECK(stats.queue_time.total_ns >= (int64_t)jobs * BRIEF && stats.run_time.max_ns >= BRIEF);
    CHECK(stats.queue_time.p50_ns >= BRIEF * 9 / 10);
    CHECK(stats.queue_time.max_ns <= monotonic_ns() - began);
    close_pool(pool);
}

Test(timing, measures_the_wait_in_every_kind_of_queue)
{
    check_queue_times(8, 8, SKUA_NORMAL);
    check_queue_times(8, 8, SKUA_HIGH);
    check_queue_times(SKUA_UNBOUNDED, 20000, SKUA_NORMAL);
    check_queue_times(100000, 20000, SKUA_LOW);
}

Test(timing, is_off_unless_asked_for)
{
    skua_pool *pool = open_pool(1);
    in_job(pool, do_nothing, NULL);
    CHECK(idle_stats(pool).run_time.count == 0);
    skua_advice advice;
    CHECK(skua_pool_advise(pool, 1, 0, &advice) == SKUA_INVALID);
    close_pool(pool);
}

static void count_stop(void *stops)
{
    ++*(atomic_uint *)stops;
}

Test(timing, outlives_workers_and_keeps_their_stop_hook)
{
    atomic_uint stops = 0;
    skua_config config = skua_config_cached(4);
    config.keep_alive_ns = 0;
    config.hooks = (skua_hooks){.worker_stop = count_stop, .arg = &stops};
    skua_pool *pool = open_timed(config);
    for (unsigned round = 1; round <= 20; round++) {
        in_job(pool, do_nothing, NULL);
        POLL_UNTIL(atomic_load(&stops) == round);
    }
    CHECK(idle_stats(pool).run_time.count == 20);
    close_pool(pool);
}

Test(timing, sees_a_job_block)
{
    skua_pool *pool = open_timed(fixed_size(1));
    occupy(pool, 1, &gate);
    CHECK(skua_sleep(200 * MS) == SKUA_OK);
    gate_open(&gate);
    skua_stats stats = idle_stats(pool);
    skua_usage usage = stats.sampled;
    CHECK(usage.jobs == 1 && usage.blocked_ns > usage.compute_ns);
    CHECK(usage.compute_ns + usage.cpu_wait_ns + usage.blocked_ns == stats.run_time.total_ns);
    close_pool(pool);
}

static int work(void *unused)
{
    (void)unused;
    compute_for(10 * MS);
    return 0;
}

Test(timing, advises_the_cpu_count_for_computation_in_a_pool_far_too_large)
{
    size_t threads = 16 * (size_t)skua_cpu_count();
    skua_pool *pool = open_timed(skua_config_fixed(threads));
    /* A page fault sleeps while the memory map changes, as it does when a thread starts. */
    occupy(pool, threads, &gate);
    gate_open(&gate);
    skua_stats before = idle_stats(pool);
    for (size_t i = 0; i < 2 * threads; i++)
        give_job(pool, work, NULL);
    skua_stats after = idle_stats(pool);
    skua_advice advice;
    CHECK(skua_advise(&after, &before, 1, 0, &advice) == SKUA_OK);
    CHECK(advice.threads == skua_cpu_count() && advice.basis == SKUA_COMPUTE_BOUND);
    close_pool(pool);
}
