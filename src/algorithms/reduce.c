#include "algorithms/reduce.h"

#include "os/cache.h"
#include "parallel/cuts.h"
#include "parallel/loop.h"

#include <stdlib.h>
#include <string.h>

#define STACK_BYTES 4096
_Static_assert(2 * SKUA_SMALL_VALUE_BYTES <= STACK_BYTES, "a scan's two slots must fit");

/* A stripe takes this much memory, or more if that gives too few slots to share out. */
#define STRIPE_BYTES ((size_t)256 << 10)
#define SLOTS_PER_PARTICIPANT 4

/* A scan reads each stripe twice. This many items for each thread are still in its cache. */
#define CACHED_ITEMS ((size_t)64 << 10)

/* A short range still gets this many blocks, because its items may be costly. */
#define FEWEST_BLOCKS_SHIFT 4

/* Slots come from other cores. Asking for this many lines at once lets their trips overlap. */
#define LINES_AHEAD 16

/* Values up to this size lie side by side in their slots, so that few cache lines move. The
 * program's functions then work on a copy, as their threads would fight over those lines. */
#define PACKED_VALUE_BYTES CACHE_LINE

/* Indices count from the stripe's first block. Helpers need only the first three cache lines. */
struct stripe {
    CACHE_ALIGNED struct cuts blocks;
    size_t first;
    size_t count;
    char *slots; /* not initialised. A scan has one more, before them */
    size_t stride;
    skua_reducer reducer;
    void (*write)(size_t begin, size_t end, void *prefix, void *arg);
    void *arg;

    void *result;
    struct sched *sched; /* may be NULL */
    size_t max_participants;
};

static char *stripe_slot(const struct stripe *stripe, size_t index)
{
    return stripe->slots + index * stripe->stride;
}

/* The commonest sizes need no call. */
static void *value_copy(void *to, const void *from, size_t size)
{
    return size == 8   ? memcpy(to, from, 8)
           : size == 4 ? memcpy(to, from, 4)
                       : memcpy(to, from, size);
}

/* A power of two, near half the square root of the items. But each block's value is copied and
 * combined, so together they take at most a byte an item, unless they are few bytes in all. */
static struct cuts default_blocks(size_t begin, size_t end, size_t value_size)
{
    size_t items = end - begin;
    if (items <= 1 << FEWEST_BLOCKS_SHIFT && value_size <= STRIPE_BYTES >> FEWEST_BLOCKS_SHIFT)
        return cuts_of(begin, end, 1);
    unsigned shift = (unsigned)(64 - __builtin_clzll((items - 1) | 1) - 1) / 2;
    shift = shift > FEWEST_BLOCKS_SHIFT ? shift : FEWEST_BLOCKS_SHIFT;
    size_t budget = items > STRIPE_BYTES ? items : STRIPE_BYTES;
    while (items >> shift == 0 || (shift > 1 && budget >> shift < value_size))
        shift--;
    return even_cuts(begin, end, shift);
}

static size_t stride_for(size_t value_size)
{
    size_t stride = 1;
    while (stride < value_size && stride < CACHE_LINE)
        stride *= 2;
    return (value_size + stride - 1) & (0 - stride);
}

/* Memory for more than `*slots` slots, whose number it stores, or NULL. */
static char *allocate_slots(const struct stripe *stripe, size_t needed, size_t *slots)
{
    size_t wanted =
        SLOTS_PER_PARTICIPANT * loop_participants(stripe->sched, stripe->max_participants);
    if (wanted < STRIPE_BYTES / stripe->stride)
        wanted = STRIPE_BYTES / stripe->stride;
    for (wanted = least(wanted, needed); wanted > *slots; wanted = wanted * 2 / 3) {
        size_t bytes;
        if (__builtin_mul_overflow(wanted, stripe->stride, &bytes))
            continue;
        char *memory =
            aligned_alloc(CACHE_LINE, (bytes + CACHE_LINE - 1) & (0 - (size_t)CACHE_LINE));
        if (memory) {
            *slots = wanted;
            return memory;
        }
    }
    return NULL;
}

/* `function` is the program's. */
static void stripe_loop(struct stripe *stripe, void (*body)(size_t begin, size_t end, void *stripe),
                        uintptr_t function)
{
    struct loop_spec spec = {
        .end = stripe->count,
        .plain_body = body,
        .arg = stripe,
        .user_arg = stripe->arg,
        .identity = function,
        .length = cut_end(&stripe->blocks, stripe->first + stripe->count - 1) -
                  cut_begin(&stripe->blocks, stripe->first),
        .options = {.max_participants = stripe->max_participants},
    };
    loop_run(stripe->sched, &spec);
}

