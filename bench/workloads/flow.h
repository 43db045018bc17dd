/* flow.h: items that are made in order, mapped by visit_items(), and folded in order. */
#ifndef BENCH_FLOW_H
#define BENCH_FLOW_H

#include "workloads/kernels.h"

struct flow {
    size_t items;
    uint32_t cost;
    size_t window; /* the most items in flight */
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

static inline uint64_t flow_serially(const struct flow *flow)
{
    uint64_t checksum = 0;
    for (size_t i = 0; i < flow->items; i++) {
        struct costly_item item = flow_item(flow, i);
        visit_items(0, 1, &item);
        checksum = flow_fold(checksum, &item);
    }
    return checksum;
}

#endif
