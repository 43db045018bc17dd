#include "algorithms/blocks.h"

#include "parallel/loop.h"

#include <stdlib.h>
#include <string.h>

#define STACK_BYTES 4096
_Static_assert(2 * SKUA_SMALL_VALUE_BYTES + CACHE_LINE <= STACK_BYTES, "a scan's slot must fit");

/* A stripe takes this much memory, or more if that gives too few slots to share out. */
#define STRIPE_BYTES ((size_t)256 << 10)
#define SLOTS_PER_PARTICIPANT 4

/* A power of two. Copying and combining a value costs a block at most about a byte an item. */
static size_t default_block(size_t items, size_t value_size, const struct block_method *method)
{
    size_t block = 1;
    while (block <= (items - 1) / method->fewest_blocks) {
        size_t root = block / method->coarseness;
        bool long_enough = block >= method->longest_block || root * root >= items;
        if (long_enough && block >= value_size)
            break;
        block *= 2;
    }
    return block;
}

/* Memory for more than `*slots` slots, whose number it stores, or NULL. */
static char *allocate_slots(const struct stripe *stripe, size_t *slots)
{
    size_t cap = stripe->reduction->max_participants;
    size_t wanted = SLOTS_PER_PARTICIPANT * loop_participants(stripe->sched, cap);
    if (wanted < STRIPE_BYTES / stripe->stride)
        wanted = STRIPE_BYTES / stripe->stride;
    if (wanted > stripe->blocks.count)
        wanted = stripe->blocks.count;
    for (; wanted > *slots; wanted /= 2) {
        size_t bytes;
        if (__builtin_mul_overflow(wanted, stripe->stride, &bytes))
            continue;
        char *memory = aligned_alloc(CACHE_LINE, bytes);
        if (memory) {
            *slots = wanted;
            return memory;
        }
    }
    return NULL;
}

skua_status blocks_run(struct sched *sched, const struct reduction *reduction,
                       const struct block_method *method)
{
    const skua_reducer *reducer = reduction->reducer;
    if (reduction->begin >= reduction->end) {
        memcpy(reduction->result, reducer->identity, reducer->value_size);
        return SKUA_OK;
    }
    size_t block = reduction->block;
    if (block == 0)
        block = default_block(reduction->end - reduction->begin, reducer->value_size, method);
    struct stripe stripe = {
        .sched = sched,
        .reduction = reduction,
        .blocks = cuts_of(reduction->begin, reduction->end, block),
        .stride = (method->slot_size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE,
    };

    CACHE_ALIGNED char stack[STACK_BYTES];
    size_t slots = sizeof stack / stripe.stride;
    char *heap = slots < stripe.blocks.count ? allocate_slots(&stripe, &slots) : NULL;
    if (slots == 0)
        return SKUA_NO_RESOURCES;
    stripe.slots = heap ? heap : stack;

    memcpy(reduction->result, reducer->identity, reducer->value_size);
    for (; stripe.first < stripe.blocks.count; stripe.first += stripe.count) {
        size_t left = stripe.blocks.count - stripe.first;
        stripe.count = left < slots ? left : slots;
        method->run(&stripe);
    }
    free(heap);
    return SKUA_OK;
}

void stripe_loop(const struct stripe *stripe, size_t begin,
                 int (*body)(size_t begin, size_t end, size_t participant, void *arg), void *arg,
                 uintptr_t cost_key)
{
    struct loop_spec spec = {
        .begin = begin,
        .end = stripe->count,
        .body = body,
        .arg = arg,
        .identity = cost_key + stripe->blocks.length,
        .options = {.max_participants = stripe->reduction->max_participants},
    };
    loop_run(stripe->sched, &spec);
}

void stripe_fold(const struct stripe *stripe, size_t index)
{
    const skua_reducer *reducer = stripe->reduction->reducer;
    void *value = memcpy(stripe_slot(stripe, index), reducer->identity, reducer->value_size);
    size_t block = stripe->first + index;
    reducer->fold(cut_begin(&stripe->blocks, block), cut_end(&stripe->blocks, block), value,
                  stripe->reduction->arg);
}
