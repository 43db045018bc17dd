/* ordered_map.c: one flow of items, run serially, through a stream and through oneTBB. */
#include "harness/support.h"
#include "harness/timing.h"
#include "streams/streams.h"

#include <stdio.h>

#define ROUNDS 7
#define RUN_NS (60 * MILLISECOND)
#define CALIBRATION_COST 1000

static skua_pool *stream_pool;

static uint64_t flow_serially(const struct flow *flow)
{
    uint64_t checksum = 0;
    for (size_t i = 0; i < flow->items; i++) {
        struct costly_item item = flow_item(flow, i);
        visit_items(0, 1, &item);
        checksum = flow_fold(checksum, &item);
    }
    return checksum;
}

static int map(void *item, void *scratch, void *checksum)
{
    (void)scratch;
    (void)checksum;
    visit_items(0, 1, item);
    return 0;
}

static int fold(void *item, void *checksum)
{
    *(uint64_t *)checksum = flow_fold(*(uint64_t *)checksum, item);
    return 0;
}

static uint64_t flow_through_skua(const struct flow *flow)
{
    uint64_t checksum = 0;
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map;
    config.deliver = fold;
    config.arg = &checksum;
    config.item_size = sizeof(struct costly_item);
    config.window = flow->window;
    skua_stream *stream;
    require_ok(skua_stream_create(&stream, stream_pool, &config));
    for (size_t i = 0; i < flow->items; i++) {
        struct costly_item item = flow_item(flow, i);
        require_ok(skua_stream_push(stream, &item));
    }
    require_ok(skua_stream_flush(stream, NULL));
    skua_stream_destroy(stream);
    return checksum;
}

static const struct entrant {
    const char *name;
    uint64_t (*run)(const struct flow *flow);
    size_t window_per_thread;
} entrants[] = {
    {"serial", flow_serially, 0},     {"Skua", flow_through_skua, 256},
    {"Skua", flow_through_skua, 32},  {"oneTBB", flow_through_tbb, 256},
    {"oneTBB", flow_through_tbb, 32}, {"oneTBB", flow_through_tbb, 4},
};

#define ENTRANTS (sizeof entrants / sizeof *entrants)

/* Entrants take turns, so that a change in the machine's mood reaches them all. */
static void race(struct flow flow)
{
    uint64_t expected = flow_serially(&flow);
    double times[ENTRANTS][ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < ENTRANTS; i++) {
            flow.window = entrants[i].window_per_thread * flow.threads;
            sleep_ns(5 * MILLISECOND); /* for the last one's workers to stop spinning */
            int64_t start = now_ns();
            if (entrants[i].run(&flow) != expected)
                fail("%s gave a wrong checksum", entrants[i].name);
            times[i][round] = (double)(now_ns() - start) / (double)flow.items;
        }
    }
    double serial = sort_for_median(times[0], ROUNDS);
    for (size_t i = 1; i < ENTRANTS; i++) {
        double median = sort_for_median(times[i], ROUNDS);
        printf("| %.0f | %s | %zu | %.0f | %.0f to %.0f | %.2f |\n", serial, entrants[i].name,
               entrants[i].window_per_thread * flow.threads, median, times[i][0],
               times[i][ROUNDS - 1], serial / median);
    }
}

static double ns_per_unit_of_cost(void)
{
    struct flow flow = {.items = 200, .cost = CALIBRATION_COST};
    double times[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        int64_t start = now_ns();
        flow_serially(&flow);
        times[round] = (double)(now_ns() - start) / (double)(flow.items * flow.cost);
    }
    sort_for_median(times, ROUNDS);
    return times[0]; /* the least disturbed */
}

void measure_ordered_map(skua_pool *pool, unsigned threads)
{
    stream_pool = pool;
    double unit_ns = ns_per_unit_of_cost();
    printf("A stream on %u threads, in ns per item (median of %d)\n\n", threads, ROUNDS);
    printf("| Serial | Runtime | Window | Parallel | Range | Speed-up |\n");
    printf("| ---: | --- | ---: | ---: | ---: | ---: |\n");
    for (int64_t item_ns = 100; item_ns <= 10 * MICROSECOND; item_ns *= 10)
        race((struct flow){
            .items = (size_t)(RUN_NS / (item_ns > MICROSECOND ? item_ns : MICROSECOND)),
            .cost = (uint32_t)((double)item_ns / unit_ns) + 1,
            .threads = threads,
        });
}
