/* cell.h: the state of a ring's cell, and how to read it. Private to ring*.c; see ring.h. */
#pragma once

#include "inject/ring.h"
#include "os/cache.h"
#include "sync/tuning.h"

enum {
    CLAIMED = 1, /* a producer has come for the cell's ticket */
    BUSY = 2,    /* R3 */
    READY = 4,   /* the item is whole */
    ERASED = 8,  /* a READY item is no longer wanted */
    LAP_SHIFT = 4
};

#define LAP (UINT64_C(1) << LAP_SHIFT)

/* `pushes` and `takes` hold a ticket as a cell's state does, and one flag each. */
#define PUSHES_CLOSED UINT64_C(1)
#define TAKES_DRAWN UINT64_C(1)

static inline struct cell *cell_of(struct ring *ring, uint64_t ticket)
{
    return &ring->cells[ticket & (ring->size - 1)];
}

/* Fetch the cells after `ticket` for writing. The other side fetches ahead too, and takes some of
 * them back whenever it has caught up. The nearer fetch makes up for that. */
static inline void fetch_cells_after(struct ring *ring, uint64_t ticket)
{
    cache_claim(cell_of(ring, ticket + CELLS_AHEAD));
    cache_claim(cell_of(ring, ticket + CELLS_AHEAD / 4));
}

/* A cell's state holds its ticket, shifted. Tickets are compared in that form, modulo 2^60. */
static inline int64_t lead(uint64_t state, uint64_t ticket)
{
    return (int64_t)((state & ~(LAP - 1)) - (ticket << LAP_SHIFT)) >> LAP_SHIFT;
}

/* The ticket in `word`, with the top bits of one that is `near` it. */
static inline uint64_t ticket_in(uint64_t word, uint64_t near)
{
    return near + (uint64_t)lead(word, near);
}

static inline uint64_t cell_state(struct ring *ring, uint64_t ticket)
{
    /* seq_cst: pairs with fill(), for the item and so that a worker about to sleep sees it; and
     * with pass(), which frees the cell for writing. */
    return LOAD(cell_of(ring, ticket)->state, SEQ_CST);
}

/* Read the cell of `*ticket`, first moving the ticket past those that consumers have passed. */
static inline uint64_t catch_up(struct ring *ring, uint64_t *ticket)
{
    for (;;) {
        uint64_t state = cell_state(ring, *ticket);
        int64_t ahead = lead(state, *ticket);
        if (ahead <= 0)
            return state;
        /* The cell's last ticket has been passed, and so have all that are a lap older (R5). */
        *ticket += (uint64_t)ahead > ring->size ? (uint64_t)ahead - 2 * ring->size + 1 : 1;
    }
}

static inline uint64_t ring_pushes(struct ring *ring)
{
    /* seq_cst: pairs with the draws and the closing in ring_push.c (R4, R6). */
    return LOAD(ring->pushes, SEQ_CST);
}

/* What lies at `ticket`, for which catch_up() gave `state`. */
static inline enum ring_view view_of(struct ring *ring, uint64_t ticket, uint64_t state)
{
    if (lead(state, ticket) == 0 && (state & CLAIMED))
        return state & READY ? RING_READY : RING_UNFINISHED;
    uint64_t pushes = ring_pushes(ring);
    if (lead(pushes, ticket) > 0)
        return RING_UNFINISHED;
    if (!(pushes & PUSHES_CLOSED))
        return RING_EMPTY;
    return cell_state(ring, ticket) == state ? RING_ENDED : RING_UNFINISHED; /* R6 */
}

static inline struct stamp *stamps_of(struct ring *ring)
{
    return LOAD(ring->stamps, ACQUIRE); /* acquire: pairs with ring_keep_stamps() */
}
