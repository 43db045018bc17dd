/* worker.h: what a worker has beyond its thread context. */
#pragma once

#include "inject/injector.h"
#include "os/thread_exit.h"
#include "sched/steal/home.h"
#include "sched/thread_context.h"
#include "sched/workers/recruit.h"

struct worker {
    struct thread_context context;

    /* Its own, once it has been started */
    struct consumer consumer;
    struct item first_job;
    bool is_deputy;              /* see spares.h */
    bool is_counted;             /* as a searcher: see wake.h */
    size_t streak;               /* jobs since it was last idle */
    unsigned until_pause;        /* see throttle.h */
    unsigned long_sleeps;        /* in a row. See throttle.h */
    struct team *outermost_team; /* which it helps with nothing else on its stack */
    struct item next_job;        /* for which it is leaving that team, if it has a function */
    struct home home;
    size_t number; /* constant, as is the next */
    struct roster *roster_block;
    pthread_t thread;
    struct thread_exit exit;

    /* Written by other threads */
    CACHE_ALIGNED ATOMIC(uint64_t) invitation; /* see invite.h */
    ATOMIC(bool) unparked;
    ATOMIC(int) waker_cpu;          /* of the thread that woke it, or -1 */
    struct worker *next_on_standby; /* under the scheduler's lock */

    /* Apart, as it writes this whenever it finds work, and others write the line above then. */
    CACHE_ALIGNED struct recruitment recruitment;
};

/* NULL if it is a visitor's. */
static inline struct worker *worker_of(struct thread_context *context)
{
    return context->is_worker ? CONTAINER_OF(context, struct worker, context) : NULL;
}

static inline struct sched *worker_sched(const struct worker *worker)
{
    return worker->context.sched;
}

static inline struct counters *worker_counters(struct worker *worker)
{
    return &worker->context.counters;
}

static inline struct consumer *worker_consumer(struct worker *worker)
{
    return &worker->consumer;
}

/* Make a parked worker look at `unparked` and at its deadline again. */
static inline void worker_notify(struct worker *worker)
{
    event_count_notify(&worker->context.victim.event_count);
}
