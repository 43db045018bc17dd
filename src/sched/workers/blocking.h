/* blocking.h: a thread that is about to block makes way for another.
 *
 * It stops counting as running in each pool that it is inside. A worker also gains the right to a
 * stand-in (spares.h), so that waiting tasks and jobs can start a thread (I3, I6). Afterwards the
 * pool may be above its maximum, and sheds the next worker to finish a job.
 */
#pragma once

#include "sched/workers/worker.h"

/* Return fn(arg), in a blocking region. Regions nest, and any Skua call may be made inside one. */
int blocking_run(int (*fn)(void *), void *arg);

/* event_count_wait(), with this thread counted out of every pool that it is running in. If it
 * waits for tasks, `joined` is their pool, and otherwise NULL. */
bool blocking_sleep(struct event_count *event_count, uint32_t epoch, int64_t deadline,
                    const struct sched *joined);

/* A region for a worker that is about to sleep until jobs have run, if its pool has spares for
 * that. Only if the first is true, the second must follow. */
bool blocking_call_stand_in(void);
void blocking_dismiss_stand_in(void);

/* Whether this thread is a worker of an elastic pool. Only then may it call the second, in pairs:
 * its stand-in need not be one of the usual spares meanwhile. */
bool blocking_may_be_overdue(void);
void blocking_count_overdue(bool begins);

/* Keep one of a stated number of spares from everyone else, until its deputy has been started or is
 * not wanted after all. Only if the first is true, the second must follow. */
bool blocking_reserve_deputy(struct sched *sched);
void blocking_unreserve_deputy(struct sched *sched);

/* Start a deputy for a claimed job, whatever the limits. False if no thread can be had. */
bool blocking_start_deputy(struct sched *sched, struct item job);

/* Its job is over. */
void blocking_end_deputy(struct worker *worker);
