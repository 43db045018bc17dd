/* crowd.h: what producers do when they get in each other's way.
 *
 * Two do best to take turns, so that each has the cache lines for a run of jobs. More would spend
 * their time losing races, and so they draw numbers by fetch-and-add. Either way is correct for any
 * number of producers, and they may mix the two. So every access here is relaxed.
 */
#pragma once

#include "os/atomics.h"
#include "os/cache.h"
#include "sync/tuning.h"

struct turns {
    CACHE_ALIGNED ATOMIC(bool) has_loser; /* on a line that the winner does not use */
};

/* After the caller's `losses`-th lost race for one job. False, at once, if it should draw instead:
 * a third thread is waiting already, or the caller has waited enough. */
static inline bool crowd_wait_a_turn(struct turns *turns, unsigned losses)
{
    if (losses > MOST_TURNS_WAITED || EXCHANGE(turns->has_loser, true, RELAXED))
        return false;
    cache_back_off();
    STORE(turns->has_loser, false, RELAXED);
    return true;
}

/* What one thread has seen of the numbers that it drew from a counter. Ready when zeroed. */
struct draws {
    uint64_t last;
    unsigned uncrowded; /* in a row */
};

/* Whether so few others have been drawing that all should stop. */
static inline bool crowd_has_gone(struct draws *own, uint64_t drawn)
{
    own->uncrowded = drawn - own->last < CROWD_OF_THREADS ? own->uncrowded + 1 : 0;
    own->last = drawn;
    return own->uncrowded >= UNCROWDED_DRAWS;
}
