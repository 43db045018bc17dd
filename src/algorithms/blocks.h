/* blocks.h: what reduce and scan share: fixed blocks, each with a slot for its value.
 *
 * B1  The blocks follow from the range, the size of a value and the `block` option alone. Each is
 *     folded from the identity, and they are combined into the result from left to right.
 * B2  Blocks are run a stripe at a time, as many as there are slots. By B1 the size of the stripe
 *     changes no result, so it is free to follow the threads and the memory that there are.
 */
#pragma once

#include "parallel/cuts.h"
#include "sched/sched.h"

#include <skua/reduce.h>

struct reduction {
    size_t begin;
    size_t end;
    const skua_reducer *reducer;
    void (*write)(size_t begin, size_t end, void *prefix, void *arg); /* only for a scan */
    void *arg;
    void *result;
    size_t block;
    size_t max_participants;
};

/* Indices count from the stripe's first block. */
struct stripe {
    struct sched *sched; /* may be NULL */
    const struct reduction *reduction;
    struct cuts blocks;
    size_t first;
    size_t count;
    char *slots; /* each on cache lines of its own, and not initialised */
    size_t stride;
};

/* What sets reduce and scan apart. */
struct block_method {
    size_t slot_size;
    /* A default block has about this many times the square root of the items, */
    size_t coarseness;
    /* and at most this many, unless a value is larger still. */
    size_t longest_block;
    /* A short range still gets about this many blocks, because its items may be costly. */
    size_t fewest_blocks;
    /* Extend the result with the stripe's blocks. */
    void (*run)(struct stripe *stripe);
};

/* SKUA_OK, or SKUA_NO_RESOURCES if there is no room for a single slot. */
skua_status blocks_run(struct sched *sched, const struct reduction *reduction,
                       const struct block_method *method);

/* A loop over the indices [begin, stripe->count). `cost_key` tells unlike bodies apart. */
void stripe_loop(const struct stripe *stripe, size_t begin,
                 int (*body)(size_t begin, size_t end, size_t participant, void *arg), void *arg,
                 uintptr_t cost_key);

static inline void *stripe_slot(const struct stripe *stripe, size_t index)
{
    return stripe->slots + index * stripe->stride;
}

/* Leave the value of a block at the start of its slot. */
void stripe_fold(const struct stripe *stripe, size_t index);

/* Extend the result with that value. */
static inline void stripe_combine(const struct stripe *stripe, size_t index)
{
    const struct reduction *reduction = stripe->reduction;
    reduction->reducer->combine(reduction->result, stripe_slot(stripe, index), reduction->arg);
}
