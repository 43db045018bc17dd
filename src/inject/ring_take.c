/* ring_take.c: a ring's consumers. See ring.h. */
#include "inject/cell.h"

#include "os/cache.h"
#include "os/inlining.h"
#include "sync/tuning.h"

/* What lies at `ticket` or beyond it, behind any unfinished tickets. */
static enum ring_view look_from(struct ring *ring, uint64_t ticket)
{
    for (;; ticket++) {
        uint64_t state = catch_up(ring, &ticket);
        enum ring_view view = view_of(ring, ticket, state);
        if (view != RING_UNFINISHED)
            return view;
    }
}

/* acquire and release, for `head`: see ring_push(). */
static uint64_t head_of(struct ring *ring)
{
    return LOAD(ring->head, ACQUIRE);
}

static void move_head(struct ring *ring, uint64_t oldest)
{
    STORE(ring->head, oldest, RELEASE);
}

enum ring_view ring_peek(struct ring *ring)
{
    return look_from(ring, head_of(ring));
}

static bool is_barred(struct ring *ring, ATOMIC(struct ring *) *bars)
{
    /* seq_cst: pairs with whoever bars the ring and then takes the items ahead of this one. */
    struct ring *barring = bars ? LOAD(*bars, SEQ_CST) : NULL;
    return barring && barring != ring;
}

static void peek_ahead(struct ring *ring, uint64_t ticket, struct item *upcoming)
{
    /* relaxed: only a hint. */
    struct cell *soon = cell_of(ring, ticket + RECORDS_AHEAD);
    upcoming->fn = LOAD(soon->state, RELAXED) & READY ? LOAD(soon->fn, RELAXED) : NULL;
    upcoming->arg = LOAD(soon->arg, RELAXED);
}

/* Pass a ticket whose cell was in `state`, and copy its item. False if the cell has changed. */
static inline bool pass(struct ring *ring, uint64_t ticket, uint64_t state, struct item *item,
                        struct take_cursor *cursor)
{
    struct cell *cell = cell_of(ring, ticket);
    struct stamp *stamps = stamps_of(ring);
    /* relaxed: if a later lap has overwritten these, the exchange fails. */
    item->fn = state & ERASED ? NULL : LOAD(cell->fn, RELAXED);
    item->arg = LOAD(cell->arg, RELAXED);
    int64_t stamp = stamps ? LOAD(stamps[ticket & (ring->size - 1)].time, RELAXED) : 0;
    uint64_t passed = (state & ~(uint64_t)(CLAIMED | READY | ERASED)) + ring->size * LAP;
    /* seq_cst: pairs with cell_state(). Our reads of the item come before the next write. */
    if (!CAS(cell->state, state, passed, SEQ_CST))
        return false;
    if (cursor)
        cursor->stamp = stamp;
    return true;
}

/* --- Drawing tickets (R5) ---
 *
 * Every access to `takes` and `drawings` is seq_cst, and pairs with end_drawing(): a consumer that
 * still sees the same drawing after it has seen its item knows that whoever drew an earlier ticket
 * has passed it, or has yet to look for the oldest. */

/* Every ticket before `next` has been passed. */
static NOT_INLINED void begin_drawing(struct ring *ring, uint64_t next)
{
    uint64_t later = next + DRAW_BACKLOG;
    uint64_t state = LOAD(cell_of(ring, later)->state, RELAXED); /* relaxed: a hint */
    if (lead(state, later) != 0 || !(state & READY))
        return;
    uint64_t takes = LOAD(ring->takes, SEQ_CST);
    if (!(takes & TAKES_DRAWN))
        CAS(ring->takes, takes, next << LAP_SHIFT | TAKES_DRAWN, SEQ_CST);
}

static void end_drawing(struct ring *ring)
{
    FETCH_AND(ring->takes, ~TAKES_DRAWN, SEQ_CST);
    FETCH_ADD(ring->drawings, 1, SEQ_CST);
}

/* Whether a drawn ticket is within reach of the oldest one, of which `*oldest` is our last view. */
static bool is_near_oldest(struct ring *ring, uint64_t ticket, uint64_t *oldest)
{
    uint64_t reach = ring->size < MOST_OVERTAKES ? ring->size : MOST_OVERTAKES;
    if (ticket - *oldest < reach && ticket % DRAWS_PER_HEAD_MOVE != 0)
        return true;
    uint64_t head = head_of(ring);
    if (precedes(*oldest, head))
        *oldest = head;
    if (ticket % DRAWS_PER_HEAD_MOVE == 0) {
        catch_up(ring, oldest);
        move_head(ring, *oldest);
    }
    return precedes(ticket, *oldest + reach) && precedes(*oldest, ticket + reach);
}

