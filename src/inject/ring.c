#include "inject/ring.h"

#include "os/cache.h"
#include "os/clock.h"
#include "os/memory.h"

enum {
    CLAIMED = 1, /* the cell's ticket has been given out */
    BUSY = 2,    /* R3 */
    READY = 4,   /* the item is whole */
    CLOSED = 8,  /* the cell's next unclaimed ticket will never be given out */
    ERASED = 16, /* a READY item is no longer wanted */
    LAP_SHIFT = 5
};

#define LAP (UINT64_C(1) << LAP_SHIFT)

/* Consumers with a cursor move the shared hint only this often. */
#define HEAD_STRIDE 8

/* The other side has the cells ahead in its cache. This far on, they arrive in time. */
#define LOOKAHEAD 32
#define PREFETCH_DISTANCE 7

static struct cell *cell_of(struct ring *ring, uint64_t ticket)
{
    return &ring->cells[ticket & (ring->size - 1)];
}

/* A cell's state holds its ticket, shifted. Tickets are compared in that form, modulo 2^59. */
static int64_t lead(uint64_t state, uint64_t ticket)
{
    return (int64_t)((state & ~(LAP - 1)) - (ticket << LAP_SHIFT)) >> LAP_SHIFT;
}

/* The state in which a consumer leaves a cell. */
static uint64_t passed(const struct ring *ring, uint64_t state)
{
    return (state & ~(uint64_t)(CLAIMED | READY | ERASED)) + ring->size * LAP;
}

static void dispose(struct retired *retired)
{
    struct ring *ring = CONTAINER_OF(retired, struct ring, retired);
    free(LOAD(ring->stamps, RELAXED)); /* relaxed: no other thread is left */
    free(ring);
}

static struct stamp *stamps_of(struct ring *ring)
{
    return LOAD(ring->stamps, ACQUIRE); /* acquire: pairs with ring_keep_stamps() */
}

void ring_keep_stamps(struct ring *ring)
{
    if (stamps_of(ring))
        return;
    struct stamp *none = NULL;
    struct stamp *made = (struct stamp *)memory_lines(ring->size * sizeof *made);
    /* release: pairs with stamps_of(). */
    if (made && !CAS(ring->stamps, none, made, RELEASE))
        free(made);
}

bool ring_has_stamps(struct ring *ring)
{
    return stamps_of(ring) != NULL;
}

/* relaxed, here and below: a stamp is published and protected like its cell's item. */
void ring_set_stamp(struct ring *ring, uint64_t ticket, int64_t time)
{
    struct stamp *stamps = stamps_of(ring);
    if (stamps)
        STORE(stamps[ticket & (ring->size - 1)].time, time, RELAXED);
}

static int64_t read_stamp(struct ring *ring, uint64_t ticket)
{
    struct stamp *stamps = stamps_of(ring);
    return stamps ? LOAD(stamps[ticket & (ring->size - 1)].time, RELAXED) : 0;
}

struct ring *ring_create(uint64_t size, uint64_t first_lap)
{
    struct ring *ring = (struct ring *)memory_lines(sizeof *ring + size * sizeof(struct cell));
    if (!ring)
        return NULL;
    ring->size = size;
    ring->retired.dispose = dispose;
    /* relaxed: whoever shares the ring publishes it. */
    uint64_t first = first_lap * size;
    STORE(ring->head, first, RELAXED);
    STORE(ring->tail, first, RELAXED);
    for (uint64_t i = 0; i < size; i++)
        STORE(ring->cells[i].state, (first + i) << LAP_SHIFT, RELAXED);
    return ring;
}

/* Read the cell of `*ticket`, first moving the ticket past those that consumers have passed. */
static uint64_t catch_up(struct ring *ring, uint64_t *ticket)
{
    for (;;) {
        /* seq_cst: pairs with fill(), for the item and so that a worker about to sleep sees it;
         * and with the consumers' exchanges, which free the cell for writing. */
        uint64_t state = LOAD(cell_of(ring, *ticket)->state, SEQ_CST);
        int64_t ahead = lead(state, *ticket);
        if (ahead <= 0)
            return state;
        *ticket += (uint64_t)ahead - ring->size + 1;
    }
}

