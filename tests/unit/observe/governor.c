/* governor.c: self-sizing, on a simulated pool and then on a real one. */
#include "observe/governor.h"
#include "support/rng.h"
#include "unit/executor/probe.h"

#include <criterion/criterion.h>
#include <string.h>

struct jobs {
    double wait_ms;
    double compute_ms;
    double most_per_second; /* that a shared device serves; or 0 */
    bool few;               /* none has to wait in the queue */
    unsigned noise_percent;
};

static const struct jobs blocking = {.wait_ms = 50, .compute_ms = 5};
static const struct jobs computing = {.compute_ms = 5};

static struct governor governor;
static skua_stats stats = {.cpus = 2, .core_threads = 1, .max_threads = 200};
static size_t size = 2;
static int64_t now = SECOND;
static struct rng rng;

static double least(double a, double b)
{
    return a < b ? a : b;
}

static void run_window(struct jobs jobs)
{
    double rate =
        least((double)size * 1000 / (jobs.wait_ms + jobs.compute_ms), 2000 / jobs.compute_ms);
    if (jobs.most_per_second > 0 && rate > jobs.most_per_second) {
        rate = jobs.most_per_second;
        jobs.wait_ms = (double)size * 1000 / rate - jobs.compute_ms;
    }
    uint64_t percent = 100 - jobs.noise_percent + rng_below(&rng, 2 * jobs.noise_percent + 1);
    uint64_t count = (uint64_t)(rate * GOVERNOR_INTERVAL / SECOND);
    stats.completed += count;
    stats.sampled.jobs += count;
    stats.sampled.compute_ns += (int64_t)((double)count * jobs.compute_ms * MS);
    stats.sampled.blocked_ns += (int64_t)((double)(count * percent) / 100 * jobs.wait_ms * MS);
    stats.waiting_jobs = jobs.few ? 0 : 100;
    stats.active_jobs = size;
    now += GOVERNOR_INTERVAL;
}

/* Returns how often the size changed. */
static unsigned simulate(struct jobs jobs, int seconds)
{
    unsigned changes = 0;
    for (int64_t end = now + seconds * SECOND; now < end;) {
        run_window(jobs);
        size_t chosen = governor_review(&governor, &stats, size, now);
        changes += chosen != size;
        size = chosen;
    }
    return changes;
}

Test(governor, follows_the_jobs_in_one_step_each_way)
{
    CHECK(simulate(blocking, 3) == 1 && size == 22);
    CHECK(simulate(blocking, 60) == 0);
    CHECK(simulate(computing, 2) == 1 && size == 2);
    CHECK(simulate(computing, 60) == 0);
    CHECK(simulate(blocking, 3) == 1 && size == 22);
}

Test(governor, stays_between_the_core_size_and_the_maximum)
{
    stats.max_threads = 10;
    stats.core_threads = size = 4;
    CHECK(simulate(blocking, 60) == 1 && size == 10);
    CHECK(simulate(computing, 60) == 1 && size == 4);
}

Test(governor, is_not_moved_by_noise_or_by_one_odd_window)
{
    rng = rng_seeded();
    size = 22;
    struct jobs noisy = blocking;
    noisy.noise_percent = 5;
    CHECK(simulate(noisy, 600) == 0);
    for (int round = 0; round < 10; round++) {
        run_window(computing);
        CHECK(governor_review(&governor, &stats, size, now) == size);
        CHECK(simulate(blocking, 1) == 0);
    }
}

Test(governor, does_not_grow_without_a_backlog)
{
    struct jobs few = blocking;
    few.few = true;
    CHECK(simulate(few, 60) == 0);
}

Test(governor, takes_back_growth_that_bought_nothing_until_the_jobs_change)
{
    struct jobs contended = blocking;
    contended.most_per_second = 100;
    CHECK(simulate(contended, 10) == 3 && size == 22);
    CHECK(simulate(contended, 20) == 0);
    CHECK(simulate(contended, 600) == 8 && size == 22); /* it tries again, ever less often */
    simulate((struct jobs){.wait_ms = 50, .compute_ms = 1}, 5);
    CHECK(size == 102);
}

Test(governor, does_not_creep_up_in_small_steps)
{
    size = 22;
    struct jobs contended = blocking;
    contended.most_per_second = 340;
    simulate(contended, 20);
    CHECK(size == 22);
}

static int nap(void *unused)
{
    (void)unused;
    return (int)skua_sleep(20 * MS);
}

static int work(void *unused)
{
    (void)unused;
    compute_for(MS / 10);
    return 0;
}

static size_t feed(skua_pool *pool, int (*fn)(void *))
{
    while (skua_try_submit(pool, &(skua_job){.fn = fn}, NULL) == SKUA_OK)
        continue;
    return skua_pool_stats(pool).thread_limit;
}

Test(self_sizing, grows_shrinks_and_then_sleeps_without_a_timer)
{
    size_t cpus = skua_cpu_count();
    skua_config config = shape(1, 4 * cpus, 256);
    config.self_sizing = true;
    config.keep_alive_ns = SKUA_FOREVER;
    skua_pool *pool = open_pool_with(config);
    CHECK(skua_pool_stats(pool).thread_limit == cpus);
    POLL_UNTIL(feed(pool, nap) == 4 * cpus);
    POLL_UNTIL(skua_pool_stats(pool).peak_threads == 4 * cpus);
    POLL_UNTIL(feed(pool, work) == cpus);
    CHECK(idle_stats(pool).max_threads == 4 * cpus);
    POLL_UNTIL(skua_pool_stats(pool).threads == cpus);
    await_sleepers(cpus);

    CHECK(skua_pool_resize(pool, 1, 1) == SKUA_OK);
    CHECK(skua_pool_stats(pool).thread_limit == 1);
    close_pool(pool);
}

Test(self_sizing, grows_without_a_queue_too)
{
    size_t cpus = skua_cpu_count();
    const skua_policy policies[] = {SKUA_DISCARD, SKUA_BLOCK};
    for (size_t i = 0; i < LENGTH(policies); i++) {
        skua_config config = skua_config_cached(2 * cpus);
        config.self_sizing = true;
        config.policy = policies[i];
        skua_pool *pool = open_pool_with(config);
        POLL_UNTIL(skua_execute(pool, nap, NULL) == SKUA_OK &&
                   skua_pool_stats(pool).peak_threads == 2 * cpus);
        close_pool(pool);
    }
}

Test(self_sizing, needs_a_maximum)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.self_sizing = true;
    CHECK(strcmp(skua_config_error(&config), "self_sizing: needs max_threads") == 0);
}
