#include "shims.h"

#include "support/check.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <skua.h>
#include <stdarg.h>
#include <sys/syscall.h>

struct supply memory_supply = {.limit = SIZE_MAX};
struct supply thread_supply = {.limit = SIZE_MAX};
struct supply membarrier_supply = {.limit = SIZE_MAX};

atomic_size_t locks_taken;
atomic_size_t system_calls;
atomic_size_t slow_paths;
atomic_size_t sleeps_begun;
atomic_size_t sound_sleepers;
_Thread_local void (*after_waking)(void);
_Thread_local void (*after_starting)(void);

void supply_limit(struct supply *supply, size_t count)
{
    supply->limit = supply->requests + count;
}

void supply_restore(struct supply *supply)
{
    supply->limit = SIZE_MAX;
}

static bool grants(struct supply *supply)
{
    if (supply->requests++ < supply->limit)
        return true;
    supply->refusals++;
    return false;
}

void *__real_aligned_alloc(size_t alignment, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*entry)(void *), void *arg);
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
long __real_syscall(long number, ...);
skua_slot_ *__real_skua_finish_spawn_(skua_slot_ *after);
const void *__real_skua_finish_sync_(skua_slot_ *after);

__typeof__(__real_aligned_alloc) __wrap_aligned_alloc;
__typeof__(__real_pthread_create) __wrap_pthread_create;
__typeof__(__real_pthread_mutex_lock) __wrap_pthread_mutex_lock;
__typeof__(__real_syscall) __wrap_syscall;
__typeof__(__real_skua_finish_spawn_) __wrap_skua_finish_spawn_;
__typeof__(__real_skua_finish_sync_) __wrap_skua_finish_sync_;

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return grants(&memory_supply) ? __real_aligned_alloc(alignment, size) : NULL;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*entry)(void *), void *arg)
{
    int error =
        grants(&thread_supply) ? __real_pthread_create(thread, attributes, entry, arg) : EAGAIN;
    if (after_starting)
        after_starting();
    return error;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    locks_taken++;
    return __real_pthread_mutex_lock(mutex);
}

static long membarrier(va_list list)
{
    if (grants(&membarrier_supply))
        return __real_syscall(SYS_membarrier, va_arg(list, int), 0, 0);
    errno = EPERM;
    return -1;
}

static long futex(va_list list)
{
    void *word = va_arg(list, void *);
    int operation = va_arg(list, int);
    unsigned value = va_arg(list, unsigned);
    void *timeout = va_arg(list, void *);
    void *second_word = va_arg(list, void *);
    unsigned mask = va_arg(list, unsigned);

    int command = operation & FUTEX_CMD_MASK;
    bool sleeps = command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    sleeps_begun += sleeps;
    sound_sleepers += sleeps && !timeout;
    long result = __real_syscall(SYS_futex, word, operation, value, timeout, second_word, mask);
    sound_sleepers -= sleeps && !timeout;
    if (command == FUTEX_WAKE && after_waking)
        after_waking();
    return result;
}

long __wrap_syscall(long number, ...)
{
    if (number != SYS_futex && number != SYS_membarrier)
        FAIL("system call %ld has no shim", number);
    system_calls++;
    va_list list;
    va_start(list, number);
    long result = number == SYS_futex ? futex(list) : membarrier(list);
    va_end(list);
    return result;
}

skua_slot_ *__wrap_skua_finish_spawn_(skua_slot_ *after)
{
    slow_paths++;
    return __real_skua_finish_spawn_(after);
}

const void *__wrap_skua_finish_sync_(skua_slot_ *after)
{
    slow_paths++;
    return __real_skua_finish_sync_(after);
}
