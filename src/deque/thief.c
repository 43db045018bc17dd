/* thief.c: what other threads do to a deque. The invariants are in deque.h. */
#include "deque/deque.h"

#include "os/barrier.h"
#include "os/cache.h"
#include "os/hazard.h"
#include "os/memory.h"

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

/* D6. The caller has read `split`. acquire, twice: pair with deque_relabel() and start_run(), so
 * that each word is at least as new as the one before. */
static bool peek_in_run(struct deque *deque, struct peek *oldest)
{
    oldest->label = LOAD(deque->label, ACQUIRE);
    slot *chunk = LOAD(deque->run_chunk, ACQUIRE);
    uint64_t start = LOAD(deque->run_start, RELAXED);
    oldest->is_first = oldest->index == start;
    if (!chunk || oldest->index - start >= CHUNK_SLOTS - start % CHUNK_SLOTS)
        return false;
    oldest->task = &chunk[oldest->index % CHUNK_SLOTS];
    return true;
}

enum deque_view deque_peek(struct deque *deque, struct peek *oldest)
{
    /* seq_cst, here and below: the thief's half of D2. Reading `request` before `split` means that
     * an OPEN state vouches for the `split` that we see. */
    oldest->top = LOAD(deque->top, SEQ_CST);
    uint64_t request = LOAD(deque->request, SEQ_CST);
    uint64_t state = request & TAG_MASK;
    uint64_t split = LOAD(deque->split, SEQ_CST);
    uint64_t top = untagged(oldest->top, split);
    bool offered = precedes(top, split);
    bool forced = state == REQUEST_FORCED && precedes(top, untagged(request, top));
    if (!offered && !forced)
        return state == REQUEST_OPEN || state == REQUEST_FORCED ? DEQUE_QUIET : DEQUE_HIDING;

    oldest->index = top;
    oldest->is_offered = offered;
    oldest->end = offered ? split : untagged(request, top);
    if (peek_in_run(deque, oldest))
        return DEQUE_OFFERS;
    oldest->task = chunks_find(&deque->chunks, top, SLOT_QUEUED);
    /* acquire: pairs with move_split(). */
    if (oldest->task)
        oldest->label =
            offered ? LOAD(oldest->task->label, ACQUIRE) : label_of_forced(deque, oldest);

    /* A slot that the owner has claimed in place could since have gone to a newer task, and
     * have its label. relaxed: the load of the label orders this one. */
    bool replaced = oldest->task && LOAD(oldest->task->state, RELAXED) != tagged(top, SLOT_QUEUED);
    /* Under a stale index the slot could hold a label that was freed long ago. */
    return deque_still_offers(deque, oldest) && !replaced ? DEQUE_OFFERS : DEQUE_CONTENDED;
}

static bool move_top(struct deque *deque, const struct peek *oldest, size_t count)
{
    /* seq_cst: pairs with the load of `top` in pop_holes() (D2), and with deque_allow_batches(). */
    uint64_t top = oldest->top;
    return CAS(deque->top, top, top + tagged(count, 0), SEQ_CST);
}

static bool claim(slot *task, uint64_t index)
{
    /* relaxed: the load of `split` has acquired the payload. This only races take_back() (D3). */
    uint64_t queued = tagged(index, SLOT_QUEUED);
    return task && CAS(task->state, queued, tagged(index, SLOT_STOLEN), RELAXED);
}

bool deque_steal(struct deque *deque, const struct peek *oldest)
{
    return move_top(deque, oldest, 1) && claim(oldest->task, oldest->index);
}

size_t deque_steal_copies(struct deque *deque, const struct peek *oldest, slot *copies, size_t most)
{
    uint64_t first = oldest->index;
    size_t passed = 1;
    if ((oldest->top & TOP_BATCHES) && oldest->is_offered && oldest->task)
        passed =
            least(least(most, (oldest->end - first + 1) / 2), CHUNK_SLOTS - first % CHUNK_SLOTS);
    if (!move_top(deque, oldest, passed) || !oldest->task)
        return 0;

    for (size_t i = 1; i < passed; i++)
        cache_claim(&oldest->task[i]);
    size_t count = 0;
    slot *claimed = NULL;
    for (size_t i = 0; i < passed; i++)
        if (claim(&oldest->task[i], first + i))
            slot_copy_task(&copies[count++], claimed = &oldest->task[i]);
    if (claimed)
        chunks_spend(&deque->chunks, claimed, (unsigned)count);
    return count;
}

