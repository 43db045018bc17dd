/* inbox.h: the jobs that wait for a worker, and the room that they take. */
#ifndef SKUA_SCHED_INBOX_H
#define SKUA_SCHED_INBOX_H

#include "deque/room.h"
#include "sched/lane.h"
#include "sched/levels.h"
#include "sched/wait_queue.h"

struct inbox {
    struct room room;
    CACHE_ALIGNED struct levels levels;
    ATOMIC(bool) sealed; /* workers take nothing more. relaxed: a late take is a lost race */
    struct wait_queue producers; /* that wait for room */

    /* See throttle.h */
    CACHE_ALIGNED ATOMIC(bool) is_watched;
    ATOMIC(uint64_t) nappers;
    ATOMIC(size_t) sitting_out;
};

/* With `stamped`, a worker finds in its bookmark when the job that it has taken was queued. */
bool inbox_init(struct inbox *inbox, size_t capacity, bool stamped,
                struct place *(*place_of)(struct item job));

void inbox_close(struct inbox *inbox);

/* Waits for producers that have yet to return. */
void inbox_destroy(struct inbox *inbox);

struct offer {
    enum room_limit limit;
    skua_priority priority;
    struct place *place; /* as for queue_push() */
    size_t reserved;     /* room that it must leave for others, under ROOM_ANY */
};

/* Queue a job, and see that a worker comes for it: SKUA_OK, SKUA_FULL, SKUA_SHUTDOWN or
 * SKUA_NO_RESOURCES. Lock-free unless it must wake or start a worker. */
skua_status inbox_offer(struct sched *sched, struct item job, const struct offer *offer);

/* Make the first waiting producer try again. What has changed must have been stored with seq_cst.
 */
void inbox_wake_producers(struct inbox *inbox);

/* --- Workers --- */

bool inbox_take(struct lane *worker, struct item *job);

/* Count a worker as room for one more job, if it is not counted yet. */
void inbox_lend(struct lane *worker);

/* The same for one whose job is ending, unless the next is waiting. Whoever sees that end may
 * submit at once, and must find the worker free. */
void inbox_lend_early(struct lane *worker);

/* Stop counting it. False if a job has come in that needs it. */
bool inbox_recall(struct lane *worker);

/* --- Errands, which take jobs out so that no worker runs them --- */

/* The oldest waiting job of `priority`. */
bool inbox_evict(struct sched *sched, skua_priority priority, struct item *job);

/* Give back the room of a job that the caller has claimed where it lies. False if somebody has
 * taken its entry out, and so will fail to claim it. */
bool inbox_erase(struct sched *sched, skua_priority priority, const struct place *place);

/* Take out the job that queue_erase_first() finds, and claim it to be run if it is a record. */
bool inbox_extract(struct sched *sched, skua_priority priority, struct item *job,
                   struct erase_cursor *cursor);

#endif
