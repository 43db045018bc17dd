/* executor.h: the submit layer of one pool, on top of its scheduler. */
#pragma once

#include "executor/blocked.h"
#include "executor/failures.h"
#include "executor/timers.h"
#include "sched/park.h"
#include "sched/sched.h"
#include "sched/this_thread.h"

#include <skua/lifecycle.h>
#include <skua/stats.h>

/* What workers do not count in their own contexts. relaxed throughout: they order nothing. */
struct outcomes {
    CACHE_ALIGNED struct counters counters;
    ATOMIC(uint64_t) cancelled;
    ATOMIC(uint64_t) dropped;
    ATOMIC(uint64_t) handed_back;
    ATOMIC(uint64_t) refused;
    ATOMIC(uint64_t) caller_ran;
};

struct executor {
    struct sched sched;
    struct injector injector;

    skua_pool *pool; /* only to pass to the rejection handler */
    skua_hooks hooks;
    struct failures *failures;
    int64_t block_timeout_ns;
    int64_t spin_ns;
    uint16_t spin_us; /* for its futures: rounded up, and for ever at the most that fits */
    bool grow_first;
    bool hands_off;
    ATOMIC(skua_policy) policy;

    struct stop stop; /* around every job's own */
    ATOMIC(int) start_failure;
    ATOMIC(uint64_t) termination; /* whether it has come, and its parkers */

    /* Each caller of skua_await_idle() draws a number. The pool has been idle since the calls of
     * those below `idle_served` began. */
    ATOMIC(uint64_t) idle_numbers;
    ATOMIC(uint64_t) idle_served;

    struct outcomes outcomes;
    CACHE_ALIGNED struct timers timers;
    CACHE_ALIGNED struct blocked_waits blocked;
};

static inline struct executor *executor_of(struct sched *sched)
{
    return CONTAINER_OF(sched, struct executor, sched);
}

static inline struct sched *executor_sched(struct executor *executor)
{
    return &executor->sched;
}

static inline struct failures *executor_failures(struct executor *executor)
{
    return executor->failures;
}

/* Unless the job is waiting or the caller's to end, the pool may be gone. */
static inline struct executor *future_executor(const skua_future *future)
{
    return CONTAINER_OF(future->stop.outer, struct executor, stop);
}

/* How a scheduler calls its executor. A copy may have others in the place of these, which call
 * them. */
extern const struct sched_client executor_client;

/* Set up a zeroed executor from a resolved config. False if memory has run out. */
bool executor_init(struct executor *executor, skua_pool *pool, const skua_config *config,
                   unsigned cpus, struct sched_client client);

/* In a forked child: repeat what the program had changed in an inherited pool. */
void executor_change_like(struct executor *executor, struct executor *inherited);

/* For a pool that the program does not know by its own name. */
void executor_drop_terminated_hook(struct executor *executor);

void executor_set_policy(struct executor *executor, skua_policy policy);

/* Fill in all but the times. Returns the size that self-sizing has chosen, or 0. */
size_t executor_read_stats(struct executor *executor, skua_stats *stats);

/* How many submitters wait for the queue to take their jobs. */
size_t executor_count_blocked(struct executor *executor);

/* Shut down, and wait for the accepted jobs and every thread. The caller is outside the pool. */
void executor_end(struct executor *executor);

/* After that: free it. */
void executor_destroy(struct executor *executor);

skua_pool_state executor_state(struct executor *executor);

void executor_shut_down(struct executor *executor);

size_t executor_drain(struct executor *executor, void (*receive)(const skua_job *, void *),
                      void *arg);

size_t executor_shut_down_now(struct executor *executor);

skua_status executor_await_termination(struct executor *executor, int64_t timeout_ns);

skua_status executor_await_idle(struct executor *executor, int64_t timeout_ns);
