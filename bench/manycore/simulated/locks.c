/* locks.c: mutexes, condition variables and pthread_once(), on the simulated futex.
 *
 * Each keeps its state in the first word of the C library's object, which starts as zero.
 */
#include "coherence.h"
#include "cores.h"
#include "kernel.h"
#include "libc.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>

enum {
    UNLOCKED,
    LOCKED_ALONE,
    LOCKED_WITH_SLEEPERS
};

static uint32_t exchange(uint32_t *word, uint32_t value, const void *site)
{
    access_atomic(word, LOCKED, site);
    uint32_t old = *word;
    *word = value;
    return old;
}

static bool try_lock(uint32_t *word, const void *site)
{
    access_atomic(word, LOCKED, site);
    if (*word != UNLOCKED)
        return false;
    *word = LOCKED_ALONE;
    return true;
}

static bool spin_for_lock(uint32_t *word, const void *site)
{
    for (int spin = 0; spin < ADAPTIVE_SPINS; spin++) {
        this_core->now += PAUSE_NS;
        access_atomic(word, READ, site);
        if (*word == UNLOCKED && try_lock(word, site))
            return true;
    }
    return false;
}

static void lock(pthread_mutex_t *mutex, const void *site)
{
    uint32_t *word = (uint32_t *)mutex;
    bool is_adaptive = mutex->__data.__kind == PTHREAD_MUTEX_ADAPTIVE_NP;
    if (try_lock(word, site) || (is_adaptive && spin_for_lock(word, site)))
        return;
    while (exchange(word, LOCKED_WITH_SLEEPERS, site) != UNLOCKED)
        futex_wait(word, LOCKED_WITH_SLEEPERS, FOR_EVER);
}

static void unlock(pthread_mutex_t *mutex, const void *site)
{
    if (exchange((uint32_t *)mutex, UNLOCKED, site) == LOCKED_WITH_SLEEPERS)
        futex_wake((uint32_t *)mutex, 1);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    lock(mutex, CALLER);
    return 0;
}

int pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    return try_lock((uint32_t *)mutex, CALLER) ? 0 : EBUSY;
}

int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    unlock(mutex, CALLER);
    return 0;
}

/* As in glibc, a signal makes no system call once every waiter has had one. */
struct condition {
    uint32_t signals;
    uint32_t unsignalled_waiters;
};

int pthread_cond_wait(pthread_cond_t *variable, pthread_mutex_t *mutex)
{
    struct condition *condition = (struct condition *)variable;
    access_atomic(condition, LOCKED, CALLER);
    condition->unsignalled_waiters++;
    uint32_t signals = condition->signals;
    unlock(mutex, CALLER);
    futex_wait(&condition->signals, signals, FOR_EVER);
    lock(mutex, CALLER);
    return 0;
}

static int signal_some(pthread_cond_t *variable, uint32_t most, const void *site)
{
    struct condition *condition = (struct condition *)variable;
    access_atomic(condition, LOCKED, site);
    uint32_t count = condition->unsignalled_waiters < most ? condition->unsignalled_waiters : most;
    if (count > 0) {
        condition->unsignalled_waiters -= count;
        condition->signals++;
        futex_wake(&condition->signals, (int)count);
    }
    return 0;
}

int pthread_cond_signal(pthread_cond_t *variable)
{
    return signal_some(variable, 1, CALLER);
}

int pthread_cond_broadcast(pthread_cond_t *variable)
{
    return signal_some(variable, INT_MAX, CALLER);
}

int pthread_once(pthread_once_t *once, void (*initialize)(void))
{
    enum {
        NOT_BEGUN,
        RUNNING,
        DONE
    };
    uint32_t *word = (uint32_t *)once;
    access_atomic(word, READ, CALLER);
    if (*word == NOT_BEGUN) {
        *word = RUNNING;
        initialize();
        *word = DONE;
        futex_wake(word, INT_MAX);
    }
    while (*word == RUNNING)
        futex_wait(word, RUNNING, FOR_EVER);
    return 0;
}
