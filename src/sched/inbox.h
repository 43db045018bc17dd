/* inbox.h: the jobs that wait for a worker, and the producers that wait for room. */
#ifndef SKUA_SCHED_INBOX_H
#define SKUA_SCHED_INBOX_H

#include "deque/queue.h"
#include "deque/room.h"
#include "sched/lane.h"

struct inbox {
    struct room room;
    CACHE_ALIGNED struct queue queue;
    ATOMIC(bool) room_wanted; /* a producer sleeps; may be wrongly true */
    struct doorbell room_bell;
};

bool inbox_init(struct inbox *inbox, size_t capacity);

void inbox_close(struct inbox *inbox);

/* Waits for producers that have yet to return. */
void inbox_destroy(struct inbox *inbox);

/* Queue a job and see that a worker comes for it: SKUA_OK, SKUA_FULL, SKUA_SHUTDOWN or
 * SKUA_NO_RESOURCES. Lock-free unless it must wake or start a worker. */
skua_status inbox_offer(struct sched *sched, struct item job);

/* Call attempt(arg) until it returns something other than SKUA_FULL, waiting for room in between.
 * SKUA_TIMEOUT if the clock reaches `deadline` first. */
skua_status inbox_retry(struct sched *sched, skua_status (*attempt)(void *), void *arg,
                        int64_t deadline);

/* Make sleeping producers try again. What has changed must have been stored with seq_cst. */
void inbox_wake_producers(struct inbox *inbox);

bool inbox_take(struct lane *worker, struct item *job);

/* Count an idle worker as room for one more job, if it is not counted yet. */
void inbox_lend(struct lane *worker);

/* Stop counting it. False if a job has come in that needs it. */
bool inbox_recall(struct lane *worker);

#endif
