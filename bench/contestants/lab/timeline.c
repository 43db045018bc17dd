/* timeline.c: a few milliseconds of every kind of work, to be run under SKUA_TRACE. */
#include "contestants/lab/lab.h"

static int fetch(void *item)
{
    sleep_ns(MILLISECOND * (2 + 3 * (int64_t)(uintptr_t)item));
    return 0;
}

static void half(void *unused)
{
    (void)unused;
    compute(MILLISECOND);
}

static void rows(size_t begin, size_t end, void *unused)
{
    (void)unused;
    compute((int64_t)(end - begin) * 50 * MICROSECOND);
}

static int digest(void *item)
{
    if ((uintptr_t)item == 1)
        skua_for(NULL, 0, 64, rows, NULL);
    else
        skua_join(half, NULL, half, NULL);
    return (uintptr_t)item == 2 ? skua_blocking(fetch, NULL) : 0;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    (void)contestant, (void)trial, (void)params;
    int64_t start = now_ns();
    skua_config config = skua_config_io(4);
    config.name = "io";
    skua_pool *io = open_pool(config);
    config = sized(2);
    config.name = "cpu";
    skua_pool *cpu = open_pool(config);
    for (uintptr_t item = 0; item < 4; item++) {
        skua_future *fetched;
        require_ok(skua_submit(io, fetch, (void *)item, &fetched));
        require_ok(
            skua_future_then(fetched, cpu, &(skua_job){.fn = digest, .arg = (void *)item}, NULL));
        skua_future_release(fetched);
    }
    require_ok(skua_await_idle(io, SKUA_FOREVER));
    require_ok(skua_await_idle(cpu, SKUA_FOREVER));
    skua_shutdown(io);
    require_ok(skua_pool_destroy(cpu));
    require_ok(skua_pool_destroy(io));
    return (struct sample){.value = (double)(now_ns() - start) / MILLISECOND};
}

static const struct method total_time = {.unit = "ms", .measure = measure};

const struct workload timeline_workloads[] = {
    {"timeline", FAMILY_SIZING, "a little of every kind of work, on two pools", &total_time, NULL},
    {0},
};
