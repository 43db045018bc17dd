/* pipeline.h: items that a reader makes in order, and that then pass through stages.
 *
 * Each step computes from the item's value, and a serial one also folds it into a sum of its own.
 */
#ifndef BENCH_PIPELINE_H
#define BENCH_PIPELINE_H

#include "workloads/recursive.h"

#include <stdalign.h>

enum {
    MOST_PIPELINE_STAGES = 5
};

enum stage_kind {
    STAGE_PARALLEL,
    STAGE_IN_ORDER,
    STAGE_ANY_ORDER
};

struct pipeline_stage {
    alignas(64) enum stage_kind kind;
    uint32_t steps; /* of grain_leaf() */
    uint64_t sum;
};

struct pipeline {
    size_t items;
    size_t window; /* the most items in flight */
    size_t stage_count;
    struct pipeline_stage reader;
    struct pipeline_stage stages[MOST_PIPELINE_STAGES];
};

static inline uint64_t pipeline_step(struct pipeline_stage *stage, uint64_t value)
{
    value = grain_leaf(stage->steps, value);
    if (stage->kind != STAGE_PARALLEL)
        stage->sum = stage->sum * (stage->kind == STAGE_IN_ORDER ? 31 : 1) + value;
    return value;
}

static inline void pipeline_serially(struct pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->items; i++) {
        uint64_t value = pipeline_step(&pipeline->reader, i);
        for (size_t stage = 0; stage < pipeline->stage_count; stage++)
            value = pipeline_step(&pipeline->stages[stage], value);
    }
}

#endif
