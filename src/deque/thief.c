/* thief.c: what other threads do to a deque. The invariants are in deque.h. */
#include "deque/deque.h"

#include "os/barrier.h"
#include "os/hazard.h"

/* The label of a task that was forced into view, which the owner may since have labelled (D4). */
static void *label_of_forced(struct deque *deque, const struct peek *oldest)
{
    /* acquire, twice: pair with deque_relabel() and move_split(). */
    void *current = LOAD(deque->label, ACQUIRE);
    if (!precedes(oldest->index, LOAD(deque->split, ACQUIRE)))
        return current;
    /* acquire: pairs with move_split(). */
    return LOAD(oldest->task->label, ACQUIRE);
}

enum deque_view deque_peek(struct deque *deque, struct peek *oldest)
{
    /* seq_cst, here and below: the thief's half of D2. Reading `request` before `split` means that
     * an OPEN state vouches for the `split` that we see. */
    uint64_t top = LOAD(deque->top, SEQ_CST);
    for (;;) {
        uint64_t request = LOAD(deque->request, SEQ_CST);
        uint64_t state = request & TAG_MASK;
        uint64_t split = LOAD(deque->split, SEQ_CST);
        bool offered = precedes(top, split);
        bool forced = state == REQUEST_FORCED && precedes(top, untagged(request, top));
        if (!offered && !forced)
            return state == REQUEST_OPEN || state == REQUEST_FORCED ? DEQUE_QUIET : DEQUE_HIDING;

        oldest->index = top;
        oldest->end = offered ? split : untagged(request, top);
        oldest->task = chunks_find(&deque->chunks, top, SLOT_QUEUED);
        /* acquire: pairs with move_split(). */
        if (oldest->task)
            oldest->label =
                offered ? LOAD(oldest->task->label, ACQUIRE) : label_of_forced(deque, oldest);

        /* A slot that the owner has claimed in place could since have gone to a newer task, and
         * have its label. relaxed: the load of the label orders this one. */
        bool replaced =
            oldest->task && LOAD(oldest->task->state, RELAXED) != tagged(top, SLOT_QUEUED);
        /* Under a stale index the slot could hold a label that was freed long ago. */
        top = LOAD(deque->top, SEQ_CST);
        if (top == oldest->index && !replaced)
            return DEQUE_OFFERS;
    }
}

bool deque_steal(struct deque *deque, const struct peek *oldest)
{
    /* seq_cst: pairs with the load of `top` in pop_holes() (D2). */
    uint64_t index = oldest->index;
    if (!CAS(deque->top, index, index + 1, SEQ_CST) || !oldest->task)
        return false;
    /* relaxed: the peek has acquired the payload. This only races deque_take_back() (D3). */
    uint64_t queued = tagged(index, SLOT_QUEUED);
    return CAS(oldest->task->state, queued, tagged(index, SLOT_STOLEN), RELAXED);
}

bool deque_steal_copy(struct deque *deque, const struct peek *oldest, slot *copy)
{
    if (!deque_steal(deque, oldest))
        return false;
    slot_copy_task(copy, oldest->task);
    chunks_spend(&deque->chunks, oldest->task, 1);
    return true;
}

void slot_finish(slot *task)
{
    /* seq_cst: pairs with slot_is_done(), and comes before our look for a sleeping owner. */
    uint64_t state = LOAD(task->state, RELAXED);
    STORE(task->state, (state & ~TAG_MASK) | SLOT_DONE, SEQ_CST);
}

/* Offer the hidden tasks for an owner whose limits are closed, unless it answers first. */
static void deque_force(struct deque *deque, skua_port_ *port, uint64_t asked)
{
    /* Any push or pop whose cursor we miss after this will see the request. */
    if (!barrier_all_threads())
        return;
    /* acquire: pairs with skua_port_push_() and move_cursor(), for the tasks' payloads. */
    slot *cursor = LOAD(port->cursor, ACQUIRE);
    /* Once the owner has answered, the cursor could point into another pool's deque. NULL means
     * that it is about to answer. relaxed: the load above orders this one. */
    if (!cursor || LOAD(deque->request, RELAXED) != asked)
        return;
    /* relaxed: the index changes only after an answer, which fails the exchange. */
    uint64_t forced = (LOAD(cursor->state, RELAXED) & ~TAG_MASK) | REQUEST_FORCED;
    /* seq_cst: pairs with answer() and deque_peek() (D2). */
    CAS(deque->request, asked, forced, SEQ_CST);
}

uint64_t deque_ask(struct deque *deque, int64_t now, int64_t timeout)
{
    /* seq_cst, for each use of `request`: pairs with arm(). `asked_at` is a hint, and relaxed. */
    uint64_t request = LOAD(deque->request, SEQ_CST);
    uint64_t asked = (request & ~TAG_MASK) | REQUEST_ASKED;
    bool overdue = timeout == 0;
    if ((request & TAG_MASK) == REQUEST_HIDING) {
        STORE(deque->asked_at, now, RELAXED);
        if (!CAS(deque->request, request, asked, SEQ_CST))
            return asked;
    } else if (request == asked && now - LOAD(deque->asked_at, RELAXED) >= timeout) {
        STORE(deque->asked_at, now, RELAXED); /* the other thieves leave the barrier to us */
        overdue = true;
    } else {
        return asked;
    }

    /* relaxed: published by the answer that we have seen, and checked after the hazard. */
    skua_port_ *port = LOAD(deque->port, RELAXED);
    hazard_protect(port);
    /* The owner answers before it detaches, so its port is still there. */
    if (LOAD(deque->request, SEQ_CST) == asked && port) {
        port_request(port); /* again, if overdue: whoever asked first may be frozen */
        if (overdue)
            deque_force(deque, port, asked);
    }
    hazard_clear(port);
    return asked;
}
