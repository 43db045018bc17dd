/* threads.c: the start and the end of a simulated thread. */
#include "cores.h"
#include "libc.h"
#include "profile.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>

/* By the number of its core, which is free again once the thread has ended and nobody can join it.
 * The first thread never ends. */
static struct thread {
    pthread_t id;
    void *(*entry)(void *);
    void *value; /* the argument, and later the result */
    bool is_running;
    bool is_joinable;
} threads[MAX_CORES] = {{.is_running = true}};

static void (*destructors[PTHREAD_KEYS_MAX])(void *);

/* The C library keeps the values. But it would run the destructors on a real thread. */
int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    int error = FROM_LIBC(pthread_key_create)(key, NULL);
    if (!error)
        destructors[*key] = destructor;
    return error;
}

static void run_destructors(void)
{
    for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
            void *value = destructors[key] ? pthread_getspecific(key) : NULL;
            if (value) {
                pthread_setspecific(key, NULL);
                destructors[key](value);
            }
        }
    }
}

static void run_thread(void)
{
    struct thread *thread = &threads[this_core->number];
    thread->value = thread->entry(thread->value);
    run_destructors();
    core_spend(SYSCALL_NS);
    thread->is_running = false;
    core_wake(thread);
    core_halt();
}

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*entry)(void *),
                   void *arg)
{
    (void)attributes;
    core_await_turn();
    for (unsigned number = 0; number < MAX_CORES; number++) {
        if (threads[number].is_running || threads[number].is_joinable)
            continue;
        *id = core_start(number, THREAD_START_NS, run_thread);
        threads[number] = (struct thread){*id, entry, arg, .is_running = true, .is_joinable = true};
        counts.thread_starts++;
        core_spend(THREAD_CREATE_NS);
        return 0;
    }
    return EAGAIN;
}

static struct thread *find_joinable(pthread_t id)
{
    for (struct thread *thread = threads; thread < threads + MAX_CORES; thread++)
        if (thread->is_joinable && thread->id == id)
            return thread;
    return NULL;
}

int pthread_join(pthread_t id, void **result)
{
    struct thread *thread = find_joinable(id);
    if (!thread)
        return ESRCH;
    core_spend(SYSCALL_NS);
    if (thread->is_running)
        core_sleep(thread, FOR_EVER);
    if (result)
        *result = thread->value;
    thread->is_joinable = false;
    return 0;
}

int pthread_detach(pthread_t id)
{
    struct thread *thread = find_joinable(id);
    if (!thread)
        return ESRCH;
    thread->is_joinable = false;
    return 0;
}

int pthread_setname_np(pthread_t id, const char *name)
{
    (void)id, (void)name;
    core_spend(SYSCALL_NS);
    return 0;
}
