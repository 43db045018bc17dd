/* worker.h: what a worker has beyond its thread context. */
#pragma once

#include "inject/injector.h"
#include "os/thread_exit.h"
#include "sched/thread_context.h"

struct worker {
    struct thread_context context;

    /* Its own, once it has been started */
    struct consumer consumer;
    struct item first_job;
    bool is_deputy;              /* see spares.h */
    size_t streak;               /* jobs since it was last idle */
    unsigned until_pause;        /* see throttle.h */
    struct team *outermost_team; /* which it helps with nothing else on its stack */
    size_t number;
    pthread_t thread;
    struct thread_exit exit;

    /* Written by whoever parks or unparks it, under the scheduler's lock */
    CACHE_ALIGNED ATOMIC(bool) unparked;
    ATOMIC(int) waker_cpu; /* of the other thread that unparked it, or -1 */
    struct worker *next_sleeper;
    struct worker *previous_sleeper;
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
