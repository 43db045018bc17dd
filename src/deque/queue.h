/* queue.h: the injection queue. A chain of rings, for any number of producers and consumers.
 *
 * It keeps order, and never refuses for lack of space: struct room decides what may enter. The
 * first ring of a bounded queue has space for all that its room admits, so that nothing is ever
 * allocated, unless the capacity is above QUEUE_PREALLOCATED. Such a queue grows by rings of twice
 * the size, and keeps them. An unbounded one grows by equal rings, and retires them through RCU.
 *
 * Push and take are lock-free, but for growth.
 */
#ifndef SKUA_DEQUE_QUEUE_H
#define SKUA_DEQUE_QUEUE_H

#include "deque/ring.h"

#define QUEUE_PREALLOCATED 65536

struct queue {
    ATOMIC(struct ring *) oldest;
    ATOMIC(struct ring *) newest;
    struct ring *first; /* of a bounded queue; NULL for an unbounded one */
    void (*retire)(void *arg, struct retired *ring, size_t bytes);
    void *retire_arg;
};

/* False if memory has run out. `retire` is given the rings that an unbounded queue has drained. */
bool queue_init(struct queue *queue, size_t capacity,
                void (*retire)(void *, struct retired *, size_t), void *retire_arg);

void queue_destroy(struct queue *queue);

/* False if the queue had to grow and could not. See ring_push() for `place` and the ordering. */
bool queue_push(struct queue *queue, struct item item, struct place *place);

/* An erased item comes out with no function. See ring_take() for `bookmark`. */
bool queue_take(struct queue *queue, struct item *item, struct bookmark *bookmark);

/* Take the oldest item only if it is erased. */
bool queue_drop_erased(struct queue *queue);

/* False if the item has been taken. */
bool queue_erase(struct queue *queue, const struct place *place);

/* Erase the oldest item that equals `item`, if there is one. */
bool queue_erase_first(struct queue *queue, struct item item);

/* May be wrongly true, never wrongly false. */
bool queue_has_items(struct queue *queue);

#endif
