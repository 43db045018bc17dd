/* critical.c: the critical construct, and atomic updates that the processor cannot do. */
#include "openmp/abi.h"
#include "openmp/own_lock.h"

static struct {
    CACHE_ALIGNED struct word_lock lock;
} unnamed;

EXPORTED void GOMP_critical_start(void)
{
    word_lock_acquire(&unnamed.lock);
}

EXPORTED void GOMP_critical_end(void)
{
    word_lock_release(&unnamed.lock);
}

/* The compiler gives each name a zeroed pointer, which has room for the lock itself. */
EXPORTED void GOMP_critical_name_start(struct word_lock *name)
{
    word_lock_acquire(name);
}

EXPORTED void GOMP_critical_name_end(struct word_lock *name)
{
    word_lock_release(name);
}

OWN_LOCK(atomic)
EXPORTED_ALIAS(GOMP_atomic_start, lock_atomic);
EXPORTED_ALIAS(GOMP_atomic_end, unlock_atomic);
