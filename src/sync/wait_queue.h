/* wait_queue.h: threads that wait, in order, for something that serves one at a time.
 *
 * Only the first in the queue is registered for the event, so an event wakes one thread however
 * many wait, and takes no lock. When the first leaves, it registers the next one in its place, and
 * wakes it only if there is something left for it.
 */
#pragma once

#include "sync/parking_lot.h"

#include <pthread.h>

/* On the stack of the thread that waits. */
struct waiter {
    struct waiter *ahead;
    struct waiter *behind;
    struct parker *parker; /* its latest, which may have gone to another thread since */
};

struct wait_queue {
    ATOMIC(uint64_t) parkers;
    ATOMIC(size_t) length; /* relaxed: a hint, for newcomers */
    pthread_mutex_t lock;  /* guards the rest, and the waiters */
    struct waiter *first;
    struct waiter *last;
};

void wait_queue_init(struct wait_queue *queue);
void wait_queue_destroy(struct wait_queue *queue);

void wait_queue_join(struct wait_queue *queue, struct waiter *waiter);

/* For a wait_check, which may try its luck only if this is true. */
bool wait_queue_is_first(struct wait_queue *queue, struct waiter *waiter, struct parker *parker);

/* True if another waiter has become the first. The caller must then look at what they wait for,
 * with seq_cst, and call wait_queue_notify() if that waiter might be served. */
bool wait_queue_leave(struct wait_queue *queue, struct waiter *waiter);

/* What has changed must have been stored with seq_cst. */
static inline void wait_queue_notify(struct wait_queue *queue)
{
    parkers_notify(&queue->parkers);
}

static inline size_t wait_queue_length(struct wait_queue *queue)
{
    return LOAD(queue->length, RELAXED);
}
