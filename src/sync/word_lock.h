/* word_lock.h: a lock in four bytes, which is free when zeroed. It spins, and then sleeps (P7).
 *
 * The word says only whether it is held. Sleepers are listed in a process-wide table, by a hash of
 * its address. So letting go is a plain store and a look at that table, and the lock may be freed
 * as soon as it has been let go. It is not fair: a thread that is woken competes with newcomers.
 *
 * WL1  A releaser writes the word and then reads the bucket's flag. A sleeper sees to it that the
 *      flag is set, and then reads the word. Whoever sets the flag fences for both sides, so one
 *      sees the other. Where the kernel will not do that, sleepers wake now and then to look.
 * WL2  A release wakes one sleeper. That thread either takes the lock, or finds it held and sleeps
 *      again. Either way another release is to come.
 *
 * As with a mutex, a lock that another thread holds at a fork stays held in the child.
 */
#pragma once

#include "os/atomics.h"
#include "os/memory.h"

#include <skua/port.h>

#ifndef LOCK_BUCKET_BITS
#define LOCK_BUCKET_BITS 8
#endif

struct word_lock {
    ATOMIC(uint32_t) is_held;
};

/* Apart from the lists, so that releasers find them in their caches. */
extern ATOMIC(bool) word_lock_flags[1 << LOCK_BUCKET_BITS] PRIVATE_DATA(word_lock_flags);

void word_lock_wait(struct word_lock *lock) PRIVATE_API(word_lock_wait);
void word_lock_wake(const struct word_lock *lock) PRIVATE_API(word_lock_wake);

static inline size_t word_lock_bucket(const struct word_lock *lock)
{
    return hash_address((uintptr_t)lock) >> (64 - LOCK_BUCKET_BITS);
}

static inline bool word_lock_try(struct word_lock *lock)
{
    return !EXCHANGE(lock->is_held, 1, ACQUIRE); /* acquire: pairs with word_lock_release() */
}

static inline void word_lock_acquire(struct word_lock *lock)
{
    if (__builtin_expect(!word_lock_try(lock), 0))
        word_lock_wait(lock);
}

static inline void word_lock_release(struct word_lock *lock)
{
    SKUA_PUBLISH_(lock->is_held, 0); /* release: pairs with word_lock_try() */
    SKUA_IN_ORDER_();
    if (__builtin_expect(SKUA_LOAD_(word_lock_flags[word_lock_bucket(lock)]), 0)) /* WL1 */
        word_lock_wake(lock);
}