/* Write the item into a cell that we have claimed. False if a consumer has passed it (R2). */
static bool fill(struct ring *ring, uint64_t state, uint64_t ticket, struct item item)
{
    struct cell *cell = cell_of(ring, ticket);
    if (ring_has_stamps(ring))
        ring_set_stamp(ring, ticket, clock_now());
    /* relaxed: the exchanges below publish these, or order them before the next writer's. */
    STORE(cell->fn, item.fn, RELAXED);
    STORE(cell->arg, item.arg, RELAXED);
    /* seq_cst: pairs with catch_up(). */
    while (lead(state, ticket) == 0)
        if (CAS(cell->state, state, state ^ (BUSY | READY), SEQ_CST))
            return true;
    /* release: pairs with the next claim of this cell. */
    FETCH_AND(cell->state, ~(uint64_t)BUSY, RELEASE);
    return false;
}

bool ring_push(struct ring *ring, struct item item, bool close, struct place *place)
{
    /* acquire: pairs with the exchange that links the successor. */
    if (close && stamps_of(ring))
        ring_keep_stamps(LOAD(ring->next, ACQUIRE));

    /* acquire and release, on both hints: pair with each other, so that the cells are at least as
     * new as the hint. A late store may move a hint back, which only costs time. */
    uint64_t ticket = LOAD(ring->tail, ACQUIRE);
    for (;;) {
        uint64_t state = catch_up(ring, &ticket);
        struct cell *cell = cell_of(ring, ticket);
        if (lead(state, ticket) < 0) {
            /* seq_cst: pairs with catch_up(), like every other change that shows work. */
            if (!close || CAS(cell->state, state, state | CLOSED, SEQ_CST))
                return false;
        } else if (state & CLAIMED) {
            ticket++;
        } else if (state & CLOSED) {
            return false;
        } else if (CAS(cell->state, state, state | CLAIMED | BUSY, SEQ_CST)) {
            /* seq_cst: a consumer that stops at this ticket must have missed the later ones. */
            STORE(ring->tail, ticket + 1, RELEASE);
            cache_claim(cell_of(ring, ticket + LOOKAHEAD));
            if (place) {
                struct place here = {ring, ring->serial, ticket};
                *place = here;
            }
            if (!(state & BUSY) && fill(ring, state | CLAIMED | BUSY, ticket, item))
                return true;
        }
    }
}

/* What lies at `ticket` or beyond it, behind any unfinished tickets. */
static enum ring_view look_from(struct ring *ring, uint64_t ticket)
{
    for (;; ticket++) {
        uint64_t state = catch_up(ring, &ticket);
        if (lead(state, ticket) < 0 || !(state & CLAIMED))
            return state & CLOSED ? RING_ENDED : RING_EMPTY;
        if (state & READY)
            return RING_READY;
    }
}

static void move_take_cursor(struct take_cursor *take_cursor, struct ring *ring, uint64_t next,
                             int64_t stamp)
{
    take_cursor->overtaken = take_cursor->place.ticket + 1 != next;
    take_cursor->place.ring = ring;
    take_cursor->place.serial = ring->serial;
    take_cursor->place.ticket = next;
    take_cursor->stamp = stamp;
    if (!take_cursor->looks_ahead)
        return;
    /* relaxed: only a hint. */
    struct cell *soon = cell_of(ring, next + PREFETCH_DISTANCE);
    take_cursor->upcoming.fn = LOAD(soon->state, RELAXED) & READY ? LOAD(soon->fn, RELAXED) : NULL;
    take_cursor->upcoming.arg = LOAD(soon->arg, RELAXED);
}

static inline void move_hints(struct ring *ring, struct take_cursor *take_cursor, uint64_t next,
                              int64_t stamp)
{
    if (next % HEAD_STRIDE == 0 || !take_cursor)
        STORE(ring->head, next, RELEASE);
    if (take_cursor)
        move_take_cursor(take_cursor, ring, next, stamp);
}

