/* pipeline.c: a reader and several stages, of which the serial ones must overlap to gain speed. */
#include "harness/support.h"
#include "harness/workload.h"

#define STEPS_PER_PASS 20000000 /* some 30 ms */
#define QUICK_ITEMS 21

struct shape {
    size_t window_per_thread;
    uint32_t reader_steps;
    struct pipeline_stage stages[MOST_PIPELINE_STAGES]; /* up to the first that has no steps */
};

struct checked_pipeline {
    struct pipeline fresh;
    struct pipeline expected;
    const struct contestant *contestant;
};

static void pass(void *arg)
{
    const struct checked_pipeline *checked = arg;
    struct pipeline pipeline = checked->fresh;
    checked->contestant->pipeline(&pipeline);
    for (size_t i = 0; i < pipeline.stage_count; i++)
        if (pipeline.stages[i].sum != checked->expected.stages[i].sum)
            fail("stage %zu of the pipeline has a wrong sum", i);
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct shape *shape = params;
    struct pipeline pipeline = {
        .window = shape->window_per_thread * trial->threads,
        .reader = {.kind = STAGE_IN_ORDER, .steps = shape->reader_steps},
    };
    size_t steps = shape->reader_steps;
    for (size_t i = 0; i < MOST_PIPELINE_STAGES && shape->stages[i].steps > 0; i++) {
        pipeline.stages[pipeline.stage_count++] = shape->stages[i];
        steps += shape->stages[i].steps;
    }
    /* Enough of them that filling and draining do not decide the race. */
    size_t fewest = 25 * pipeline.window;
    size_t items = STEPS_PER_PASS / steps;
    pipeline.items = trial->quick ? QUICK_ITEMS : items > fewest ? items : fewest;

    struct checked_pipeline checked = {pipeline, pipeline, contestant};
    pipeline_serially(&checked.expected);
    return time_steps(trial, pass, &checked, (int64_t)pipeline.items);
}

static bool has_pipelines(const struct contestant *contestant)
{
    return contestant->pipeline != NULL;
}

static const struct method item_time = {.unit = "ns", .suits = has_pipelines, .measure = measure};

/* Sizes are nominal, at 1.5 ns a step. */
#define STEPS(ns) ((ns)*2 / 3)
#define STAGE(mode, ns)                          \
    {                                            \
        .kind = STAGE_##mode, .steps = STEPS(ns) \
    }
#define PIPELINE(name, summary, window, reader_ns, ...)                               \
    {                                                                                 \
        "pipeline-" name, FAMILY_PIPELINE, summary, &item_time, &(const struct shape) \
        {                                                                             \
            window, STEPS(reader_ns),                                                 \
            {                                                                         \
                __VA_ARGS__                                                           \
            }                                                                         \
        }                                                                             \
    }

const struct workload pipeline_workloads[] = {
    PIPELINE("ends-1ms", "a heavy reader, a light parallel stage and a heavy writer: 1 ms an item",
             4, 490000, STAGE(PARALLEL, 20000), STAGE(IN_ORDER, 490000)),
    PIPELINE("ends-1us", "a heavy reader, a light parallel stage and a heavy writer: 1 us an item",
             256, 450, STAGE(PARALLEL, 100), STAGE(IN_ORDER, 450)),
    PIPELINE("middle-1us",
             "a light reader, a heavy parallel stage and a light writer: 1 us an item", 256, 100,
             STAGE(PARALLEL, 800), STAGE(IN_ORDER, 100)),
    PIPELINE("mixed-1us", "a reader and four equal stages, of all three kinds: 1 us an item", 256,
             200, STAGE(PARALLEL, 200), STAGE(ANY_ORDER, 200), STAGE(PARALLEL, 200),
             STAGE(IN_ORDER, 200)),
    {0},
};
