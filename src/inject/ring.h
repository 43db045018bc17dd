/* ring.h: a fixed array of cells that many threads fill and empty in order, lock-free.
 *
 * Ticket t belongs to cell t mod size, whose state holds the rest of t and some flags. The cells
 * arbitrate; `head` and `tail` are only hints of where to start looking. A thread on its own goes
 * for the first ticket that it finds there. In a crowd, all but one would lose, so each draws a
 * ticket to try, by fetch-and-add.
 *
 * R1  A ticket is claimed at most once and passed once, each by a compare-and-swap on its cell.
 * R2  A consumer passes an unfinished ticket only to reach a finished one, or the end of a closed
 *     ring. Its producer then tries again, so a frozen producer hides no other item.
 * R3  A cell is BUSY for as long as a producer may write its item, even if the laps move on. A
 *     ticket that falls on such a cell is left unfinished.
 * R4  A producer draws from `pushes`, or claims the first free ticket at or beyond it. So tickets
 *     are given out in order, and one below `pushes` is unfinished even if it is not claimed.
 * R5  A consumer passes the oldest ticket, or one that it has drawn from `takes`. If it cannot pass
 *     that, it ends the drawing and goes for the oldest. So an item is overtaken only while a
 *     consumer is on its way to it, by less than a lap, and by less than MOST_OVERTAKES.
 * R6  A ring is closed by a flag in `pushes`. A producer sees that flag in its draw, or looks after
 *     its claim; a consumer that has seen it looks at the cell again.
 */
#pragma once

#include "inject/crowd.h"
#include "os/atomics.h"
#include "os/rcu.h"

typedef int (*job_fn)(void *);

struct item {
    job_fn fn;
    void *arg;
};

/* An item is a plain job, or stands for a record. Then `arg` is the record, and `fn` is the job's
 * function with its bits inverted, which makes it no address in a process. So a search can tell
 * what a queued record would run, without touching memory that its consumer may free. */
static inline job_fn invert_fn(job_fn fn)
{
    return (job_fn) ~(uintptr_t)fn; /* NOLINT(performance-no-int-to-ptr): it is only compared */
}

static inline bool item_is_record(struct item item)
{
    return (intptr_t)item.fn < 0;
}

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
    ATOMIC(bool) is_crowded;       /* producers should draw. It may be wrong either way */
    struct retired retired;
    CACHE_ALIGNED ATOMIC(uint64_t) tail;
    struct turns turns; /* of producers */
    CACHE_ALIGNED ATOMIC(uint64_t) head;
    CACHE_ALIGNED ATOMIC(uint64_t) pushes;   /* R4 */
    CACHE_ALIGNED ATOMIC(uint64_t) takes;    /* R5 */
    CACHE_ALIGNED ATOMIC(uint64_t) drawings; /* counts their ends */
    CACHE_ALIGNED struct cell cells[];
};

/* Where an item was put. */
struct place {
    struct ring *ring;
    uint64_t serial;
    uint64_t ticket;
};

/* Of two places in one queue. An item that has been moved counts as older than all others. */
static inline bool place_precedes(const struct place *a, const struct place *b)
{
    return a->serial == b->serial ? precedes(a->ticket, b->ticket) : precedes(a->serial, b->serial);
}

/* Where a consumer left off, and a prefetch hint of what it may take soon. */
struct take_cursor {
    struct place place;
    struct item upcoming;
    int64_t stamp; /* when the last item was pushed; 0 if its ring keeps no stamps */
    uint64_t last_drawn;
    bool is_drawing; /* its last take was of a ticket that it drew */
    bool has_rivals; /* another consumer came between its last two takes */

    /* Set by the consumer */
    bool looks_ahead; /* it wants the prefetch hint */
    bool is_in_crowd; /* it may draw (R5) */
};

enum ring_view {
    RING_READY, /* there is an item */
    RING_EMPTY,
    RING_ENDED,     /* closed, and no finished item is left */
    RING_BARRED,    /* see struct take */
    RING_UNFINISHED /* see ring_read() */
};

/* How to take an item. */
struct take {
    struct take_cursor *take_cursor; /* if not NULL, spares the shared hint most writes */
    ATOMIC(struct ring *) *bars;     /* if not NULL, nothing is taken while it names another ring */
    bool only_erased;                /* any other item counts as the end */
};

/* A ring of `size` cells, a power of two, or NULL. `first_lap` is 0 except in tests of the wrap. */
struct ring *ring_create(uint64_t size, uint64_t first_lap);

/* Note the time of each push into an unused ring and its successors, as far as memory allows. */
void ring_keep_stamps(struct ring *ring);
bool ring_has_stamps(struct ring *ring);

/* Before the ring is shared. */
void ring_set_stamp(struct ring *ring, uint64_t ticket, int64_t time);

/* False if the ring is full or closed. With `close`, a full ring is closed, for good. `place`, if
 * not NULL, is filled in before the item is published. That is a seq_cst operation, so the caller
 * may go on to look for sleepers. */
bool ring_push(struct ring *ring, struct item item, bool close, struct place *place);

/* An erased item comes out with no function. */
enum ring_view ring_take(struct ring *ring, struct item *item, struct take take);

/* False if the item has been taken or erased already. */
bool ring_erase(struct ring *ring, uint64_t ticket);

/* Where a walk through the ring begins. */
struct place ring_start(struct ring *ring);

/* Copy the item at `*place`, first moving that past the tickets that consumers have passed. One
 * that is erased or unfinished has no function. The copy is right if the ring still holds it. */
enum ring_view ring_read(struct place *place, struct item *item);

/* Whether the item has been neither taken nor erased. */
bool ring_holds(struct ring *ring, uint64_t ticket);

/* Of a ring that gets no more pushes. */
uint64_t ring_most_items(struct ring *ring);

enum ring_view ring_peek(struct ring *ring);
