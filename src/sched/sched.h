/* sched.h: the scheduler of one pool. Each part is described in its own header. */
#pragma once

#include "inject/injector.h"
#include "os/process.h"
#include "sched/references.h"
#include "sched/steal/table.h"
#include "sched/visitors/visit.h"
#include "sched/workers/idle.h"
#include "sched/workers/workers.h"

/* All that the scheduler calls in the layers above. Never under a lock. */
struct sched_client {
    void (*run_job)(struct worker *worker, struct item job);
    /* May be NULL. A start that fails must shut the pool down, and end `first_job` if that has a
     * function, and every waiting one. */
    bool (*start_worker)(struct sched *sched, struct item first_job);
    void (*stop_worker)(struct sched *sched);
    /* The worker no longer counts, so sched_try_end() may now succeed. */
    void (*worker_has_left)(struct sched *sched);
    void *arg; /* for sched_client_arg() */
};

struct sched {
    struct sched_client client;
    struct injector *injector;
    int64_t spin_ns;
    bool stretches_spin; /* see spin_credit.h */
    unsigned process_generation;
    struct table table;
    struct visitors visitors;
    struct references references;
    struct workers workers;
    struct idle idle;
    CACHE_ALIGNED struct reaper reaper;

    /* For adding and retiring workers, and for changing the table. */
    CACHE_ALIGNED pthread_mutex_t lock;
};

/* Set up a zeroed scheduler, and the zeroed injector that feeds it, from a resolved config. False
 * if memory has run out. */
bool sched_init(struct sched *sched, const skua_config *config, unsigned cpus,
                const struct sched_client *client, struct injector *injector,
                struct record_type records);

/* Queue a job, and see that a worker comes for it: SKUA_OK, SKUA_FULL, SKUA_SHUTDOWN or
 * SKUA_NO_RESOURCES. If injector_gave_permit_back(), sched_try_end() must follow, unless the job is
 * outstanding (L2). Lock-free unless it must wake or start a worker. */
skua_status sched_offer(struct sched *sched, struct item job, const struct offer *offer);

/* The same for as many of `*count` jobs as there are permits for, under PERMIT_ANY. It sets
 * `*count` to how many it has queued, whatever the status. */
skua_status sched_offer_some(struct sched *sched, const struct item *jobs, size_t *count,
                             const struct offer *offer);

/* Refuse new jobs, and let the workers exit as they run out of work. The caller has a reference,
 * and sched_try_end() must follow. */
void sched_shut_down(struct sched *sched);

/* Before that, in a pool that is to be destroyed: keep the workers until the last job has ended. */
void sched_keep_workers(struct sched *sched);

/* True for one caller, once the pool has ended (L2). It starts no worker from then on. */
bool sched_try_end(struct sched *sched);

/* Once it has ended: wait for its references to go (L1). */
void sched_await_references(struct sched *sched);

/* After that: free it and its injector. */
void sched_destroy(struct sched *sched);

static inline void *sched_client_arg(const struct sched *sched)
{
    return sched->client.arg;
}

static inline int64_t sched_spin_ns(const struct sched *sched)
{
    return sched->spin_ns;
}

static inline size_t sched_stack_size(const struct sched *sched)
{
    return sched->workers.settings.stack_size;
}

static inline size_t sched_spare_cap(const struct sched *sched)
{
    return sched->workers.spares.cap;
}

/* Whether it came from the parent of this forked process. */
static inline bool sched_is_inherited(const struct sched *sched)
{
    return sched->process_generation != process_generation;
}

/* --- Its size. Those that name no partner are relaxed hints, to be checked under the lock. --- */

static inline size_t sched_threads(struct sched *sched)
{
    return LOAD(sched->workers.threads, RELAXED);
}

static inline size_t sched_cpus(struct sched *sched)
{
    return LOAD(sched->workers.cpus, RELAXED);
}

static inline int64_t sched_keep_alive_ns(struct sched *sched)
{
    return LOAD(sched->workers.keep_alive_ns, RELAXED);
}

/* How many running threads fork/join may use. */
static inline size_t sched_width(struct sched *sched)
{
    /* seq_cst: pairs with resize_pool(), which looks for work afterwards. */
    return LOAD(sched->workers.width, SEQ_CST);
}

/* Whether more than that are running. */
static inline bool sched_is_crowded(struct sched *sched)
{
    return idle_running(idle_word(&sched->idle)) > sched_width(sched);
}

static inline bool sched_can_grow(struct sched *sched)
{
    /* seq_cst: pairs with workers_release() and resize_pool(), which then look for work and for
     * waiting producers. */
    return LOAD(sched->workers.promised, SEQ_CST) < LOAD(sched->workers.max, SEQ_CST) &&
           !LOAD(sched->workers.ended, RELAXED);
}

static inline bool sched_is_below_core(struct sched *sched)
{
    return LOAD(sched->workers.promised, RELAXED) < LOAD(sched->workers.core, RELAXED);
}

static inline bool sched_is_above_max(struct sched *sched)
{
    return LOAD(sched->workers.promised, RELAXED) > LOAD(sched->workers.max, RELAXED);
}
