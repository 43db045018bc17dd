/* idle.h: who is awake. wake.h decides from this whom to wake. It takes no lock.
 *
 * One word counts the workers that are awake, some of those that are searching, and those that are
 * asleep. Every access to it, and to the count of visitors, is seq_cst, and pairs with the
 * publication of work.
 *
 * A sleeper sets its bit in the roster and then counts itself. A waker takes one from that count
 * and then claims a bit, so there is always a bit for it to claim.
 */
#pragma once

#include "sched/workers/roster.h"

#define IDLE_AWAKE UINT64_C(1)
#define IDLE_SEARCHING (UINT64_C(1) << 18)
#define IDLE_ASLEEP (UINT64_C(1) << 36)
#define IDLE_BLOCKING (UINT64_C(1) << 54) /* a worker is due a stand-in (I6) */
#define IDLE_VISITED (UINT64_C(1) << 55)  /* only in what idle_word() returns */

/* Ready when zeroed. */
struct idle {
    CACHE_ALIGNED ATOMIC(uint64_t) word;
    ATOMIC(size_t) visitors;  /* that are running */
    ATOMIC(uint64_t) forking; /* active bits (I5) */
    ATOMIC(size_t) sleeping_waiters;
    struct roster roster;
};

static inline uint64_t idle_word(struct idle *idle)
{
    uint64_t word = LOAD(idle->word, SEQ_CST);
    return LOAD(idle->visitors, SEQ_CST) > 0 ? word | IDLE_VISITED : word;
}

static inline size_t idle_awake(uint64_t word)
{
    return (size_t)(word % IDLE_SEARCHING);
}

static inline size_t idle_searchers(uint64_t word)
{
    return (size_t)(word % IDLE_ASLEEP / IDLE_SEARCHING);
}

static inline size_t idle_sleepers(uint64_t word)
{
    return (size_t)(word % IDLE_BLOCKING / IDLE_ASLEEP);
}

/* Any number of visitors count as one. */
static inline size_t idle_running(uint64_t word)
{
    return idle_awake(word) + (word >= IDLE_VISITED);
}

/* Whether a worker is known to be searching or asleep. */
static inline bool idle_has_worker(uint64_t word)
{
    return word % IDLE_BLOCKING >= IDLE_SEARCHING;
}

/* The active bits of the victims that may have tasks (I5). */
static inline uint64_t idle_forking(struct idle *idle)
{
    return LOAD(idle->forking, SEQ_CST);
}

/* Raise a count. Whoever lowers one must look for work (wake.h). */
static inline void idle_add(struct idle *idle, uint64_t counts)
{
    FETCH_ADD(idle->word, counts, SEQ_CST);
}

/* Count a searcher as asleep. It must wait until it is `unparked`, and is then a searcher again. */
void idle_park(struct idle *idle, struct worker *worker);

/* Wake one of the sleepers that `word` counts, `preferred` if that is one, and count it as a
 * searcher. False if the word has changed. */
bool idle_unpark(struct idle *idle, uint64_t word, struct worker *preferred);

/* For a sleeper that will wait no longer. It is `unparked` on return. */
void idle_unpark_self(struct idle *idle, struct worker *worker);

/* Take back the counts of a worker that could not be started. */
void idle_uncount(struct idle *idle, uint64_t counts);

void idle_set_blocking(struct idle *idle, bool blocking);

/* Make the sleepers reconsider their deadlines, after a seq_cst store. Under the scheduler's lock.
 */
void idle_notify_sleepers(struct idle *idle);
