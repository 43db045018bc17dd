/* streams.h: the parts of skua-bench-streams. */
#ifndef BENCH_STREAMS_H
#define BENCH_STREAMS_H

#include "workloads/kernels.h"

#include <skua.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Items are made in order, mapped by visit_items(), and folded in order into a checksum. */
struct flow {
    size_t items;
    uint32_t cost;
    unsigned threads;
    size_t window;
};

static inline struct costly_item flow_item(const struct flow *flow, size_t number)
{
    struct costly_item item = {number, flow->cost};
    return item;
}

static inline uint64_t flow_fold(uint64_t checksum, const struct costly_item *item)
{
    return checksum * 31 + item->total;
}

uint64_t flow_through_tbb(const struct flow *flow);

void require_ok(skua_status status);

void measure_ordered_map(skua_pool *pool, unsigned threads);
void measure_timers(skua_pool *pool);

#ifdef __cplusplus
}
#endif

#endif
