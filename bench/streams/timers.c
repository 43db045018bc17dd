/* timers.c: what it costs to add and to cancel a timer among many, and to have them pending. */
#include "harness/support.h"
#include "harness/timing.h"
#include "streams/streams.h"

#include <stdio.h>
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
    sleep_ns(IDLE_NS);
    return stopwatch_stop(watch).cpu_ns;
}

void measure_timers(skua_pool *pool)
{
    skua_future **futures = (skua_future **)allocate(MOST_TIMERS, sizeof(skua_future *));
    printf("\nTimers, due at random times\n\n");
    printf("| Pending | ns to add | ns to cancel | CPU µs in %d idle ms |\n",
           (int)(IDLE_NS / MILLISECOND));
    printf("| ---: | ---: | ---: | ---: |\n| 0 | | | %.0f |\n",
           (double)idle_cpu_ns() / MICROSECOND);
    for (size_t count = 1000; count <= MOST_TIMERS; count *= 10) {
        int64_t adding = 0;
        int64_t cancelling = 0;
        int64_t idling = 0;
        for (size_t done = 0; done < MOST_TIMERS; done += count) {
            adding += time_adding(pool, futures, count);
            if (done == 0)
                idling = idle_cpu_ns();
            cancelling += time_cancelling(futures, count);
        }
        printf("| %zu | %.0f | %.0f | %.0f |\n", count, (double)adding / MOST_TIMERS,
               (double)cancelling / MOST_TIMERS, (double)idling / MICROSECOND);
    }
    free((void *)futures);
}
