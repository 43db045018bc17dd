/* age.h: the one rule for whether work is old enough to share.
 *
 * Work that ends sooner than a hand-over would is best left alone. So searchers leave new work
 * alone for a delay that its owner sets: none if such work has lasted the last time, and otherwise
 * about as long as a hand-over takes, which at most doubles the cost of the better choice.
 *
 * The first searcher to see the work starts the clock, so that the owner need not read it. relaxed
 * throughout: these are hints.
 */
#pragma once

#include "os/atomics.h"
#include "sync/tuning.h"

struct age {
    ATOMIC(int64_t) shared_from; /* a time; or until the work has been seen, minus the delay */
};

static inline void age_reset(struct age *age, int64_t delay_ns)
{
    STORE(age->shared_from, -delay_ns, RELAXED);
}

static inline bool age_allows_sharing(struct age *age, int64_t now)
{
    int64_t shared_from = LOAD(age->shared_from, RELAXED);
    if (shared_from >= 0)
        return now >= shared_from;
    CAS(age->shared_from, shared_from, (now & ~3) - shared_from, RELAXED);
    return false;
}
