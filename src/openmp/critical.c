/* critical.c: the critical construct, and atomic updates that the processor cannot do. */
#include "openmp/abi.h"
#include "os/process.h"
#include "sync/word_lock.h"

static struct {
    CACHE_ALIGNED struct word_lock unnamed;
    CACHE_ALIGNED struct word_lock atomic;
} locks;

EXPORTED void GOMP_critical_start(void)
{
    word_lock_acquire(&locks.unnamed);
}

EXPORTED void GOMP_critical_end(void)
{
    word_lock_release(&locks.unnamed);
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

EXPORTED void GOMP_atomic_start(void)
{
    word_lock_acquire(&locks.atomic);
}

EXPORTED void GOMP_atomic_end(void)
{
    word_lock_release(&locks.atomic);
}

/* The program cannot know of this lock, so a fork must not come in the middle of an update. */
BEFORE_THE_PROGRAM static void watch_forks(void)
{
    pthread_atfork(GOMP_atomic_start, GOMP_atomic_end, GOMP_atomic_end);
}
