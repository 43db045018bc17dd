/* census.h: what a pool's workers are doing, and what they have counted. */
#pragma once

#include "sched/sched.h"

#include <skua/stats.h>

/* Those that wait for the pool to be idle. */
static inline struct wait_queue *census_idle_waiters(struct sched *sched)
{
    return &sched->workers.idle_waiters;
}

/* Whether no job is waiting or running. If not, `parker` or the first of the idle waiters is woken
 * when it may be so. */
bool census_is_idle(struct sched *sched, struct parker *parker);

/* Fill in what the scheduler knows, and add its threads' counts to `counters`. Returns the size
 * that self-sizing has chosen, or 0. */
size_t census_take(struct sched *sched, skua_stats *stats, struct counters *counters);

/* As skua_pool_workers_sized(). */
size_t census_list_workers(struct sched *sched, void *workers, size_t capacity, size_t size);
