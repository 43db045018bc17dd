#include "os/thread_exit.h"

#include "os/backoff.h"
#include "os/process.h"
#include "os/rcu.h"
#include "os/thread_key.h"

/* Never called. Only ThreadSanitizer's runtime defines it. */
void sanitizer_mark(void) __asm__("__tsan_mutex_create") __attribute__((weak));

enum {
    JOINABLE,
    TO_BE_JOINED,
    DETACHED,
    ENDED
};

static void finish(void *arg);
static struct thread_key key = {.destructor = finish};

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
        if (thread_key_set(&key, exit))
            return;
    }
    if (own.defers_forks)
        process_allow_forks();
    if (own.is_detached)
        STORE(exit->state, ENDED, RELEASE); /* release: pairs with the waiter, as a join would */
}

void thread_exit_begin(struct thread_exit *exit)
{
    bool is_in_liburcu = rcu_is_registered();
    rcu_unmark_worker();
    if (!thread_key_set(&key, exit))
        return;
    own.defers_forks = is_in_liburcu;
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
