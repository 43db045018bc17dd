/* parking_lot.h: waiting for any number of things at once, with nothing to unregister.
 *
 * A thread that is about to sleep takes a parker, which belongs to one of a few process-wide
 * channels. For each thing that it waits for, it sets its channel's bit in a word of that thing,
 * and adds the word's address to its Bloom filter. Whoever changes the thing looks through the
 * channels whose bits it finds, and wakes the parkers whose filters match.
 *
 * Parkers are never freed, and the address is only hashed, so the thing may be freed as soon as
 * it has changed. Setting the bit and changing the thing are both seq_cst, so one side sees the
 * other. Waking takes no lock.
 */
#pragma once

#include "os/atomics.h"

#include <skua/base.h>

#define PARKER_CHANNELS 48
/* The bits below these are the word's owner's. */
#define PARKERS (~UINT64_C(0) << (64 - PARKER_CHANNELS))

struct parker;

/* One sleep of one thread. */
struct parking {
    struct parker *parker;
    struct event_count *event_count; /* on which it is woken */
    struct parker_row *row;
};

struct parking parking_begin(void);
void parking_end(struct parking parking);

uint64_t parkers_add(ATOMIC(uint64_t) *word, struct parker *parker);

/* Have `parker`, unless it is NULL, woken when the word is next notified. Returns the word. */
static inline uint64_t parkers_register(ATOMIC(uint64_t) *word, struct parker *parker)
{
    return parker ? parkers_add(word, parker) : LOAD(*word, SEQ_CST);
}

void parkers_wake(const void *address, uint64_t bits);

/* Wake the parkers of the word at `address`, in which the caller's change has found `word`. */
static inline void parkers_unpark(const void *address, uint64_t word)
{
    if (word & PARKERS)
        parkers_wake(address, word & PARKERS);
}

/* Wake and forget the parkers of something that has changed beside the word. */
static inline void parkers_notify(ATOMIC(uint64_t) *word)
{
    if (LOAD(*word, SEQ_CST) & PARKERS)
        parkers_unpark(word, FETCH_AND(*word, ~PARKERS, SEQ_CST));
}
