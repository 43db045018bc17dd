/* idle.h: who is awake. wake.h decides from this whom to wake.
 *
 * One word counts the workers that are awake, those of them that are searching, and the visitors
 * that are running. Every access to it is seq_cst, and pairs with the publication of work.
 */
#pragma once

#include "sched/workers/worker.h"

#define IDLE_AWAKE UINT64_C(1)
#define IDLE_SEARCHING (UINT64_C(1) << 18)
#define IDLE_SLEEPERS (UINT64_C(1) << 36) /* the list is not empty */
#define IDLE_BLOCKING (UINT64_C(1) << 37) /* a worker is due a stand-in (I6) */
#define IDLE_VISITOR (UINT64_C(1) << 38)

/* Ready when zeroed. */
struct idle {
    CACHE_ALIGNED ATOMIC(uint64_t) word;
    ATOMIC(uint64_t) forking; /* active bits (I5) */
    ATOMIC(size_t) sleeping_waiters;
    /* Under the lock. Newest first, so that surplus workers sink and reach their keep-alive. */
    struct worker *sleepers;
};

static inline uint64_t idle_word(struct idle *idle)
{
    return LOAD(idle->word, SEQ_CST);
}

static inline size_t idle_awake(uint64_t word)
{
    return (size_t)(word % IDLE_SEARCHING);
}

static inline size_t idle_searchers(uint64_t word)
{
    return (size_t)(word % IDLE_SLEEPERS / IDLE_SEARCHING);
}

/* Any number of visitors count as one. */
static inline size_t idle_running(uint64_t word)
{
    return idle_awake(word) + (word >= IDLE_VISITOR);
}

/* Whether a worker is searching or asleep. */
static inline bool idle_has_worker(uint64_t word)
{
    return idle_searchers(word) > 0 || (word & IDLE_SLEEPERS);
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

/* --- Under the scheduler's lock --- */

/* Put a searcher on the list of sleepers, and return the new word. */
uint64_t idle_park(struct idle *idle, struct worker *worker);

/* Take it off again, and count it as a searcher. worker_notify() must follow, unless it is us. */
void idle_unpark(struct idle *idle, struct worker *worker);

/* Take back the counts of a worker that could not be started. */
void idle_uncount(struct idle *idle, uint64_t counts);

void idle_set_blocking(struct idle *idle, bool blocking);

/* Make the sleepers reconsider their deadlines. */
void idle_notify_sleepers(struct idle *idle);
