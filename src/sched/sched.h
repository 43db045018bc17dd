/* sched.h: the scheduler of one pool. Each part is described in its own header. */
#ifndef SKUA_SCHED_SCHED_H
#define SKUA_SCHED_SCHED_H

#include "sched/park.h"
#include "sched/steal/table.h"
#include "sched/visitors/guests.h"
#include "sched/visitors/visit.h"
#include "sched/workers/idle.h"
#include "sched/workers/injector.h"
#include "sched/workers/workers.h"
#include "sync/reaper.h"

#include <skua/pool.h>

/* How much of a job's record its worker is going to touch. */
#define CLAIMED_BYTES 48

struct observer;

/* How the scheduler calls up into the submit layer. Never under a lock. */
struct sched_client {
    /* A record counts only if claim() agrees, once it is out of the queue. */
    bool (*claim)(struct item job, bool to_run);
    struct place *(*place_of)(struct item job); /* see struct queue_client */
    void (*run_job)(struct thread_context *worker, struct item job);
    /* Either may be NULL. A start that fails has shut the pool down and ended the worker's first
     * job and every waiting one. */
    bool (*start_worker)(struct thread_context *worker);
    void (*stop_worker)(struct thread_context *worker);
    /* Once, when the pool is shut down and has neither a job nor a worker left. */
    void (*ended)(struct sched *sched);
};

struct sched {
    struct sched_client client;
    struct observer *observer; /* for the callbacks that it installs */
    int64_t spin_ns;
    unsigned process_generation;
    struct table table;
    struct visitors visitors;
    struct guests guests;
    struct workers workers;
    struct idle idle;
    struct injector injector;
    struct reaper reaper;

    /* For starting, parking, waking and retiring workers, and for changing the table. */
    CACHE_ALIGNED pthread_mutex_t lock;
};

/* Set up a zeroed scheduler from a resolved config. False if memory has run out. */
bool sched_init(struct sched *sched, const skua_config *config, unsigned cpus,
                const struct sched_client *client);

/* Refuse new jobs, and let the workers exit as they run out of work. */
void sched_shut_down(struct sched *sched);

/* Free everything, once the client has been told `ended` and guests_await() has returned. */
void sched_destroy(struct sched *sched);

#endif
