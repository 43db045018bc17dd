/* timeline.c: a few milliseconds of every kind of work, to be run under SKUA_TRACE. */
#include "sizing/lab.h"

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

void run_timeline(const struct settings *settings)
{
    (void)settings;
    skua_config config = skua_config_io(4);
    config.name = "io";
    skua_pool *io = open_pool(config);
    config = sized(2);
    config.name = "cpu";
    skua_pool *cpu = open_pool(config);
    for (uintptr_t item = 0; item < 4; item++) {
        skua_future *fetched;
        require(skua_submit(io, fetch, (void *)item, &fetched));
        require(
            skua_future_then(fetched, cpu, &(skua_job){.fn = digest, .arg = (void *)item}, NULL));
        skua_future_release(fetched);
    }
    require(skua_await_idle(io, SKUA_FOREVER));
    require(skua_await_idle(cpu, SKUA_FOREVER));
    require(skua_write_table(cpu, stdout));
    skua_shutdown(io);
    require(skua_pool_destroy(cpu));
    require(skua_pool_destroy(io));
}
