/* counts.c: how often Skua steals, wakes a thread and calls the kernel, in a million units of work.
 *
 * A count that stays level from 2 workers to 512 shows that the size of a pool costs nothing by
 * itself. It says nothing of what happens when that many run at once, unless there are CPUs for
 * them.
 */
#include "contestants/counts/loads.h"
#include "contestants/counts/syscalls.h"
#include "contestants/skua_require.h"

#define WARM_UP_NS (50 * MILLISECOND)
#define MEASURE_NS (350 * MILLISECOND)

enum event {
    STEALS,
    JOINS,
    WAKEUPS,
    MEMBARRIERS,
    FUTEXES,
    YIELDS,
    SYSCALLS,
    EVENTS
};

static const char *const event_names[EVENTS] = {
    "steals", "loops joined", "wake-ups", "membarriers", "futex calls", "yields", "system calls",
};

struct tally {
    uint64_t events[EVENTS];
};

static struct tally read_tally(skua_pool *pool)
{
    skua_stats stats = skua_pool_stats(pool);
    struct tally tally = {{
        [STEALS] = stats.steals,
        [JOINS] = stats.joins,
        [WAKEUPS] = stats.wakeups,
        [MEMBARRIERS] = syscalls_made(CALL_MEMBARRIER),
        [FUTEXES] = syscalls_made(CALL_FUTEX) + syscalls_made(CALL_FOR_MUTEX),
        [YIELDS] = syscalls_made(CALL_YIELD),
    }};
    for (enum syscall_kind kind = 0; kind < CALL_KINDS; kind++)
        tally.events[SYSCALLS] += syscalls_made(kind);
    return tally;
}

static uint64_t repeat(const struct load *load, skua_pool *pool, bool quick, int64_t duration)
{
    int64_t end = now_ns() + duration;
    uint64_t units = load->step(pool, quick);
    while (!quick && now_ns() < end)
        units += load->step(pool, quick);
    return units;
}

/* Threads that are still starting would be charged to the load. */
static skua_pool *settled_pool(unsigned workers)
{
    skua_config config = skua_config_cpu();
    config.core_threads = workers;
    skua_pool *pool;
    require("skua_pool_create", skua_pool_create(&pool, &config));
    if (skua_pool_prestart(pool, workers) != workers)
        fail("cannot start %u workers", workers);
    while (skua_pool_stats(pool).parks < workers)
        sleep_ns(MILLISECOND);
    return pool;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)contestant;
    syscalls_check_counting();
    skua_pool *pool = settled_pool(trial->threads);
    repeat(params, pool, trial->quick, WARM_UP_NS);

    struct tally before = read_tally(pool);
    struct stopwatch started = stopwatch_start();
    double units = (double)repeat(params, pool, trial->quick, MEASURE_NS);
    struct sample sample = stopwatch_stop(started);
    struct tally after = read_tally(pool);
    require("skua_pool_destroy", skua_pool_destroy(pool));

    for (size_t i = 0; i < EVENTS; i++)
        note_figure(event_names[i], (double)(after.events[i] - before.events[i]) * 1e6 / units);
    sample.value = (double)sample.cpu_ns / units;
    return sample;
}

const struct method counting = {.unit = "CPU ns", .min_threads = 2, .measure = measure};

struct contestant this_contestant(void)
{
    static const struct workload *const own[] = {counted_workloads, NULL};
    return (struct contestant){.own_workloads = own};
}
