/* listen.h: waiting for any number of things at once, with nothing to unregister.
 *
 * A thread that is about to sleep takes a listener, which belongs to one of a few process-wide
 * channels. For each thing that it waits for, it sets its channel's bit in a word of that thing,
 * and adds the word's address to its Bloom filter. Whoever changes the thing looks through the
 * channels whose bits it finds, and wakes the listeners whose filters match.
 *
 * Listeners are never freed, and the address is only hashed, so the thing may be freed as soon as
 * it has changed. Setting the bit and changing the thing are both seq_cst, so one side sees the
 * other. Waking takes no lock.
 */
#ifndef SKUA_SCHED_LISTEN_H
#define SKUA_SCHED_LISTEN_H

#include "os/atomics.h"

#include <skua/base.h>

#define LISTENER_CHANNELS 48
/* The bits below these are the word's owner's. */
#define LISTENERS (~UINT64_C(0) << (64 - LISTENER_CHANNELS))

struct listener;

/* Whether a wait is over. It must pass `listener`, which is NULL unless the thread is about to
 * sleep, to listeners_join() before it looks. */
typedef bool (*wait_check)(void *arg, struct listener *listener);

struct patience {
    int64_t deadline;
    int64_t spin_ns;
    bool stoppable; /* by the caller's own stop request */
};

/* Wait until check() is true: SKUA_OK, SKUA_TIMEOUT or SKUA_STOPPED. */
skua_status listen_until(wait_check check, void *arg, struct patience patience);

/* When a time-out that begins now ends. */
int64_t deadline_after(int64_t timeout_ns);

uint64_t listeners_add(ATOMIC(uint64_t) *word, struct listener *listener);

/* Have `listener`, unless it is NULL, woken when the word is next rung. Returns the word. */
static inline uint64_t listeners_join(ATOMIC(uint64_t) *word, struct listener *listener)
{
    return listener ? listeners_add(word, listener) : LOAD(*word, SEQ_CST);
}

void listeners_wake(const void *address, uint64_t bits);

/* Wake the listeners of the word at `address`, in which the caller's change has found `word`. */
static inline void listeners_ring(const void *address, uint64_t word)
{
    if (word & LISTENERS)
        listeners_wake(address, word & LISTENERS);
}

/* Ring and forget the listeners of something that has changed beside the word. */
static inline void listeners_notify(ATOMIC(uint64_t) *word)
{
    if (LOAD(*word, SEQ_CST) & LISTENERS)
        listeners_ring(word, FETCH_AND(*word, ~LISTENERS, SEQ_CST));
}

#endif
