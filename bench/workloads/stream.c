/* stream.c: an ordered map over a flow of items, of which only a window is in flight. */
#include "harness/support.h"
#include "harness/workload.h"

#define COST_PER_FLOW 2000000 /* some 30 ms */
#define QUICK_ITEMS 101

struct shape {
    uint32_t cost;
    size_t window_per_thread;
};

struct checked_flow {
    const struct contestant *contestant;
    struct flow flow;
    uint64_t checksum;
};

static void pass(void *arg)
{
    const struct checked_flow *checked = arg;
    if (checked->contestant->stream(&checked->flow) != checked->checksum)
        fail("the stream gave a wrong checksum");
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct shape *shape = params;
    struct flow flow = {trial->quick ? QUICK_ITEMS : COST_PER_FLOW / shape->cost, shape->cost,
                        shape->window_per_thread * trial->threads};
    struct checked_flow checked = {contestant, flow, flow_serially(&flow)};
    return time_steps(trial, pass, &checked, (int64_t)flow.items);
}

static bool has_streams(const struct contestant *contestant)
{
    return contestant->stream != NULL;
}

static const struct method item_time = {.unit = "ns", .suits = has_streams, .measure = measure};

#define STREAM(size, cost, window)                                                             \
    {                                                                                          \
        "stream-" size "-w" #window, FAMILY_STREAM,                                            \
            "an ordered map of items of " size ", with " #window " in flight for each thread", \
            &item_time, &(const struct shape)                                                  \
        {                                                                                      \
            cost, window                                                                       \
        }                                                                                      \
    }
#define STREAMS(size, cost) STREAM(size, cost, 4), STREAM(size, cost, 32), STREAM(size, cost, 256)

const struct workload stream_workloads[] = {
    STREAMS("100ns", 7),
    STREAMS("1us", 67),
    STREAMS("10us", 667),
    {0},
};
