/** @file skua/flag.h
 * A flag with which one task of a recursion tells the others to stop.
 */
#ifndef SKUA_FLAG_H
#define SKUA_FLAG_H

#include <skua/base.h>
#include <skua/port.h>

SKUA_BEGIN_

/**
 * A flag that is lowered when zeroed, and needs no other set-up and no clean-up.
 *
 * It is padded so that, wherever it lies, writes to its neighbours do not slow those who poll it.
 */
typedef struct skua_flag {
    unsigned char bytes_[128];
} skua_flag;

/* 64 bytes from each end, less one, so the flag covers all of its cache line. */
#define SKUA_FLAG_BYTE_(flag) (&(flag)->bytes_[sizeof(skua_flag) / 2])

/**
 * Raise @p flag. True for exactly one caller, the first, which may therefore write the answer of a
 * search with no lock.
 *
 * It is no stop request: nothing is skipped or woken, and skua_stop_requested() does not change.
 *
 * Threads: any, any number at once.
 * Ordering: none. Read the answer after the tasks have been synced.
 */
SKUA_API bool skua_flag_raise(skua_flag *flag);

/**
 * Whether @p flag has been raised. It costs one load, so the smallest task can ask.
 *
 * Threads: any, any number at once.
 * Ordering: none.
 */
SKUA_INLINE_ bool skua_flag_is_raised(const skua_flag *flag)
{
    /* relaxed: the flag publishes nothing. */
    return __atomic_load_n(SKUA_FLAG_BYTE_(flag), __ATOMIC_RELAXED);
}

SKUA_END_

#endif
