#include "algorithms/reduce.h"

#include "os/cache.h"
#include "parallel/cuts.h"
#include "parallel/loop.h"
#include "sched/this_thread.h"

#include <stdlib.h>
#include <string.h>

#define STACK_BYTES 4096
_Static_assert(2 * SKUA_SMALL_VALUE_BYTES <= STACK_BYTES, "a scan's slot must fit");

/* A stripe takes this much memory, or more if that gives too few slots to share out. */
#define STRIPE_BYTES ((size_t)256 << 10)
#define SLOTS_PER_PARTICIPANT 4

/* A scan reads each stripe twice. This many items for each thread are still in its cache. */
#define CACHED_ITEMS ((size_t)64 << 10)

/* A short range still gets this many blocks, because its items may be costly. */
#define FEWEST_BLOCKS_SHIFT 4

/* Slots come from other cores. Asking for this much at once lets their trips overlap. */
#define BYTES_AHEAD (32 * CACHE_LINE)

/* Values up to this size lie side by side in their slots, so that few cache lines move. The
 * program's functions then work on a copy, as their threads would fight over those lines. */
#define PACKED_VALUE_BYTES CACHE_LINE

/* Indices count from the stripe's first block. Helpers read only the part that does not
 * change meanwhile. */
struct stripe {
    CACHE_ALIGNED struct cuts blocks;
    size_t first;
    size_t span; /* the blocks in each stripe but the last */
    char *slots; /* not initialised. In a scan, each holds a value and then a prefix */
    size_t stride;
    size_t value_size;
    const void *identity;
    void (*fold)(size_t begin, size_t end, void *value, void *arg);
    void (*write)(size_t begin, size_t end, void *prefix, void *arg);
    void *arg;
    const void *caller;

    CACHE_ALIGNED size_t count;
    size_t combined; /* the blocks before this are in the result */
    void (*combine)(void *value, const void *next, void *arg);
    void *result;
    struct sched *sched; /* may be NULL */
    size_t max_participants;
    uintptr_t cost_key;
};

static char *stripe_slot(const struct stripe *stripe, size_t index)
{
    return stripe->slots + index * stripe->stride;
}

static char *stripe_prefix(const struct stripe *stripe, size_t index)
{
    return stripe_slot(stripe, index) + stripe->stride / 2;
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
    unsigned shift = (unsigned)(62 - __builtin_clzll(items | 2)) / 2;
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

static size_t most_slots(const struct stripe *stripe)
{
    size_t shared =
        SLOTS_PER_PARTICIPANT * loop_participants(stripe->sched, stripe->max_participants);
    return shared > STRIPE_BYTES / stripe->stride ? shared : STRIPE_BYTES / stripe->stride;
}

/* `function` is the program's. */
static void stripe_loop(struct stripe *stripe, size_t count,
                        void (*body)(size_t begin, size_t end, void *stripe), uintptr_t function)
{
    struct loop_spec spec = {
        .end = count,
        .plain_body = body,
        .arg = stripe,
        .user_arg = stripe->arg,
        .identity = function + stripe->cost_key,
        .length = count == stripe->blocks.count ? stripe->blocks.end - stripe->blocks.begin
                                                : count * stripe->blocks.length,
        .options = {.max_participants = stripe->max_participants},
    };
    loop_run(stripe->sched, &spec);
}

/* Extend the result with the next block. A scan keeps what it was before.
 */
static inline void combine_next(struct stripe *stripe, const void *value, size_t size)
{
    size_t index = stripe->combined++;
    bool is_first = stripe->first + index == 0;
    if (stripe->write)
        value_copy(stripe_prefix(stripe, index), is_first ? stripe->identity : stripe->result,
                   size);
    if (is_first)
        value_copy(stripe->result, value, size);
    else
        stripe->combine(stripe->result, value, stripe->arg);
}

/* The caller combines its first blocks as it goes, which overlaps with the folds. */
static inline __attribute__((always_inline)) void fold_sized(size_t begin, size_t end,
                                                             struct stripe *stripe, size_t size)
{
    CACHE_ALIGNED char copy[PACKED_VALUE_BYTES];
    bool combines = stripe->caller == &this_thread && stripe->combined == begin;
    size_t bytes = combines ? 0 : least((end - begin) * stripe->stride, BYTES_AHEAD);
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE)
        cache_claim(stripe_slot(stripe, begin) + offset);
    size_t next = cut_begin(&stripe->blocks, stripe->first + begin);
    for (size_t index = begin; index < end; index++) {
        char *place = stripe_slot(stripe, index);
        void *value = value_copy(size <= sizeof copy ? copy : place, stripe->identity, size);
        size_t item = next;
        next = cut_end(&stripe->blocks, stripe->first + index);
        stripe->fold(item, next, value, stripe->arg);
        if (combines)
            combine_next(stripe, value, size);
        else if (value != place)
            value_copy(place, value, size);
    }
}

