/* process.h: what fork() means to Skua: telling a child from its parent, and keeping a fork away
 * from a lock that is not Skua's to repair. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* How many forks lie between the process that loaded Skua and this one. Written only in a new
 * child, while it has one thread. */
extern unsigned process_generation;

/* Whether one of those forks may have left other threads behind, and with them any lock held. */
bool process_has_lost_threads(void);

/* Make other threads' forks wait between these two calls. Either side may need a lock that the
 * program's own fork handlers hold, so each gives up on the other after 100 ms. */
void process_defer_forks(void);
void process_allow_forks(void);

/* For a constructor that installs a fork handler. It runs before those of a statically linked
 * program, so Skua is ready in a child by the time that the program's handlers run. */
#define BEFORE_THE_PROGRAM __attribute__((constructor(101)))

/* At file scope: call `handler` in each new child. */
#define IN_FORKED_CHILD(handler)                     \
    BEFORE_THE_PROGRAM static void watch_forks(void) \
    {                                                \
        pthread_atfork(NULL, NULL, handler);         \
    }
