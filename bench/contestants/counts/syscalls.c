#include "contestants/counts/syscalls.h"

#include "harness/support.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_ARGUMENTS = 6
};

/* ISO C has no cast from what dlsym() returns to a function. */
union function {
    void *address;
    long (*syscall)(long number, ...);
    int (*lock)(pthread_mutex_t *mutex);
};

static _Atomic uint64_t made[CALL_KINDS];

static void count(enum syscall_kind kind, unsigned calls)
{
    /* relaxed: a count publishes nothing. */
    atomic_fetch_add_explicit(&made[kind], calls, memory_order_relaxed);
}

uint64_t syscalls_made(enum syscall_kind kind)
{
    return atomic_load(&made[kind]);
}

/* Looked up on first use, because the constructors of libraries run before ours. */
static union function original(_Atomic(void *) *cache, const char *name)
{
    if (!atomic_load(cache))
        atomic_store(cache, dlsym(RTLD_NEXT, name));
    return (union function){atomic_load(cache)};
}

static enum syscall_kind kind_of(long number)
{
    switch (number) {
    case SYS_membarrier:
        return CALL_MEMBARRIER;
    case SYS_futex:
        return CALL_FUTEX;
    case SYS_sched_yield:
        return CALL_YIELD;
    default:
        return CALL_OTHER;
    }
}

/* Like the original, it passes on six arguments however many there are. */
long syscall(long sysno, ...)
{
    static _Atomic(void *) cache;
    long args[MOST_ARGUMENTS];
    va_list list;
    va_start(list, sysno);
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        args[i] = va_arg(list, long);
    va_end(list);
    count(kind_of(sysno), 1);
    return original(&cache, "syscall")
        .syscall(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
}

int sched_yield(void)
{
    return (int)syscall(SYS_sched_yield);
}

int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    static _Atomic(void *) cache;
    if (pthread_mutex_trylock(mutex) == 0)
        return 0;
    count(CALL_FOR_MUTEX, 2);
    return original(&cache, "pthread_mutex_lock").lock(mutex);
}

void syscalls_check_counting(void)
{
    union function seen_by_libraries = {dlsym(RTLD_DEFAULT, "syscall")};
    uint64_t before = syscalls_made(CALL_OTHER);
    if (seen_by_libraries.syscall(SYS_getpid) != getpid() || syscalls_made(CALL_OTHER) == before)
        fail("libraries bypass this program's syscall(), so their calls cannot be counted");
}
