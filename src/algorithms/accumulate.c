#include "algorithms/accumulate.h"

#include "parallel/loop.h"

#include <string.h>

#define STACK_BYTES 8192

/* A slot is whole cache lines: a value, and then a byte that says whether that has been made. Only
 * its participant touches it while the loop runs. */
struct accumulators {
    CACHE_ALIGNED skua_reducer reducer;
    void *arg;
    void *total;
    char *slots;
    size_t stride;
    size_t first; /* the first participant that has a slot. If that is 1, the caller has `total` */
};

static char *slot_of(const struct accumulators *all, size_t participant)
{
    return all->slots + (participant - all->first) * all->stride;
}

static void *value_of(const struct accumulators *all, size_t participant)
{
    if (participant < all->first)
        return all->total;
    char *own = slot_of(all, participant);
    size_t size = all->reducer.value_size;
    if (own[size])
        return own;
    own[size] = true;
    return all->reducer.identity ? memcpy(own, all->reducer.identity, size) : memset(own, 0, size);
}

static int fold_piece(size_t begin, size_t end, size_t participant, void *arg)
{
    const struct accumulators *all = arg;
    all->reducer.fold(begin, end, value_of(all, participant), all->arg);
    return 0;
}

/* As in skua_for_with(), a cap above the width lets spare threads stand in. */
static size_t wanted_participants(struct sched *sched, const struct reduction *reduction)
{
    size_t cap = reduction->max_participants;
    size_t width = loop_participants(sched, cap);
    size_t most = sched && cap > width ? least(cap, loop_with_stand_ins(sched, width)) : width;
    return least(most, reduction->end - reduction->begin);
}

void accumulate_run(struct sched *sched, const struct reduction *reduction)
{
    if (reduction->begin >= reduction->end)
        return;
    size_t size = reduction->reducer->value_size;
    /* A small total may share a cache line with what the helpers read, and costs little to add. */
    struct accumulators all = {
        .reducer = *reduction->reducer,
        .arg = reduction->arg,
        .total = reduction->result,
        .stride = (size / CACHE_LINE + 1) * CACHE_LINE,
        .first = size > SKUA_SMALL_VALUE_BYTES,
    };
    CACHE_ALIGNED char stack[STACK_BYTES];
    size_t wanted = wanted_participants(sched, reduction) - all.first;
    struct scratch memory = {stack, NULL};
    size_t slots = scratch_grow(&memory, sizeof stack / all.stride, wanted, all.stride);
    all.slots = memory.bytes;

    size_t participants = all.first + slots;
    for (size_t i = all.first; i < participants; i++)
        slot_of(&all, i)[size] = false;
    struct loop_spec spec = {
        .begin = reduction->begin,
        .end = reduction->end,
        .body = fold_piece,
        .arg = &all,
        .user_arg = all.arg,
        .identity = (uintptr_t)all.reducer.fold,
        .options = {.grain = reduction->block, .max_participants = participants},
    };
    loop_run(sched, &spec);
    for (size_t i = all.first; i < participants; i++)
        if (slot_of(&all, i)[size])
            all.reducer.combine(all.total, slot_of(&all, i), all.arg);
    free(memory.block);
}
