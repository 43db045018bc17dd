/* operations.c: the list of operations, and the choice among them. */
#include "stress.h"

#include "support/check.h"

#include <sched.h>

static const struct operation {
    void (*run)(struct work work);
    unsigned weight;
} operations[] = {
    {join_halves, 300},         {spawn_and_sync_in_any_order, 200},
    {spawn_typed, 300},         {spawn_and_fall_silent, 6},
    {loop_over_parts, 200},     {spawn_into_a_group, 100},
    {visit_a_pool, 150},        {visit_from_a_new_thread, 1},
    {submit_and_get, 30},       {resize_a_pool, 1},
    {use_a_pool_of_its_own, 1}, {accumulate_parts, 30},
    {find_among_parts, 30},     {partition_parts, 5},
};

static const struct operation *random_operation(struct rng *rng)
{
    uint64_t total = 0;
    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++)
        total += operations[i].weight;
    const struct operation *operation = operations;
    for (uint64_t pick = rng_below(rng, total); pick >= operation->weight; operation++)
        pick -= operation->weight;
    return operation;
}

static void check_cells(struct work work, unsigned expected)
{
    for (uint32_t i = work.begin; i < work.end; i++)
        if (work.world->cells[i] != expected)
            FAIL("cell %u holds %u, not %u", i, work.world->cells[i], expected);
}

void check_written(struct work work)
{
    check_cells(work, 1);
}

void perform(struct work work)
{
    check_cells(work, 0);
    if (work_size(work) > 1) {
        const struct operation *operation = random_operation(&work.rng);
        operation->run(work);
    } else {
        if (rng_below(&work.rng, 256) == 0)
            sched_yield(); /* on one CPU, this is what lets thieves in */
        work.world->cells[work.begin]++;
    }
    check_written(work);
}

void perform_task(void *work)
{
    perform(*(struct work *)work);
}

struct work work_part(struct work whole, size_t index, size_t parts)
{
    uint64_t size = work_size(whole);
    struct work part = whole;
    part.begin = whole.begin + (uint32_t)(size * index / parts);
    part.end = whole.begin + (uint32_t)(size * (index + 1) / parts);
    whole.rng.state[0] ^= (unsigned short)index;
    part.rng = rng_split(&whole.rng);
    return part;
}

skua_pool *random_pool(struct work *work)
{
    uint64_t index = rng_below(&work->rng, POOLS + 1);
    return index < POOLS ? work->world->pools[index] : NULL;
}

size_t random_parts(struct work *work, size_t most)
{
    size_t size = work_size(*work);
    return 2 + rng_below(&work->rng, (size < most ? size : most) - 1);
}
