/* visit.h: threads from outside that work in a pool. */
#pragma once

#include "sched/thread_context.h"

/* This many visitors at once reuse their contexts. Each further one makes and retires its own. */
#define RESIDENT_CONTEXTS 64

/* A context that visitors use one after another, or that one of them has made for itself. */
struct visitor {
    struct thread_context context;
    ATOMIC(bool) taken;
    bool resident; /* kept for the next visit */
};

/* Ready when zeroed. */
struct visitors {
    ATOMIC(struct visitor *) residents[RESIDENT_CONTEXTS];
    bool are_timed;           /* constant. Reading the clock twice would slow a short loop */
    struct counters departed; /* what those that have left had counted. Under the lock */
};

/* This thread's context in `sched`, which it enters if it is not inside yet. It is not made
 * current. NULL if memory has run out. Holds nest, and need not be dropped in order. */
struct thread_context *visit_hold(struct sched *sched);

/* The last drop leaves the pool. The context must not be current by then. */
void visit_drop(struct thread_context *context);

/* Call fn(arg) with its spawns going to `sched`, or where they went before if that is NULL or
 * memory has run out. */
void visit_run(struct sched *sched, void (*fn)(void *), void *arg);

/* The same for work that should be over before any other thread could react. The caller counts as
 * running only from when it shares something, so as to leave the line of idle.h alone. */
void visit_run_briefly(struct sched *sched, void (*fn)(void *), void *arg);

void visitors_destroy(struct visitors *visitors);
