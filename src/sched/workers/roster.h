/* roster.h: a pool's workers by number, and which of them are asleep.
 *
 * A new worker takes the least number that is free, so thread names and the labels of metrics stay
 * below the pool's peak size. The least number also wakes first, so that surplus workers reach
 * their keep-alive. A worker is added and removed under the scheduler's lock. The rest takes no
 * lock, and needs a read section unless the caller holds it.
 */
#pragma once

#include "sched/workers/worker.h"

#define ROSTER_WORD_BITS 64
#ifndef ROSTER_BLOCK_SIZE
#define ROSTER_BLOCK_SIZE ROSTER_WORD_BITS
#endif

/* The first block of a list that only grows. Empty when zeroed. */
struct roster {
    CACHE_ALIGNED ATOMIC(uint64_t) asleep; /* a bit for each worker, as in the next */
    CACHE_ALIGNED ATOMIC(uint64_t) taken;
    ATOMIC(struct roster *) next;
    ATOMIC(struct worker *) workers[ROSTER_WORD_BITS];
};

/* Give it a number. False if memory has run out. */
bool roster_add(struct roster *roster, struct worker *worker);
void roster_remove(struct worker *worker);
void roster_destroy(struct roster *roster);

/* NULL if no worker has this number. */
struct worker *roster_at(struct roster *roster, size_t number);

/* One more than the greatest number. */
size_t roster_end(struct roster *roster);

/* One pass over the workers, or over those that are asleep. */
struct roster_scan {
    struct roster *block;
    bool only_asleep;
    unsigned next;
};

/* NULL at the end. */
struct worker *roster_next(struct roster_scan *scan);

void roster_set_asleep(struct worker *worker);
bool roster_is_asleep(const struct worker *worker);

/* Clear its bit. True for the one caller that finds it set. */
bool roster_claim(struct worker *worker);

/* The same for the sleeper with the least number, which it returns. NULL if it finds none. */
struct worker *roster_claim_first(struct roster *roster);

size_t roster_count_awake(struct roster *roster);

/* Go `steps` workers on from `worker`, and round, among those that are awake and whose number is
 * not `skipped`. It may be NULL, or wrong, while workers come and go. */
struct worker *roster_awake_after(struct roster *roster, const struct worker *worker, size_t steps,
                                  size_t skipped);
