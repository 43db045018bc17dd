/* tbb_pipeline.cpp: the flow as a parallel_pipeline. Tokens point into a ring, so none is copied.
 */
#include "streams/streams.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <vector>

namespace
{
/* Neighbours go to different threads. */
struct alignas(64) token {
    costly_item item;
};
} // namespace

uint64_t flow_through_tbb(const flow *flow)
{
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                           flow->threads);
    std::vector<token> ring(flow->window);
    alignas(64) size_t made = 0;
    alignas(64) uint64_t checksum = 0;

    const auto make = [&](tbb::flow_control &control) {
        costly_item *item = &ring[made % ring.size()].item;
        if (made == flow->items)
            control.stop();
        else
            *item = flow_item(flow, made++);
        return item;
    };
    const auto map = [](costly_item *item) {
        visit_items(0, 1, item);
        return item;
    };
    const auto fold = [&](const costly_item *item) { checksum = flow_fold(checksum, item); };

    tbb::parallel_pipeline(
        flow->window,
        tbb::make_filter<void, costly_item *>(tbb::filter_mode::serial_in_order, make) &
            tbb::make_filter<costly_item *, costly_item *>(tbb::filter_mode::parallel, map) &
            tbb::make_filter<costly_item *, void>(tbb::filter_mode::serial_in_order, fold));
    return checksum;
}
