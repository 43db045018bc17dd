/* tally.h: what a worker counts, on its own cache lines. relaxed throughout: it orders nothing. */
#ifndef SKUA_SCHED_TALLY_H
#define SKUA_SCHED_TALLY_H

#include "os/atomics.h"

struct tally {
    ATOMIC(uint64_t) completed;
    ATOMIC(uint64_t) done;
    ATOMIC(uint64_t) failed;
};

/* For a count that only the caller writes. */
static inline void count_up(ATOMIC(uint64_t) *count, uint64_t amount)
{
    STORE(*count, LOAD(*count, RELAXED) + amount, RELAXED);
}

static inline void tally_add(struct tally *sum, struct tally *part)
{
    count_up(&sum->completed, LOAD(part->completed, RELAXED));
    count_up(&sum->done, LOAD(part->done, RELAXED));
    count_up(&sum->failed, LOAD(part->failed, RELAXED));
}

#endif
