#include "algorithms/reduce.h"

#include "os/cache.h"

/* Slots go back and forth between cores. Asking for this many at once lets their trips overlap. */
#define SLOTS_AHEAD 16

static int fold_blocks(size_t begin, size_t end, size_t participant, void *stripe)
{
    (void)participant;
    for (size_t index = begin; index < end; index++) {
        if (index + 1 < end)
            cache_claim(stripe_slot(stripe, index + 1));
        stripe_fold(stripe, index);
    }
    return 0;
}

static void reduce_stripe(struct stripe *stripe)
{
    stripe_loop(stripe, 0, fold_blocks, stripe, (uintptr_t)stripe->reduction->reducer->fold);
    for (size_t index = 0, asked = 0; index < stripe->count; index++) {
        for (; asked < stripe->count && asked < index + SLOTS_AHEAD; asked++)
            cache_fetch(stripe_slot(stripe, asked), 1);
        stripe_combine(stripe, index);
    }
}

skua_status reduce_run(struct sched *sched, const struct reduction *reduction)
{
    struct block_method method = {
        .slot_size = reduction->reducer->value_size,
        .coarseness = 4,
        .longest_block = (size_t)1 << 24,
        .fewest_blocks = 16,
        .run = reduce_stripe,
    };
    return blocks_run(sched, reduction, &method);
}