void slot_finish(slot *task)
{
    /* seq_cst: pairs with slot_is_done(), and comes before our look for a sleeping owner. */
    uint64_t state = LOAD(task->state, RELAXED);
    STORE(task->state, (state & ~TAG_MASK) | SLOT_DONE, SEQ_CST);
}

uint64_t deque_ask(struct deque *deque, int64_t now, int64_t timeout, struct silent_owners *silent)
{
    /* seq_cst, for each use of `request`: pairs with arm(). `asked_at` is a hint, and relaxed. */
    uint64_t request = LOAD(deque->request, SEQ_CST);
    uint64_t asked = (request & ~TAG_MASK) | REQUEST_ASKED;
    int64_t asked_at = LOAD(deque->asked_at, RELAXED);
    bool is_silent = timeout == 0 || request == asked;
    if ((request & TAG_MASK) == REQUEST_HIDING) {
        STORE(deque->asked_at, now, RELAXED);
        if (!CAS(deque->request, request, asked, SEQ_CST))
            return asked;
    } else if (request != asked || now - asked_at < timeout ||
               silent->count == MOST_SILENT_OWNERS ||
               !CAS(deque->asked_at, asked_at, now, RELAXED)) {
        return asked;
    }

    /* relaxed: published by the answer that we have seen, and checked after the hazard. */
    skua_port_ *port = LOAD(deque->port, RELAXED);
    hazard_protect(port);
    /* The owner answers before it detaches, so its port is still there. */
    bool is_attached = LOAD(deque->request, SEQ_CST) == asked && port;
    if (is_attached)
        port_request(port); /* again, if it is silent: whoever asked first may be frozen */
    if (is_attached && is_silent)
        silent->each[silent->count++] = (struct silent_owner){deque, port, asked};
    else
        hazard_clear(port);
    return asked;
}

/* The request that would offer all that lies below the cursor, or 0 if the owner is answering. */
static uint64_t forced_request(const struct silent_owner *owner)
{
    /* acquire: pairs with skua_port_push_() and move_cursor(), for the tasks' payloads. */
    slot *cursor = LOAD(owner->port->cursor, ACQUIRE);
    /* Once the owner has answered, the cursor could point into another pool's deque. NULL means
     * that it is about to answer. relaxed: the load above orders this one. */
    if (!cursor || LOAD(owner->deque->request, RELAXED) != owner->asked)
        return 0;
    /* relaxed: the index changes only after an answer, which fails the exchange. */
    return (LOAD(cursor->state, RELAXED) & ~TAG_MASK) | REQUEST_FORCED;
}

bool deque_seems_to_hide(const struct silent_owners *silent)
{
    uint64_t forced = forced_request(silent->each);
    uint64_t split = LOAD(silent->each->deque->split, RELAXED); /* relaxed: a hint */
    return forced != 0 && precedes(split, untagged(forced, split));
}

void deque_force(struct silent_owners *silent)
{
    /* Any push or pop whose cursor we miss after this will see the request. */
    bool has_fenced = silent->count > 0 && barrier_all_threads();
    for (size_t i = 0; has_fenced && i < silent->count; i++) {
        uint64_t asked = silent->each[i].asked;
        uint64_t forced = forced_request(&silent->each[i]);
        if (forced != 0) /* seq_cst: pairs with answer() and deque_peek() (D2) */
            CAS(silent->each[i].deque->request, asked, forced, SEQ_CST);
    }
    deque_leave_alone(silent);
}

void deque_leave_alone(struct silent_owners *silent)
{
    while (silent->count > 0)
        hazard_clear(silent->each[--silent->count].port);
}
