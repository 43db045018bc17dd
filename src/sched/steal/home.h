/* home.h: what a worker remembers from one loop to the next.
 *
 * A worker's home is the share whose index follows its number, so it gets the same part of a range
 * each time. If a loop has fewer homes than that, the worker may adopt one that nobody has come
 * for, and keeps it until somebody does. After a loop it watches that team's record, where the
 * owner's next loop is likely to appear, and starts on its home without a search. All this is
 * hints.
 */
#pragma once

#include "sched/teams/shares.h"

/* Ready when zeroed. */
struct home {
    uint32_t adopted; /* or 0 */

    /* The last loop that it took part in */
    const struct team *team; /* NULL if it does not watch that. Only compared */
    uint64_t word;
    uint32_t owner; /* its place in the table */
    uint32_t share;
    bool has_just_left;
    int64_t stolen_ns;   /* how long it was busy beyond its home */
    int64_t patience_ns; /* before it looks for other work */
};

/* The home of the worker with that number, or 0 if it has none in this loop. */
static inline uint32_t home_in(const struct home *home, size_t number, const struct shares *shares)
{
    if (number + 1 < shares_homes(shares))
        return (uint32_t)number + 1;
    return home->adopted < shares_homes(shares) ? home->adopted : 0;
}

static inline bool home_has_served(const struct home *home, const struct shares *shares)
{
    return home->team == shares->team && home->word == shares->word;
}

/* How long a thread that has finished its home leaves the others alone. In an even loop they are
 * about to finish, or their news is on its way up the tree, and what it stole would have to move to
 * its cache and back. */
static inline int64_t home_patience(const struct participation *own)
{
    int64_t levels = (65 - __builtin_clzll(shares_homes(&own->shares))) / 2;
    int64_t jitter = own->busy_ns / SHARE_JITTER;
    return levels * HOME_GRACE_NS + (jitter < HAND_OVER_NS ? jitter : HAND_OVER_NS);
}

/* After a participation. One that had much to steal last time does not wait. */
static inline void home_note_busy(struct home *home, const struct participation *own, bool is_home)
{
    if (is_home && home->stolen_ns < own->busy_ns / 4 + HAND_OVER_NS)
        home->patience_ns = home_patience(own);
    home->stolen_ns = is_home ? 0 : home->stolen_ns + own->busy_ns;
}
