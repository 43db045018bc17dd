/* uneven.c: loops whose items differ in cost. The value is the time of one loop. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"

#include <stdlib.h>

enum {
    ITEMS = 4096,
    HEAVY_ITEMS = ITEMS / 16,
    HEAVY_COST = 250,
    TALLEST_COST = 32, /* gives the triangle about the total of a skewed loop */
    ROWS = 8,
    ROW_ITEMS = ITEMS / ROWS
};

struct shape {
    void (*set_costs)(struct costly_item *items);
    bool nested;
};

struct uneven_loop {
    const struct contestant *contestant;
    struct costly_item *items;
    bool nested;
    uint64_t passes;
};

/* POSIX fixes the sequence of nrand48(), so every process and machine sees the same shapes. */
static size_t seeded_below(size_t bound)
{
    static unsigned short state[3] = {19, 42, 7};
    return (size_t)nrand48(state) % bound; /* NOLINT(concurrency-mt-unsafe): one caller */
}

static void clump_at(struct costly_item *items, size_t first)
{
    for (size_t i = 0; i < ITEMS; i++)
        items[i].cost = i >= first && i < first + HEAVY_ITEMS ? HEAVY_COST : 1;
}

static void front(struct costly_item *items)
{
    clump_at(items, 0);
}

static void back(struct costly_item *items)
{
    clump_at(items, ITEMS - HEAVY_ITEMS);
}

static void clump(struct costly_item *items)
{
    clump_at(items, seeded_below(ITEMS - HEAVY_ITEMS));
}

static void scattered(struct costly_item *items)
{
    front(items);
    for (size_t i = ITEMS - 1; i > 0; i--) {
        size_t other = seeded_below(i + 1);
        struct costly_item item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

static void triangle(struct costly_item *items)
{
    for (uint32_t i = 0; i < ITEMS; i++)
        items[i].cost = 1 + i * TALLEST_COST / ITEMS;
}

static void visit_rows(size_t begin, size_t end, void *arg)
{
    const struct uneven_loop *loop = arg;
    for (size_t row = begin; row < end; row++) {
        struct costly_item *items = loop->items + row * ROW_ITEMS;
        if (loop->contestant->loops_cannot_nest)
            visit_items(0, ROW_ITEMS, items);
        else
            loop->contestant->loop(ROW_ITEMS, visit_items, items);
    }
}

static void pass(void *arg)
{
    struct uneven_loop *loop = arg;
    if (loop->nested)
        loop->contestant->loop(ROWS, visit_rows, loop);
    else
        loop->contestant->loop(ITEMS, visit_items, loop->items);
    loop->passes++;
}

static void check(const struct uneven_loop *loop)
{
    for (size_t i = 0; i < ITEMS; i++) {
        struct costly_item once = {.cost = loop->items[i].cost};
        visit_items(0, 1, &once);
        if (loop->items[i].total != once.total * loop->passes)
            fail("item %zu was not visited exactly once in each loop", i);
    }
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct shape *shape = params;
    struct uneven_loop loop = {contestant, allocate(ITEMS, sizeof *loop.items), shape->nested, 0};
    shape->set_costs(loop.items);
    struct sample sample = time_steps(trial, pass, &loop, MICROSECOND);
    check(&loop);
    free(loop.items);
    return sample;
}

static const struct method loop_time = {.unit = "us", .suits = runs_loops, .measure = measure};

const struct workload uneven_workloads[] = {
    {"skew-front", FAMILY_LOOP, "4,096 items, the first sixteenth 250 times as costly", &loop_time,
     &(const struct shape){front, false}},
    {"skew-back", FAMILY_LOOP, "4,096 items, the last sixteenth 250 times as costly", &loop_time,
     &(const struct shape){back, false}},
    {"skew-random", FAMILY_LOOP, "4,096 items, a scattered sixteenth 250 times as costly",
     &loop_time, &(const struct shape){scattered, false}},
    {"skew-clump", FAMILY_LOOP, "4,096 items, one clump of 256 that are 250 times as costly",
     &loop_time, &(const struct shape){clump, false}},
    {"triangular", FAMILY_LOOP, "4,096 items of steadily rising cost", &loop_time,
     &(const struct shape){triangle, false}},
    {"nested", FAMILY_LOOP, "the triangular items, as a loop over 8 loops of 512", &loop_time,
     &(const struct shape){triangle, true}},
    {0},
};
