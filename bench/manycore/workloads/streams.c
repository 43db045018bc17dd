/* streams.c: streams and pipelines. The size is all the work in an item. */
#include "workload.h"

#include "contestants/skua_require.h"
#include "manycore/machine.h"

enum {
    ITEMS_PER_CORE = 512,
    MOST_STAGES = 4
};

/* Each of the reader and the serial stages would be busy for half the time, if all cores were. */
static double serial_ns(void)
{
    return setting.size_ns / (2 * setting.cores);
}

static int compute(void *item, void *scratch, void *ns)
{
    (void)scratch;
    ++*(uint64_t *)item;
    machine_work(*(const double *)ns);
    return 0;
}

static void run_stages(const skua_stage_mode *modes, size_t count)
{
    size_t parallel = 0;
    for (size_t i = 0; i < count; i++)
        parallel += modes[i] == SKUA_PARALLEL;
    alignas(CACHE_LINE) double ns[CACHE_LINE / sizeof(double)] = {
        serial_ns(),
        (setting.size_ns - serial_ns() * (double)(1 + count - parallel)) / (double)parallel,
    };
    skua_stage stages[MOST_STAGES];
    for (size_t i = 0; i < count; i++)
        stages[i] = (skua_stage){compute, &ns[modes[i] == SKUA_PARALLEL], .mode = modes[i]};

    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.stages = stages;
    config.stage_count = count;
    config.item_size = sizeof(uint64_t);
    skua_stream *stream;
    require("skua_stream_create", skua_stream_create(&stream, setting.pool, &config));
    for (uint64_t item = 0; item < (uint64_t)setting.cores * ITEMS_PER_CORE; item++) {
        machine_work(serial_ns());
        require("skua_stream_push", skua_stream_push(stream, &item));
    }
    skua_stream_destroy(stream);
}

static void stream(void)
{
    run_stages((skua_stage_mode[]){SKUA_PARALLEL}, 1);
}

static void pipeline(void)
{
    run_stages((skua_stage_mode[]){SKUA_PARALLEL, SKUA_SERIAL_IN_ORDER}, 2);
}

static void mixed_pipeline(void)
{
    const skua_stage_mode modes[] = {SKUA_PARALLEL, SKUA_SERIAL_ANY_ORDER, SKUA_PARALLEL,
                                     SKUA_SERIAL_IN_ORDER};
    run_stages(modes, MOST_STAGES);
}

const struct shape stream_shapes[] = {
    {"stream", .round = stream},
    {"pipeline", .round = pipeline},
    {"mixed-pipeline", .round = mixed_pipeline},
    {0},
};
