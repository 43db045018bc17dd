/* steal_backoff.h: a thief that leaves alone a computation too small to share.
 *
 * A steal holds its victim up for a few trips of a cache line. A thief whose steals have lately
 * been too short to pay for that takes from its last victim only tasks that have waited as long.
 * A backlog is shared as before, and a recursion that is over in a moment ends undisturbed.
 */
#pragma once

#include "deque/deque.h"

/* Joining a team or stealing a task, and reporting back, move a dozen cache lines between cores. */
#define HAND_OVER_NS 2500

/* A stolen task takes longer than it would have at home, as its data must follow it. */
#define PAYING_STEAL_NS (2 * HAND_OVER_NS)

/* The most that long steals can excuse short ones, such as those that end any recursion. */
#define MOST_CREDIT_NS (2 * PAYING_STEAL_NS)

/* Trusting when zeroed. */
struct steal_backoff {
    int64_t debt_ns;            /* by how much recent steals fell short of paying */
    const struct deque *victim; /* only compared */
    uint64_t seen_end;          /* its tasks below this index were on offer at `seen_at` */
    int64_t seen_at;
    bool has_seen; /* those two are of this victim */
};

static inline bool steal_backoff_allows(struct steal_backoff *steal_backoff,
                                        const struct deque *victim, const struct peek *oldest,
                                        int64_t now)
{
    if (steal_backoff->debt_ns <= MOST_CREDIT_NS || victim != steal_backoff->victim)
        return true;
    if (!steal_backoff->has_seen || !precedes(oldest->index, steal_backoff->seen_end)) {
        steal_backoff->has_seen = true;
        steal_backoff->seen_end = oldest->end;
        steal_backoff->seen_at = now;
    }
    return now - steal_backoff->seen_at >= HAND_OVER_NS;
}

static inline void steal_backoff_learn(struct steal_backoff *steal_backoff,
                                       const struct deque *victim, int64_t task_ns)
{
    int64_t debt = steal_backoff->debt_ns + PAYING_STEAL_NS - task_ns;
    steal_backoff->debt_ns = debt < 0 ? 0 : debt < 2 * MOST_CREDIT_NS ? debt : 2 * MOST_CREDIT_NS;
    steal_backoff->has_seen &= victim == steal_backoff->victim;
    steal_backoff->victim = victim;
}
