/* injector.h: the jobs that wait for a worker, and the permits that they hold. */
#ifndef SKUA_SCHED_WORKERS_INJECTOR_H
#define SKUA_SCHED_WORKERS_INJECTOR_H

#include "inject/permits.h"
#include "inject/priorities.h"
#include "sched/thread_context.h"
#include "sync/wait_queue.h"

struct injector {
    struct permits permits;
    CACHE_ALIGNED struct priorities priorities;
    ATOMIC(bool) sealed; /* workers take nothing more. relaxed: a late take is a lost race */
    struct wait_queue producers; /* that wait for room */

    /* See throttle.h */
    CACHE_ALIGNED ATOMIC(bool) is_watched;
    ATOMIC(uint64_t) nappers;
    ATOMIC(size_t) sitting_out;
};

/* With `stamped`, a worker finds in its cursor when the job that it has taken was queued. */
bool injector_init(struct injector *injector, size_t capacity, bool stamped,
                   struct place *(*place_of)(struct item job));

void injector_close(struct injector *injector);

/* Waits for producers that have yet to return. */
void injector_destroy(struct injector *injector);

struct offer {
    enum permit_kind limit;
    skua_priority priority;
    struct place *place; /* as for queue_push() */
    size_t reserved;     /* permits that it must leave for others, under PERMIT_ANY */
};

/* Queue a job, and see that a worker comes for it: SKUA_OK, SKUA_FULL, SKUA_SHUTDOWN or
 * SKUA_NO_RESOURCES. Lock-free unless it must wake or start a worker. */
skua_status injector_offer(struct sched *sched, struct item job, const struct offer *offer);

/* Make the first waiting producer try again. What has changed must have been stored with seq_cst.
 */
void injector_wake_producers(struct injector *injector);

/* --- Workers --- */

bool injector_take(struct thread_context *worker, struct item *job);

/* Add a permit for the job that an idle worker will take, unless it has one out. */
void injector_add_idle_permit(struct thread_context *worker);

/* The same for one whose job is ending, unless the next is waiting. Whoever sees that end may
 * submit at once, and must find the worker free. */
void injector_add_idle_permit_early(struct thread_context *worker);

/* Take it back. False if a job has come in that needs it. */
bool injector_recall_idle_permit(struct thread_context *worker);

/* --- Errands, which take jobs out so that no worker runs them --- */

/* The oldest waiting job of `priority`. */
bool injector_evict(struct sched *sched, skua_priority priority, struct item *job);

/* Give back the permit of a job that the caller has claimed where it lies. False if somebody has
 * taken its entry out, and so will fail to claim it. */
bool injector_erase(struct sched *sched, skua_priority priority, const struct place *place);

/* Take out the job that queue_erase_first() finds, and claim it to be run if it is a record. */
bool injector_extract(struct sched *sched, skua_priority priority, struct item *job,
                      struct erase_cursor *cursor);

#endif
