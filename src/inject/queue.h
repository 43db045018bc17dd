/* queue.h: the injection queue. A chain of rings, for any number of producers and consumers.
 *
 * It keeps order, and never refuses for lack of space: struct permits decides what may enter. The
 * first ring of a bounded queue has space for all that they admit, so that nothing is ever
 * allocated, unless the capacity is above QUEUE_PREALLOCATED. Such a queue grows by rings of twice
 * the size, and keeps them. An unbounded one grows by equal rings, and retires them through RCU.
 *
 * An erased item keeps its cell until a consumer passes it. Behind a live item and busy consumers
 * that could be for ever, so once most cells are such, an eraser compacts the queue: it moves the
 * live items, in order, to a ring of their own at the front.
 *
 * Q1  Every item in `front` is older than every item in the chain.
 * Q2  A consumer looks at `front` between reading a cell and taking it. So if an older item has
 *     been moved from ahead of that cell, it sees the compaction or its ring, and starts again.
 *
 * Push and take are lock-free, but for growth, and for a take that meets a compaction.
 */
#pragma once

#include "inject/index.h"
#include "inject/ring.h"

#include <pthread.h>

#define QUEUE_PREALLOCATED 65536

/* A queue is compacted when it has this many more erased items than live ones. */
#ifndef QUEUE_SPARE_ERASED
#define QUEUE_SPARE_ERASED 64
#endif

/* How a queue calls its user. */
struct queue_client {
    /* For a ring or an index that is out of use, and that others may still be reading. */
    void (*retire)(void *arg, struct retired *ring, size_t bytes);
    void *arg;
    /* Where the place of an item is kept, so that it can follow a move; or NULL. */
    struct place *(*place_of)(struct item item);
};

struct queue {
    ATOMIC(struct ring *) oldest;
    ATOMIC(struct ring *) newest;
    ATOMIC(struct ring *) front; /* NULL, QUEUE_COMPACTING, or a ring that is freed through RCU */
    struct ring *first;          /* of a bounded queue; NULL for an unbounded one */
    struct queue_client client;

    CACHE_ALIGNED pthread_mutex_t erase_lock; /* guards the places of queued items, and the next */
    uint64_t compactions;
    unsigned long_searches;            /* since the last index was made */
    size_t longest_search;             /* among those, in cells */
    ATOMIC(struct item_index *) index; /* or NULL. A consumer may retire it without the lock */
    ATOMIC(int64_t) erased; /* cells that hold such an item. relaxed: it only times compactions */
};

/* False if memory has run out. */
bool queue_init(struct queue *queue, size_t capacity, struct queue_client client);

void queue_destroy(struct queue *queue);

/* False if the queue had to grow and could not. See ring_push() for `place` and the ordering. */
bool queue_push(struct queue *queue, struct item item, struct place *place);

/* The oldest item that is not erased. See ring_take() for `take_cursor`. */
bool queue_take(struct queue *queue, struct item *item, struct take_cursor *take_cursor);

/* May be wrongly true, never wrongly false. */
bool queue_has_items(struct queue *queue);

/* --- Erasing, in erase.c --- */

/* False if the item has been taken. */
bool queue_erase(struct queue *queue, const struct place *place);

/* Where a series of searches for the same thing has got to. Ready when zeroed. */
struct erase_cursor {
    struct place last;
    uint64_t compactions;
    /* If not NULL, the place of an item that matches. Nothing is found once that has gone. */
    const struct place *limit;
};

/* Erase the oldest item that equals `*item`, or if that is a record, the oldest record that has its
 * function, and store it there. Only a search for records heeds the cursor. Repeated searches for
 * other items share an index, and take constant time on average. */
bool queue_erase_first(struct queue *queue, struct item *item, struct erase_cursor *cursor);

/* After erasing: pass the erased items at the head, and compact the queue if it is due and memory
 * allows. `live` is an estimate of the other items. */
void queue_tidy(struct queue *queue, uint64_t live);

/* --- Between queue.c and erase.c --- */

#define QUEUE_COMPACTING(queue) ((struct ring *)(void *)(queue)) /* never followed */

/* ring_take() on the chain alone. It never gives RING_ENDED. */
enum ring_view queue_take_from_chain(struct queue *queue, struct item *item, struct take take);

/* Take out the erased items at the head. They would look like work to a worker whose job is ending,
 * and keep it from adding its idle permit. */
void queue_pass_erased(struct queue *queue);

void queue_retire(struct queue *queue, struct ring *ring);

void queue_drop_index(struct queue *queue);
