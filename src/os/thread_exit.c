#include "os/thread_exit.h"

#include "os/backoff.h"
#include "os/process.h"
#include "os/rcu.h"

/* Never called. Only ThreadSanitizer's runtime defines it. */
void sanitizer_mark(void) __asm__("__tsan_mutex_create") __attribute__((weak));

enum {
    JOINABLE,
    TO_BE_JOINED,
    DETACHED,
    ENDED
};

static pthread_key_t key;
static bool has_key;

static THREAD_LOCAL struct {
    bool defers_forks;
    bool is_detached;
    bool has_let_others_go_first;
} own;

/* Destructors run in rounds, in no set order. By the second, the others have all had their turn. */
static void finish(void *arg)
{
    struct thread_exit *exit = arg;
    if (!own.has_let_others_go_first) {
        own.has_let_others_go_first = true;
        if (pthread_setspecific(key, exit) == 0)
            return;
    }
    if (own.defers_forks)
        process_allow_forks();
    if (own.is_detached)
        STORE(exit->state, ENDED, RELEASE); /* release: pairs with the waiter, as a join would */
}

static void create_key(void)
{
    has_key = pthread_key_create(&key, finish) == 0;
}

void thread_exit_begin(struct thread_exit *exit)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (!has_key || pthread_setspecific(key, exit) != 0)
        return;
    own.defers_forks = rcu_is_registered();
    if (own.defers_forks)
        process_defer_forks();
    unsigned state = JOINABLE;
    /* relaxed: it only decides between this thread and its waiter. */
    own.is_detached = sanitizer_mark && CAS(exit->state, state, DETACHED, RELAXED);
    if (own.is_detached)
        pthread_detach(pthread_self());
}

bool thread_exit_await_detached(struct thread_exit *exit)
{
    unsigned state = JOINABLE;
    if (CAS(exit->state, state, TO_BE_JOINED, RELAXED)) /* relaxed: as above */
        return false;
    struct backoff backoff = {0};
    while (LOAD(exit->state, ACQUIRE) != ENDED) /* acquire: pairs with finish() */
        backoff_wait(&backoff);
    return true;
}
