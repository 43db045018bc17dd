/* chunks.h: where a deque keeps its slots.
 *
 * A thief leaves its result in the slot that it stole, so a slot must not move before its sync.
 * Slots therefore live in chunks, and the circular array of Chase and Lev holds pointers to those.
 *
 * C1  A slot's `state` is its index and a phase. Whoever follows a stale pointer to a chunk that
 *     has been reused finds the wrong index, so chunks are reused without a grace period.
 * C2  A chunk is reused when all its slots are spent, wherever in the deque it lies. An index whose
 *     slot is missing counts as spent.
 * C3  Memory is freed only by way of chunks_shed(), after a grace period.
 * C4  A slot's annex belongs to whoever holds the slot, and is handed over as its payload is.
 *
 * Only the owner may call these, except where noted.
 */
#pragma once

#include "os/atomics.h"
#include "os/rcu.h"

#include <skua/port.h>
#include <string.h>

#ifndef CHUNK_SLOTS
#define CHUNK_SLOTS 256 /* 16 KiB. A power of two. */
#endif

typedef skua_slot_ slot;

enum slot_phase {
    SLOT_QUEUED, /* unclaimed, if its index is below the bottom; free otherwise */
    SLOT_STOLEN, /* a thief is running it */
    SLOT_DONE    /* its thief has finished, or its owner took it back */
};

#define TAG_BITS 2
#define TAG_MASK UINT64_C(3)

static inline uint64_t tagged(uint64_t index, unsigned tag)
{
    return index << TAG_BITS | tag;
}

/* The index in a tagged word, whose lost top bits are those of any index `nearby`. */
static inline uint64_t untagged(uint64_t word, uint64_t nearby)
{
    return nearby + (uint64_t)((int64_t)((word & ~TAG_MASK) - tagged(nearby, 0)) >> TAG_BITS);
}

static inline void slot_copy_task(slot *to, const slot *from)
{
    memcpy(to->payload, from->payload, sizeof to->payload);
    to->run = from->run;
}

/* From a free slot to the end of its chunk. relaxed: only the owner changes its index. */
static inline size_t slots_left_in_chunk(const slot *first)
{
    return CHUNK_SLOTS - (LOAD(first->state, RELAXED) >> TAG_BITS) % CHUNK_SLOTS;
}

struct chunk;
struct directory;

/* Empty when zeroed. */
struct chunks {
    ATOMIC(struct directory *) directory;
    ATOMIC(struct chunk *) unused; /* any thread pushes; the owner pops */
    size_t bytes;
    bool is_fixed;
};

/* The storage that holds a slot which has not been spent. */
struct chunks *chunks_of(slot *member);

/* SKUA_TASK_BYTES more for a slot that has not been spent (C4). A chunk gets the annexes of all its
 * slots when the first is wanted, and keeps them. NULL if it cannot. */
unsigned char *chunks_annex(slot *member);

/* The slot of `index` if it is in `phase`, or else NULL. Any thread, in a read section. */
slot *chunks_find(struct chunks *chunks, uint64_t index, enum slot_phase phase);

/* The free slot of `bottom`, growing if need be. NULL if it cannot. */
slot *chunks_provide(struct chunks *chunks, uint64_t top, uint64_t bottom);

/* Note that `count` slots from `first` on, all in one chunk, are no longer needed. Any thread. */
void chunks_spend(struct chunks *chunks, slot *first, unsigned count);

/* The same for one slot, more cheaply, if no other thread spends any in this storage. */
void chunks_spend_alone(struct chunks *chunks, slot *member);

/* Make the slot of `index`, which is SLOT_DONE or missing, free again. */
void chunks_revive(struct chunks *chunks, uint64_t index);

/* See deque_fix(). */
void chunks_fix(struct chunks *chunks, size_t count);

/* Give up all storage, if there is any. */
struct retired *chunks_shed(struct chunks *chunks);