/* False if the caller must go for the oldest ticket after all. */
static NOT_INLINED bool take_drawn(struct ring *ring, struct item *item, struct take_cursor *cursor,
                                   ATOMIC(struct ring *) *bars)
{
    if (!cursor->is_drawing && !(LOAD(ring->takes, SEQ_CST) & TAKES_DRAWN))
        return false;
    cursor->is_drawing = false;
    cursor->upcoming.fn = NULL; /* the items ahead are for others */
    uint64_t drawing = LOAD(ring->drawings, SEQ_CST);
    for (uint64_t takes; (takes = FETCH_ADD(ring->takes, LAP, SEQ_CST)) & TAKES_DRAWN;) {
        uint64_t ticket = ticket_in(takes, cursor->place.ticket);
        bool is_near = is_near_oldest(ring, ticket, &cursor->place.ticket);
        uint64_t state = cell_state(ring, ticket);
        if (is_near && lead(state, ticket) > 0)
            continue; /* a consumer that does not draw has been here */
        bool is_alone = ticket == cursor->last_drawn + 1;
        cursor->last_drawn = ticket;
        cursor->is_drawing = is_near && !is_alone && lead(state, ticket) == 0 && (state & READY) &&
                             LOAD(ring->drawings, SEQ_CST) == drawing && !is_barred(ring, bars) &&
                             pass(ring, ticket, state, item, cursor);
        if (!cursor->is_drawing)
            end_drawing(ring);
        break;
    }
    return cursor->is_drawing;
}

/* --- Taking the oldest --- */

/* Note that every ticket before `oldest` has been passed. */
static inline void move_cursor(struct take_cursor *cursor, struct ring *ring, uint64_t oldest)
{
    cursor->place.ring = ring;
    cursor->place.serial = ring->serial;
    cursor->place.ticket = oldest;
}

static inline void note_pass(struct ring *ring, struct take_cursor *cursor, uint64_t next)
{
    fetch_cells_after(ring, next);
    if (next % TAKES_PER_HEAD_MOVE == 0 || !cursor)
        move_head(ring, next);
    if (!cursor)
        return;
    cursor->has_rivals = cursor->place.ticket + 1 != next;
    move_cursor(cursor, ring, next);
    if (cursor->looks_ahead)
        peek_ahead(ring, next, &cursor->upcoming);
    if (cursor->has_rivals && cursor->is_in_crowd)
        begin_drawing(ring, next);
}

/* After a lost race for `ticket`. If drawing gets no item either, it lets the winner get clear. */
static NOT_INLINED bool take_after_defeat(struct ring *ring, struct item *item, struct take take,
                                          uint64_t ticket)
{
    struct take_cursor *cursor = take.take_cursor;
    if (cursor && cursor->is_in_crowd && lead(cell_state(ring, ticket), ticket) > 0) {
        cursor->has_rivals = true;
        move_cursor(cursor, ring, ticket + 1);
        begin_drawing(ring, ticket + 1);
        if (take_drawn(ring, item, cursor, take.bars))
            return true;
    }
    cache_back_off();
    return false;
}

static enum ring_view take_oldest(struct ring *ring, struct item *item, struct take take,
                                  uint64_t ticket)
{
    for (;;) {
        uint64_t state = catch_up(ring, &ticket);
        enum ring_view view = view_of(ring, ticket, state);
        if (view == RING_EMPTY || view == RING_ENDED)
            return view;
        if (view == RING_UNFINISHED && look_from(ring, ticket) == RING_EMPTY)
            return RING_EMPTY;
        if (is_barred(ring, take.bars))
            return RING_BARRED;
        if (take.only_erased && (state & (READY | ERASED)) == READY)
            return RING_EMPTY;

        if (pass(ring, ticket, state, item, take.take_cursor)) {
            note_pass(ring, take.take_cursor, ++ticket);
            if (state & READY)
                return RING_READY;
        } else if (take_after_defeat(ring, item, take, ticket)) {
            return RING_READY;
        } else {
            uint64_t head = head_of(ring);
            ticket = precedes(ticket, head) ? head : ticket;
        }
    }
}

enum ring_view ring_take(struct ring *ring, struct item *item, struct take take)
{
    struct take_cursor *cursor = take.take_cursor;
    bool has_place = cursor && cursor->place.ring == ring && cursor->place.serial == ring->serial;
    if (has_place && cursor->is_in_crowd && cursor->has_rivals &&
        take_drawn(ring, item, cursor, take.bars))
        return RING_READY;
    uint64_t ticket = head_of(ring);
    if (has_place && precedes(ticket, cursor->place.ticket))
        ticket = cursor->place.ticket;
    return take_oldest(ring, item, take, ticket);
}
