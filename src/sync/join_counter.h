/* join_counter.h: finding the last of several predecessors to finish.
 *
 * Ordered tasks, the nodes of a graph and futures that wait for others all count with this. Each
 * predecessor arrives once. How many there are may be told late, even after all have arrived.
 *
 * J1  Exactly one call completes a counter. Its caller sees what every other wrote before its own
 *     call, and is then alone with the counter. The others must not touch it again.
 * J2  Completing it starts it afresh, for as many predecessors.
 */
#pragma once

#include "os/atomics.h"

#define MOST_PREDECESSORS UINT32_MAX

/* When zeroed, it has yet to be told how many to expect. */
struct join_counter {
    ATOMIC(uint64_t) word; /* how many are expected, above how many have arrived */
};

struct arrival {
    uint32_t index; /* how many came before */
    bool is_last;
};

/* While nobody else has it. relaxed, here and in the next: whoever shares it publishes it. */
static inline void join_counter_init(struct join_counter *counter, uint32_t expected)
{
    STORE(counter->word, (uint64_t)expected << 32, RELAXED);
}

static inline uint32_t join_counter_expected(const struct join_counter *counter)
{
    return (uint32_t)(LOAD(counter->word, RELAXED) >> 32);
}

/* Tell a counter that began with 0. True if they have all arrived already. */
static inline bool join_counter_expect(struct join_counter *counter, uint32_t expected)
{
    /* acq_rel: pairs with join_counter_arrive() (J1). */
    if (expected > 0 && FETCH_ADD(counter->word, (uint64_t)expected << 32, ACQ_REL) != expected)
        return false;
    join_counter_init(counter, expected);
    return true;
}

/* For `count` predecessors at once. */
static inline struct arrival join_counter_arrive(struct join_counter *counter, uint32_t count)
{
    uint64_t word = FETCH_ADD(counter->word, count, ACQ_REL); /* acq_rel: pairs with itself (J1) */
    struct arrival arrival = {(uint32_t)word, (uint32_t)word + count == word >> 32};
    if (arrival.is_last)
        join_counter_init(counter, (uint32_t)(word >> 32));
    return arrival;
}
