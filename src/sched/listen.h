/* listen.h: waiting for any number of things at once, with nothing to allocate or unregister.
 *
 * Each thread has one of a few process-wide bells. It sets that bell's bit in a word of each thing
 * that it waits for, and whoever changes the thing rings the bells whose bits it finds. The bells
 * are static, so the thing may be freed as soon as it has changed. Threads that share a bell wake
 * each other needlessly, which takes more than LISTENER_BELLS of them.
 *
 * Setting the bit and changing the thing are both seq_cst, so one side sees the other.
 */
#ifndef SKUA_SCHED_LISTEN_H
#define SKUA_SCHED_LISTEN_H

#include "os/atomics.h"

#include <skua/base.h>

#define LISTENER_BELLS 48
/* The bits below these are the word's owner's. */
#define LISTENERS (~UINT64_C(0) << (64 - LISTENER_BELLS))

struct patience {
    int64_t deadline;
    int64_t spin_ns;
    bool stoppable; /* by the caller's own stop request */
};

/* Wait until check() is true: SKUA_OK, SKUA_TIMEOUT or SKUA_STOPPED. It must pass `bit`, which is 0
 * while spinning, to listeners_join() before it looks. */
skua_status listen_until(bool (*check)(void *arg, uint64_t bit), void *arg,
                         struct patience patience);

/* When a time-out that begins now ends. */
int64_t deadline_after(int64_t timeout_ns);

/* Returns the word. */
static inline uint64_t listeners_join(ATOMIC(uint64_t) *word, uint64_t bit)
{
    return bit ? FETCH_OR(*word, bit, SEQ_CST) : LOAD(*word, SEQ_CST);
}

/* Ring the bells in a word that the caller has just changed. */
void listeners_ring(uint64_t word);

/* Ring and forget the listeners of something that has changed beside the word. */
static inline void listeners_notify(ATOMIC(uint64_t) *word)
{
    if (LOAD(*word, SEQ_CST) & LISTENERS)
        listeners_ring(FETCH_AND(*word, ~LISTENERS, SEQ_CST));
}

#endif
