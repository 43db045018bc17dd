/* ring_push.c: a ring's producers. See ring.h.
 *
 * Every access to `is_crowded` is relaxed: producers may mix the two ways to a ticket freely.
 */
#include "inject/cell.h"

#include "os/cache.h"
#include "os/inlining.h"
#include "os/thread_local.h"
#include "sync/tuning.h"

static THREAD_LOCAL struct draws own_ticket_draws;

/* seq_cst: a consumer that stops at this ticket must have missed the later ones, and pairs with
 * view_of() if the ring is closing (R6). On failure `*state` is the cell's. */
static bool claim_cell(struct ring *ring, uint64_t ticket, uint64_t *state)
{
    uint64_t found = *state;
    bool is_ours = CAS(cell_of(ring, ticket)->state, found, found | CLAIMED | BUSY, SEQ_CST);
    *state = found;
    return is_ours;
}

/* Write the item into a cell that we have claimed from `state`. False if another producer still
 * holds it (R3), or a consumer has passed it (R2). */
static inline bool fill(struct ring *ring, uint64_t ticket, uint64_t state, struct item item,
                        struct place *place)
{
    if (state & BUSY)
        return false;
    if (place) {
        struct place here = {ring, ring->serial, ticket};
        *place = here;
    }
    if (stamps_of(ring))
        ring_set_stamp(ring, ticket, clock_now());
    struct cell *cell = cell_of(ring, ticket);
    /* relaxed: the exchanges below publish these, or order them before the next writer's. */
    STORE(cell->fn, item.fn, RELAXED);
    STORE(cell->arg, item.arg, RELAXED);
    state |= CLAIMED | BUSY;
    /* seq_cst: pairs with cell_state(). */
    if (CAS(cell->state, state, state ^ (BUSY | READY), SEQ_CST))
        return true;
    /* release: pairs with the next claim of this cell. */
    FETCH_AND(cell->state, ~(uint64_t)BUSY, RELEASE);
    return false;
}

/* R4. False if the caller must look for the first free ticket after all. */
static NOT_INLINED bool push_drawn(struct ring *ring, struct item item, struct place *place)
{
    while (LOAD(ring->is_crowded, RELAXED)) {
        /* seq_cst: pairs with ring_pushes(). */
        uint64_t state = FETCH_ADD(ring->pushes, LAP, SEQ_CST);
        if (state & PUSHES_CLOSED)
            break;
        uint64_t ticket = ticket_in(state, LOAD(ring->tail, RELAXED)); /* relaxed: any will do */
        if (crowd_has_gone(&own_ticket_draws, ticket))
            STORE(ring->is_crowded, false, RELAXED);
        /* Guessing that the cell is free saves fetching its line twice. */
        if (claim_cell(ring, ticket, &state) && fill(ring, ticket, state, item, place))
            return true;
        if (lead(state, ticket) < 0) /* it is full, and each draw would only leave a gap */
            STORE(ring->is_crowded, false, RELAXED);
    }
    return false;
}

/* After the caller's `losses`-th lost race: wait, or let the draws go on from `next`. No ticket
 * before it may be drawn afterwards. */
static void wait_or_begin_drawing(struct ring *ring, uint64_t pushes, uint64_t next,
                                  unsigned losses)
{
    if (crowd_wait_a_turn(&ring->turns, losses))
        return;
    /* seq_cst: pairs with ring_pushes(). */
    if (lead(pushes, next) >= 0 || CAS(ring->pushes, pushes, next << LAP_SHIFT, SEQ_CST))
        STORE(ring->is_crowded, true, RELAXED);
}

bool ring_push(struct ring *ring, struct item item, bool close, struct place *place)
{
    /* acquire: pairs with the exchange that links the successor. */
    if (close && stamps_of(ring))
        ring_keep_stamps(LOAD(ring->next, ACQUIRE));

    if (LOAD(ring->is_crowded, RELAXED) && push_drawn(ring, item, place))
        return true;

    /* acquire and release, on both hints: pair with each other, so that the cells are at least as
     * new as the hint. A late store may move a hint back, which only costs time. */
    uint64_t ticket = LOAD(ring->tail, ACQUIRE);
    for (unsigned losses = 0;;) {
        uint64_t pushes = ring_pushes(ring);
        if (pushes & PUSHES_CLOSED)
            return false;
        if (lead(pushes, ticket) > 0)
            ticket = ticket_in(pushes, ticket);

        uint64_t state = catch_up(ring, &ticket);
        if (lead(state, ticket) < 0) {
            if (close) /* seq_cst: pairs with ring_pushes() */
                FETCH_OR(ring->pushes, PUSHES_CLOSED, SEQ_CST);
            return false;
        }
        if (state & CLAIMED) {
            ticket++;
        } else if (!claim_cell(ring, ticket, &state)) {
            wait_or_begin_drawing(ring, pushes, ticket + 1, ++losses);
            if (push_drawn(ring, item, place))
                return true;
        } else if (!(ring_pushes(ring) & PUSHES_CLOSED)) { /* R6 */
            STORE(ring->tail, ticket + 1, RELEASE);
            fetch_cells_after(ring, ticket);
            if (fill(ring, ticket, state, item, place))
                return true;
        }
    }
}
