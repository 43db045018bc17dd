/* timers.c: what it costs to add and to cancel a timer among many, and to have them pending. */
#include "contestants/lab/lab.h"

#include <stdlib.h>

#define MOST_TIMERS 1000000
#define HOUR (3600 * SECOND)
#define IDLE_NS (500 * MILLISECOND)

static size_t random_below(size_t bound)
{
    static unsigned seed = 1;
    return (size_t)rand_r(&seed) % bound;
}

static int never_due(void *arg)
{
    (void)arg;
    fail("a timer ran early");
}

static int64_t time_adding(skua_pool *pool, skua_future **futures, size_t count)
{
    int64_t start = now_ns();
    for (size_t i = 0; i < count; i++) {
        skua_timer timer = {.delay_ns = HOUR + (int64_t)random_below(INT32_MAX) * MICROSECOND};
        require_ok(skua_schedule(pool, &(skua_job){.fn = never_due}, &timer, &futures[i]));
    }
    return now_ns() - start;
}

/* In random order, and with the release of each future. */
static int64_t time_cancelling(skua_future **futures, size_t count)
{
    int64_t start = now_ns();
    while (count > 0) {
        skua_future **chosen = &futures[random_below(count)];
        if (!skua_future_cancel(*chosen))
            fail("a timer could not be cancelled");
        skua_future_release(*chosen);
        *chosen = futures[--count];
    }
    return now_ns() - start;
}

static int64_t idle_cpu_ns(void)
{
    sleep_ns(10 * MILLISECOND);
    struct stopwatch watch = stopwatch_start();
    sleep_ns(scaled(IDLE_NS));
    return stopwatch_stop(watch).cpu_ns;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)contestant;
    size_t count = trial->quick ? 100 : *(const size_t *)params;
    size_t total = trial->quick ? count : MOST_TIMERS;
    skua_pool *pool = open_pool(skua_config_fixed(trial->threads));
    skua_future **futures = (skua_future **)allocate(count, sizeof(skua_future *));
    int64_t adding = 0;
    int64_t cancelling = 0;
    for (size_t done = 0; done < total; done += count) {
        adding += time_adding(pool, futures, count);
        if (done == 0)
            note_figure("CPU us in half an idle second", (double)idle_cpu_ns() / MICROSECOND);
        cancelling += time_cancelling(futures, count);
    }
    free((void *)futures);
    close_pool(pool);
    note_figure("ns to cancel", (double)cancelling / (double)total);
    return (struct sample){.value = (double)adding / (double)total};
}

static const struct method adding_time = {.unit = "ns to add", .measure = measure};

const struct workload timer_workloads[] = {
    {"timers-1e3", FAMILY_TIMERS, "a timer among 1,000", &adding_time, &(const size_t){1000}},
    {"timers-1e6", FAMILY_TIMERS, "a timer among 1,000,000", &adding_time,
     &(const size_t){MOST_TIMERS}},
    {0},
};
