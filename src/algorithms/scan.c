#include "algorithms/scan.h"

#include <string.h>

#define NO_BLOCK UINT32_MAX

/* A slot holds the block's value, then its prefix, and ends with this. */
struct progress {
    ATOMIC(bool) half_met; /* the block is folded or the carry has arrived */
    ATOMIC(bool) has_prefix;
    bool written;
    /* The block that the participant with this slot's index has put off. A loop has no more
     * participants than items. */
    uint32_t put_off;
};

struct scan {
    const struct stripe *stripe;
    CACHE_ALIGNED ATOMIC(size_t) next_block;
};

static struct progress *progress_of(const struct stripe *stripe, size_t index)
{
    return (struct progress *)stripe_slot(stripe, index + 1) - 1;
}

static void *prefix_of(const struct stripe *stripe, size_t index)
{
    return (char *)stripe_slot(stripe, index) + stripe->reduction->reducer->value_size;
}

static bool comes_second(const struct stripe *stripe, size_t index)
{
    /* release and acquire: the first to come hands the second the block's value, or the result. */
    struct progress *progress = progress_of(stripe, index);
    return LOAD(progress->half_met, ACQUIRE) || EXCHANGE(progress->half_met, true, ACQ_REL);
}

/* Having folded block `index`, pass the carry on as far as it will go, if it is there. */
static void pass_carry(const struct stripe *stripe, size_t index)
{
    const struct reduction *reduction = stripe->reduction;
    for (; index < stripe->count && comes_second(stripe, index); index++) {
        memcpy(prefix_of(stripe, index), reduction->result, reduction->reducer->value_size);
        stripe_combine(stripe, index);
        /* release: pairs with try_write(). */
        STORE(progress_of(stripe, index)->has_prefix, true, RELEASE);
    }
}

static bool try_write(const struct stripe *stripe, size_t index)
{
    struct progress *progress = progress_of(stripe, index);
    /* acquire: pairs with pass_carry(), for the prefix. */
    if (!LOAD(progress->has_prefix, ACQUIRE))
        return false;
    progress->written = true;
    size_t block = stripe->first + index;
    stripe->reduction->write(cut_begin(&stripe->blocks, block), cut_end(&stripe->blocks, block),
                             prefix_of(stripe, index), stripe->reduction->arg);
    return true;
}

/* The loop decides how many blocks a participant takes, but not which. */
static int fold_and_write(size_t begin, size_t end, size_t participant, void *arg)
{
    struct scan *scan = arg;
    const struct stripe *stripe = scan->stripe;
    struct progress *own = progress_of(stripe, participant);
    for (size_t turn = begin; turn < end; turn++) {
        size_t index = FETCH_ADD(scan->next_block, 1, RELAXED); /* relaxed: only a number */
        stripe_fold(stripe, index);
        pass_carry(stripe, index);
        if (own->put_off != NO_BLOCK) {
            try_write(stripe, own->put_off);
            own->put_off = NO_BLOCK;
        }
        if (!try_write(stripe, index))
            own->put_off = (uint32_t)index;
    }
    return 0;
}

static int sweep(size_t begin, size_t end, size_t participant, void *stripe)
{
    (void)participant;
    for (size_t index = begin; index < end; index++)
        if (!progress_of(stripe, index)->written)
            try_write(stripe, index);
    return 0;
}

static void scan_stripe(struct stripe *stripe)
{
    for (size_t index = 0; index < stripe->count; index++)
        *progress_of(stripe, index) =
            (struct progress){.half_met = index == 0, .put_off = NO_BLOCK};
    uintptr_t cost_key = (uintptr_t)stripe->reduction->write;
    struct scan scan = {.stripe = stripe};
    stripe_loop(stripe, 0, fold_and_write, &scan, cost_key);

    size_t unwritten = 0;
    while (unwritten < stripe->count && progress_of(stripe, unwritten)->written)
        unwritten++;
    stripe_loop(stripe, unwritten, sweep, stripe, ~cost_key);
}

skua_status scan_run(struct sched *sched, const struct reduction *reduction)
{
    /* Blocks are longer than a reduction's, as each moves the carry between cores, but short
     * enough to stay in a core's cache. */
    struct block_method method = {
        .slot_size = 2 * reduction->reducer->value_size + sizeof(struct progress),
        .coarseness = 8,
        .longest_block = 16384,
        .fewest_blocks = 4,
        .run = scan_stripe,
    };
    return blocks_run(sched, reduction, &method);
}