static void fold_blocks(size_t begin, size_t end, void *arg)
{
    const struct stripe stripe = *(const struct stripe *)arg;
    size_t size = stripe.reducer.value_size;
    CACHE_ALIGNED char copy[PACKED_VALUE_BYTES];
    size_t item = cut_begin(&stripe.blocks, stripe.first + begin);
    for (size_t index = begin; index < end; index++) {
        char *place = stripe_slot(&stripe, index);
        void *value = value_copy(size <= sizeof copy ? copy : place, stripe.reducer.identity, size);
        size_t next = cut_end(&stripe.blocks, stripe.first + index);
        stripe.reducer.fold(item, next, value, stripe.arg);
        if (value != place)
            value_copy(place, value, size);
        item = next;
    }
}

/* For a scan, each block's prefix goes into the slot before its own. */
static void combine_blocks(const struct stripe *stripe)
{
    bool keeps_prefixes = stripe->write != NULL;
    size_t size = stripe->reducer.value_size;
    size_t bytes = stripe->count * stripe->stride;
    size_t index = stripe->first == 0;
    if (index > 0)
        value_copy(stripe->result, stripe->slots, size);
    if (index > 0 && keeps_prefixes)
        value_copy(stripe->slots - stripe->stride, stripe->reducer.identity, size);
    for (size_t asked = 0; index < stripe->count; index++) {
        char *place = stripe_slot(stripe, index);
        for (; asked < least(bytes, index * stripe->stride + LINES_AHEAD * CACHE_LINE);
             asked += CACHE_LINE)
            cache_fetch(stripe->slots + asked, 1);
        if (keeps_prefixes)
            value_copy(place - stripe->stride, stripe->result, size);
        stripe->reducer.combine(stripe->result, place, stripe->arg);
    }
}

static void write_blocks(size_t begin, size_t end, void *arg)
{
    const struct stripe stripe = *(const struct stripe *)arg;
    size_t size = stripe.reducer.value_size;
    CACHE_ALIGNED char copy[PACKED_VALUE_BYTES];
    size_t item = cut_begin(&stripe.blocks, stripe.first + begin);
    for (size_t index = begin; index < end; index++) {
        char *prefix = stripe_slot(&stripe, index) - stripe.stride;
        size_t next = cut_end(&stripe.blocks, stripe.first + index);
        stripe.write(item, next, size <= sizeof copy ? value_copy(copy, prefix, size) : prefix,
                     stripe.arg);
        item = next;
    }
}

/* How many blocks a scan takes at a time. */
static size_t cached_blocks(const struct stripe *stripe)
{
    if (stripe->blocks.end - stripe->blocks.begin <= CACHED_ITEMS)
        return SIZE_MAX;
    size_t each = CACHED_ITEMS / cut_length(&stripe->blocks);
    return loop_participants(stripe->sched, stripe->max_participants) *
           (each > SLOTS_PER_PARTICIPANT ? each : SLOTS_PER_PARTICIPANT);
}

skua_status reduce_run(struct sched *sched, const struct reduction *reduction)
{
    const skua_reducer *reducer = reduction->reducer;
    if (reduction->begin >= reduction->end) {
        memcpy(reduction->result, reducer->identity, reducer->value_size);
        return SKUA_OK;
    }
    struct stripe stripe = {
        .blocks = reduction->block > 0
                      ? cuts_of(reduction->begin, reduction->end, reduction->block)
                      : default_blocks(reduction->begin, reduction->end, reducer->value_size),
        .stride = stride_for(reducer->value_size),
        .reducer = *reducer,
        .write = reduction->write,
        .arg = reduction->arg,
        .result = reduction->result,
        .sched = sched,
        .max_participants = reduction->max_participants,
    };
    size_t most = least(stripe.write ? cached_blocks(&stripe) : SIZE_MAX, stripe.blocks.count);
    size_t extra = stripe.write != NULL;

    CACHE_ALIGNED char stack[STACK_BYTES];
    size_t slots = sizeof stack / stripe.stride;
    char *heap = slots < most + extra ? allocate_slots(&stripe, most + extra, &slots) : NULL;
    if (slots <= extra) {
        free(heap);
        return SKUA_NO_RESOURCES;
    }
    stripe.slots = (heap ? heap : stack) + extra * stripe.stride;

    for (; stripe.first < stripe.blocks.count; stripe.first += stripe.count) {
        stripe.count = least(stripe.blocks.count - stripe.first, least(slots - extra, most));
        stripe_loop(&stripe, fold_blocks, (uintptr_t)reducer->fold);
        combine_blocks(&stripe);
        if (stripe.write)
            stripe_loop(&stripe, write_blocks, (uintptr_t)stripe.write);
    }
    free(heap);
    return SKUA_OK;
}
