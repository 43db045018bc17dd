/* ring.h: a fixed array of cells that many threads fill and empty in order, lock-free.
 *
 * The cells arbitrate; `head` and `tail` are only hints of where to start looking. Ticket t
 * belongs to cell t mod size, whose state holds the rest of t and some flags.
 *
 * R1  Tickets are claimed in order and passed in order, each by one compare-and-swap on its cell.
 * R2  A consumer passes an unfinished ticket only to reach a finished one, or the end of a closed
 *     ring. Its producer then tries again, so a frozen producer hides no other item.
 * R3  A cell is BUSY for as long as a producer may write its item, even if the laps move on. A
 *     ticket that falls on such a cell is claimed and left unfinished.
 */
#ifndef SKUA_DEQUE_RING_H
#define SKUA_DEQUE_RING_H

#include "os/atomics.h"
#include "os/rcu.h"

typedef int (*job_fn)(void *);

struct item {
    job_fn fn;
    void *arg;
};

struct cell {
    ATOMIC(uint64_t) state;
    ATOMIC(job_fn) fn;
    ATOMIC(void *) arg;
};

/* When a cell was filled. Kept apart, so that rings that nobody times stay dense. */
struct stamp {
    ATOMIC(int64_t) time;
};

struct ring {
    uint64_t size;
    uint64_t serial; /* its position in a chain */
    ATOMIC(struct ring *) next;
    ATOMIC(struct stamp *) stamps; /* one for each cell, or NULL */
    struct retired retired;
    CACHE_ALIGNED ATOMIC(uint64_t) tail;
    CACHE_ALIGNED ATOMIC(uint64_t) head;
    CACHE_ALIGNED struct cell cells[];
};

/* Where an item was put. */
struct place {
    struct ring *ring;
    uint64_t serial;
    uint64_t ticket;
};

/* Where a consumer left off, and a glimpse of what it may take soon, good only for prefetching. */
struct bookmark {
    struct place place;
    struct item upcoming;
    bool looks_ahead; /* set by the consumer, if it wants the glimpse */
    int64_t stamp;    /* when the last item was pushed; 0 if its ring keeps no stamps */
    bool overtaken;   /* another consumer came between its last two takes */
};

enum ring_view {
    RING_READY, /* there is an item */
    RING_EMPTY,
    RING_ENDED /* closed, and no finished item is left */
};

/* A ring of `size` cells, a power of two, or NULL. `first_lap` is 0 except in tests of the wrap. */
struct ring *ring_create(uint64_t size, uint64_t first_lap);

/* Note the time of each push into an unused ring and its successors, as far as memory allows. */
void ring_keep_stamps(struct ring *ring);

/* False if the ring is full or closed. With `close`, a full ring is closed, for good. `place`, if
 * not NULL, is filled in before the item is published. That is a seq_cst operation, so the caller
 * may go on to look for sleepers. */
bool ring_push(struct ring *ring, struct item item, bool close, struct place *place);

/* An erased item comes out with no function. With `only_erased`, any other counts as the end.
 * A consumer that keeps a `bookmark` spares the shared hint most writes. */
enum ring_view ring_take(struct ring *ring, struct item *item, bool only_erased,
                         struct bookmark *bookmark);

/* False if the item has been taken or erased already. */
bool ring_erase(struct ring *ring, uint64_t ticket);

bool ring_erase_first(struct ring *ring, struct item item);

enum ring_view ring_peek(struct ring *ring);

#endif