enum ring_view ring_take(struct ring *ring, struct item *item, struct take take)
{
    struct take_cursor *take_cursor = take.take_cursor;
    uint64_t ticket = LOAD(ring->head, ACQUIRE);
    if (take_cursor && take_cursor->place.ring == ring &&
        take_cursor->place.serial == ring->serial && precedes(ticket, take_cursor->place.ticket))
        ticket = take_cursor->place.ticket;
    for (;;) {
        uint64_t state = catch_up(ring, &ticket);
        struct cell *cell = cell_of(ring, ticket);
        if (!(state & CLAIMED))
            return state & CLOSED ? RING_ENDED : RING_EMPTY;
        if (!(state & READY) && look_from(ring, ticket) == RING_EMPTY)
            return RING_EMPTY;

        /* seq_cst: pairs with whoever bars the ring and then takes the items ahead of this one. */
        struct ring *barring = take.bars ? LOAD(*take.bars, SEQ_CST) : NULL;
        if (barring && barring != ring)
            return RING_BARRED;
        if (take.only_erased && (state & (READY | ERASED)) == READY)
            return RING_EMPTY;

        /* relaxed: if a later lap has overwritten these, the exchange fails. */
        item->fn = state & ERASED ? NULL : LOAD(cell->fn, RELAXED);
        item->arg = LOAD(cell->arg, RELAXED);
        int64_t stamp = read_stamp(ring, ticket);
        /* seq_cst: pairs with catch_up(). Our reads of the item come before the next write. */
        if (!CAS(cell->state, state, passed(ring, state), SEQ_CST)) {
            cache_back_off();
            continue;
        }
        cache_claim(cell_of(ring, ticket + LOOKAHEAD));
        move_hints(ring, take_cursor, ++ticket, stamp);
        if (state & READY)
            return RING_READY;
    }
}

enum ring_view ring_peek(struct ring *ring)
{
    return look_from(ring, LOAD(ring->head, ACQUIRE));
}

static bool is_live(uint64_t state, uint64_t ticket)
{
    return lead(state, ticket) == 0 && (state & (READY | ERASED)) == READY;
}

bool ring_holds(struct ring *ring, uint64_t ticket)
{
    /* relaxed: the caller has seen the item whole, and a stale state was true of it once. */
    return is_live(LOAD(cell_of(ring, ticket)->state, RELAXED), ticket);
}

bool ring_erase(struct ring *ring, uint64_t ticket)
{
    struct cell *cell = cell_of(ring, ticket);
    /* release: pairs with the consumer's exchange, for a caller that has read the item. The load
     * only guesses: the caller has seen the item whole. */
    uint64_t state = LOAD(cell->state, RELAXED);
    while (is_live(state, ticket))
        if (CAS(cell->state, state, state | ERASED, RELEASE))
            return true;
    return false;
}

struct place ring_start(struct ring *ring)
{
    struct place start = {ring, ring->serial, LOAD(ring->head, ACQUIRE)};
    return start;
}

enum ring_view ring_read(struct place *place, struct item *item)
{
    uint64_t state = catch_up(place->ring, &place->ticket);
    if (lead(state, place->ticket) < 0 || !(state & CLAIMED))
        return state & CLOSED ? RING_ENDED : RING_EMPTY;
    /* relaxed: if a later lap has overwritten these, ring_erase() fails. */
    struct cell *cell = cell_of(place->ring, place->ticket);
    item->fn = is_live(state, place->ticket) ? LOAD(cell->fn, RELAXED) : NULL;
    item->arg = LOAD(cell->arg, RELAXED);
    return state & READY ? RING_READY : RING_UNFINISHED;
}

uint64_t ring_most_items(struct ring *ring)
{
    return LOAD(ring->tail, RELAXED) - LOAD(ring->head, RELAXED); /* relaxed: `head` may lag */
}