static void fold_blocks(size_t begin, size_t end, void *stripe)
{
    size_t size = ((struct stripe *)stripe)->value_size;
    if (size == sizeof(double))
        fold_sized(begin, end, stripe, sizeof(double));
    else
        fold_sized(begin, end, stripe, size);
}

static void combine_the_rest(struct stripe *stripe)
{
    size_t left = (stripe->count - stripe->combined) * stripe->stride;
    cache_fetch(stripe_slot(stripe, stripe->combined), least(left, BYTES_AHEAD));
    while (stripe->combined < stripe->count)
        combine_next(stripe, stripe_slot(stripe, stripe->combined), stripe->value_size);
}

/* `first` is the first block of the stripe that they belong to. */
static void write_from(const struct stripe *stripe, size_t first, size_t begin, size_t end)
{
    size_t size = stripe->value_size;
    CACHE_ALIGNED char copy[PACKED_VALUE_BYTES];
    size_t next = cut_begin(&stripe->blocks, first + begin);
    for (size_t index = begin; index < end; index++) {
        char *prefix = stripe_prefix(stripe, index);
        size_t item = next;
        next = cut_end(&stripe->blocks, first + index);
        stripe->write(item, next, size <= sizeof copy ? value_copy(copy, prefix, size) : prefix,
                      stripe->arg);
    }
}

static void write_blocks(size_t begin, size_t end, void *stripe)
{
    write_from(stripe, ((const struct stripe *)stripe)->first, begin, end);
}

/* Folding waits for memory and writing mostly does not, so they take turns. */
static void write_last_and_fold(size_t begin, size_t end, void *arg)
{
    struct stripe *stripe = arg;
    for (size_t index = begin; index < end; index++) {
        write_from(stripe, stripe->first - stripe->span, index, index + 1);
        if (stripe->first + index < stripe->blocks.count)
            fold_blocks(index, index + 1, stripe);
    }
}

/* How many blocks a scan takes at a time. */
static size_t cached_blocks(const struct stripe *stripe)
{
    if (stripe->blocks.end - stripe->blocks.begin <= CACHED_ITEMS)
        return SIZE_MAX;
    size_t each = CACHED_ITEMS / stripe->blocks.length;
    return loop_participants(stripe->sched, stripe->max_participants) *
           (each > SLOTS_PER_PARTICIPANT ? each : SLOTS_PER_PARTICIPANT);
}

static void run_stripes(struct stripe *stripe)
{
    for (;; stripe->first += stripe->span) {
        size_t left = stripe->blocks.count - stripe->first;
        stripe->count = least(left, stripe->span);
        stripe->combined = 0;
        if (stripe->write && stripe->first > 0)
            stripe_loop(stripe, stripe->span, write_last_and_fold, ~(uintptr_t)stripe->write);
        else
            stripe_loop(stripe, stripe->count, fold_blocks, (uintptr_t)stripe->fold);
        combine_the_rest(stripe);
        if (left <= stripe->span)
            break;
    }
    if (stripe->write)
        stripe_loop(stripe, stripe->count, write_blocks, (uintptr_t)stripe->write);
}

skua_status reduce_run(struct sched *sched, const struct reduction *reduction)
{
    const skua_reducer *reducer = reduction->reducer;
    if (reduction->begin >= reduction->end) {
        memcpy(reduction->result, reducer->identity, reducer->value_size);
        return SKUA_OK;
    }
    CACHE_ALIGNED char total[PACKED_VALUE_BYTES]; /* helpers may be reading beside the result */
    struct stripe stripe = {
        .blocks = reduction->block > 0
                      ? cuts_of(reduction->begin, reduction->end, reduction->block)
                      : default_blocks(reduction->begin, reduction->end, reducer->value_size),
        .stride = stride_for(reducer->value_size) * (reduction->write ? 2 : 1),
        .value_size = reducer->value_size,
        .identity = reducer->identity,
        .fold = reducer->fold,
        .combine = reducer->combine,
        .caller = &this_thread,
        .write = reduction->write,
        .arg = reduction->arg,
        .result = reducer->value_size <= sizeof total ? total : reduction->result,
        .sched = sched,
        .max_participants = reduction->max_participants,
        .cost_key = reduction->cost_key,
    };
    size_t most = least(stripe.write ? cached_blocks(&stripe) : SIZE_MAX, stripe.blocks.count);

    CACHE_ALIGNED char stack[STACK_BYTES];
    size_t slots = sizeof stack / stripe.stride;
    struct scratch memory = {stack, NULL};
    if (slots < most)
        slots = scratch_grow(&memory, slots, least(most, most_slots(&stripe)), stripe.stride);
    if (slots == 0)
        return SKUA_NO_RESOURCES;
    stripe.slots = memory.bytes;
    stripe.span = least(slots, most);
    run_stripes(&stripe);
    if (stripe.result == total)
        value_copy(reduction->result, total, stripe.value_size);
    if (memory.block)
        free(memory.block);
    return SKUA_OK;
}
