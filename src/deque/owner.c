/* owner.c: the slow paths of a deque's owner. The invariants are in deque.h.
 *
 * Loads of words that only the owner writes are relaxed, and go without comment.
 */
#include "deque/deque.h"

#include "os/barrier.h"
#include "sync/tuning.h"

#define TOP(deque, order) untagged(LOAD((deque)->top, order), (deque)->own_split)

static skua_port_ *port_of(struct deque *deque)
{
    return LOAD(deque->port, RELAXED);
}

static uint64_t index_of(struct deque *deque, slot *member)
{
    /* relaxed: a thief may change the phase, but not the index. */
    return untagged(LOAD(member->state, RELAXED), deque->own_split);
}

static inline uint64_t bottom_of(struct deque *deque)
{
    return deque_bottom(deque, port_of(deque));
}

static void move_cursor(struct deque *deque, slot *cursor)
{
    /* release: pairs with the cursor load in deque_force(). */
    STORE(port_of(deque)->cursor, cursor, RELEASE);
}

static void advance_top(struct deque *deque, uint64_t target)
{
    /* seq_cst: the same race as between two thieves in deque_steal(). */
    uint64_t top = LOAD(deque->top, RELAXED);
    while (precedes(untagged(top, target), target) &&
           !CAS(deque->top, top, tagged(target, 0), SEQ_CST))
        continue;
}

/* Give the current label to the hidden tasks below `end` (D4). */
static inline void label_hidden(struct deque *deque, uint64_t split, uint64_t end)
{
    slot *cursor = LOAD(port_of(deque)->cursor, RELAXED);
    if (!cursor || !precedes(split, end))
        return;
    void *label = deque->own_label;
    slot *task = cursor - (index_of(deque, cursor) - split);
    /* release: pairs with deque_peek(), which may follow a label newer than its `split`. */
    for (; split != end; split++, task++)
        STORE(task->label, label, RELEASE);
}

/* Move `split` to `index`, labelling what that newly offers. */
static void move_split(struct deque *deque, uint64_t index)
{
    uint64_t split = deque->own_split;
    if (split == index)
        return;
    label_hidden(deque, split, index);
    /* seq_cst: pairs with deque_peek(). Raising it publishes the tasks, and comes before the
     * caller's look for sleepers. Lowering it is the first half of D2. */
    STORE(deque->split, deque->own_split = index, SEQ_CST);
}

static bool may_hide(const struct deque *deque)
{
    return deque->open_pushes == 0 && barrier_available();
}

static void give_answer(struct deque *deque, uint64_t answer)
{
    deque->is_hiding = answer != REQUEST_OPEN;
    /* seq_cst: makes a pending deque_force() fail, and withdraws a finished one (D2). */
    if ((EXCHANGE(deque->request, answer, SEQ_CST) & TAG_MASK) == REQUEST_FORCED)
        deque->open_pushes = OPEN_PUSHES;
}

/* Answer with OPEN: everything has been offered, and the next operation will be slow. */
static void open_up(struct deque *deque)
{
    if (!deque->is_hiding)
        return;
    /* relaxed: a thief can only store the same, and only this thread's arm() can undo it. */
    STORE(port_of(deque)->push_limit, 0, RELAXED);
    STORE(port_of(deque)->pop_limit, UINTPTR_MAX, RELAXED);
    give_answer(deque, REQUEST_OPEN);
}

static inline void offer_all(struct deque *deque)
{
    if (LOAD(port_of(deque)->cursor, RELAXED))
        move_split(deque, bottom_of(deque));
    open_up(deque);
}

static uint64_t answer_hiding(struct deque *deque)
{
    uint64_t hiding = tagged(++deque->answers, REQUEST_HIDING);
    give_answer(deque, hiding);
    return hiding;
}

/* Answer with HIDING if the fast path can be used, and return the answer for arm(). */
static uint64_t answer(struct deque *deque)
{
    if (LOAD(port_of(deque)->cursor, RELAXED) && may_hide(deque))
        return answer_hiding(deque);
    open_up(deque);
    return REQUEST_OPEN;
}

static uintptr_t chunk_end(slot *cursor, uint64_t bottom)
{
    return (uintptr_t)(cursor + (CHUNK_SLOTS - bottom % CHUNK_SLOTS));
}

/* Open the fast path between `split` and the end of the cursor's chunk. */
static void arm(struct deque *deque, uint64_t given_answer)
{
    if (given_answer == REQUEST_OPEN)
        return;
    skua_port_ *port = port_of(deque);
    slot *cursor = LOAD(port->cursor, RELAXED);
    uint64_t bottom = index_of(deque, cursor);
    /* seq_cst, all three: pair with the request and the limits in deque_ask(). If these stores
     * reopen the limits, the load sees the request that came before it. */
    STORE(port->push_limit, chunk_end(cursor, bottom), SEQ_CST);
    STORE(port->pop_limit, (uintptr_t)(cursor - (bottom - deque->own_split)), SEQ_CST);
    if (LOAD(deque->request, SEQ_CST) != given_answer)
        port_request(port);
}

void deque_attach(struct deque *deque, skua_port_ *port)
{
    /* relaxed: a detached port stays closed, so only a new one needs it (D5). */
    if (LOAD(port->pop_limit, RELAXED) != UINTPTR_MAX)
        port_request(port);
    /* relaxed: thieves look at the port only after a HIDING answer, which publishes it. */
    STORE(deque->port, port, RELAXED);
}

void deque_offer_all(struct deque *deque)
{
    offer_all(deque);
}

void deque_detach(struct deque *deque)
{
    offer_all(deque);
    move_cursor(deque, NULL);
    /* relaxed: a thief checks `request` after its hazard, and open_up() has changed that. */
    STORE(deque->port, NULL, RELAXED);
}

static void start_run(struct deque *deque, slot *first)
{
    /* release: pairs with peek_in_run(), which must not see this chunk with the old start (D6). */
    STORE(deque->run_start, deque->own_split, RELAXED);
    STORE(deque->run_chunk, first ? first - deque->own_split % CHUNK_SLOTS : NULL, RELEASE);
}

slot *deque_find_slot(struct deque *deque)
{
    slot *first = chunks_find(&deque->chunks, deque->own_split, SLOT_QUEUED);
    /* acquire: pairs with deque_steal(). The entries below `top` may now be overwritten. */
    if (!first)
        first = chunks_provide(&deque->chunks, TOP(deque, ACQUIRE), deque->own_split);
    start_run(deque, first);
    return first;
}

/* Offer the tasks below `split`, and open the fast path from there to the end of the chunk. An
 * answer of HIDING must follow. */
static inline void offer_and_open_limits(struct deque *deque, uint64_t split)
{
    label_hidden(deque, deque->own_split, split);
    /* release: pairs with deque_peek(). The answer is the seq_cst store: a thief that misses it is
     * seen by our caller, and one that sees it sees this. */
    STORE(deque->split, deque->own_split = split, RELEASE);
    /* relaxed: the answer publishes these, so they erase only the requests that it answers. */
    skua_port_ *port = port_of(deque);
    slot *cursor = LOAD(port->cursor, RELAXED);
    uint64_t bottom = index_of(deque, cursor);
    STORE(port->push_limit, chunk_end(cursor, bottom), RELAXED);
    STORE(port->pop_limit, (uintptr_t)(cursor - (bottom - split)), RELAXED);
}

/* Answer a request with only the oldest of the hidden tasks. In a recursion the newer ones are
 * small, and each that was stolen would cost both threads more than it saves. False if there is no
 * such request, or a thief has forced it: everything must then be offered. */
static bool offer_oldest(struct deque *deque, uint64_t bottom)
{
    uint64_t asked = tagged(deque->answers, REQUEST_ASKED);
    uint64_t split = deque->own_split;
    if (!deque->is_hiding || !precedes(split, bottom) || !may_hide(deque))
        return false;
    offer_and_open_limits(deque, split + 1 + (bottom - split - 1) / HIDDEN_PER_OFFER);
    /* seq_cst: as in give_answer(), and pairs with deque_force(). */
    return CAS(deque->request, asked, tagged(++deque->answers, REQUEST_HIDING), SEQ_CST);
}

void deque_finish_push(struct deque *deque)
{
    uint64_t bottom = bottom_of(deque);
    bool ends_chunk = bottom % CHUNK_SLOTS == 0;
    if (ends_chunk || !may_hide(deque)) {
        deque->open_pushes -= deque->open_pushes > 0;
        move_split(deque, bottom);
        if (ends_chunk)
            move_cursor(deque, NULL);
        open_up(deque);
    } else if (!offer_oldest(deque, bottom)) {
        offer_and_open_limits(deque, bottom);
        answer_hiding(deque);
    }
}

/* Start an empty, open deque on a fresh chunk, so that a recursion does not run along the edge
 * of this one, where it would be slow. */
static void skip_to_next_chunk(struct deque *deque)
{
    uint64_t bottom = deque->own_split;
    unsigned rest = (unsigned)((0 - bottom) % CHUNK_SLOTS);
    if (rest == 0)
        return;
    slot *first_free = chunks_find(&deque->chunks, bottom, SLOT_QUEUED);
    advance_top(deque, bottom + rest);
    /* release: pairs with deque_peek(), which must not see this `split` with the old `top`
     * and then win that index. */
    STORE(deque->split, deque->own_split = bottom + rest, RELEASE);
    deque->settled += rest;
    if (first_free)
        chunks_spend(&deque->chunks, first_free, rest);
}

/* `top` has reached `bottom`. Leave the deque quiet. */
static void become_empty(struct deque *deque, uint64_t bottom)
{
    open_up(deque);
    move_cursor(deque, NULL);
    move_split(deque, bottom);
    if (bottom % CHUNK_SLOTS > CHUNK_SLOTS / 2)
        skip_to_next_chunk(deque);
}

/* Where `split` should be after a pop that leaves `bottom` tasks: below the newer half of them if
 * no thief has asked, so that popping a long run of offered tasks is mostly fast. */
static uint64_t split_after_pop(struct deque *deque, uint64_t top, uint64_t bottom)
{
    /* relaxed: a request that we miss is repeated. */
    if ((LOAD(deque->request, RELAXED) & TAG_MASK) != REQUEST_HIDING || !may_hide(deque))
        return bottom;
    if (precedes(deque->own_split, bottom))
        return bottom; /* only a request brings us here with tasks still hidden */

    void *label = deque->own_label;
    uint64_t middle = bottom - (bottom - top) / 2;
    uint64_t split = bottom;
    for (; split != middle && split % CHUNK_SLOTS > 1; split--) {
        slot *task = chunks_find(&deque->chunks, split - 1, SLOT_QUEUED);
        if (!task || LOAD(task->label, RELAXED) != label ||
            !chunks_find(&deque->chunks, split - 2, SLOT_QUEUED))
            break; /* D4 */
    }
    return split;
}

/* Pop the holes in [bottom, old_bottom), which lie on `newest`: the pop of Chase and Lev (D2). */
static void pop_holes(struct deque *deque, slot *newest, uint64_t top, uint64_t bottom,
                      uint64_t old_bottom)
{
    move_cursor(deque, bottom % CHUNK_SLOTS == 0 ? NULL : newest + 1);
    uint64_t split = split_after_pop(deque, top, bottom);
    move_split(deque, split);
    uint64_t given_answer = answer(deque);

    /* seq_cst: pairs with deque_peek(). A thief that we do not see here sees the new `split`. */
    top = TOP(deque, SEQ_CST);
    if (!precedes(top, bottom)) {
        advance_top(deque, old_bottom);
        become_empty(deque, old_bottom);
        return;
    }
    if (given_answer == REQUEST_OPEN)
        move_split(deque, bottom);
    else if (!precedes(top, split))
        move_split(deque, top + 1); /* a thief may be about to win this index */

    for (uint64_t index = bottom; index != old_bottom; index++)
        chunks_revive(&deque->chunks, index);
    deque->settled -= old_bottom - bottom;
    arm(deque, given_answer);
}

/* A recursion that ran along the edge of a chunk would be slow at every crossing. So once it has
 * crossed, the holes under the edge stay until it has unwound well below. */
static uint64_t stay_above_edge(uint64_t bottom, uint64_t old_bottom)
{
    uint64_t gap = (0 - bottom) % CHUNK_SLOTS;
    return gap <= (CHUNK_SLOTS + 7) / 8 && gap <= old_bottom - bottom ? bottom + gap : bottom;
}

/* A task has left its slot. Clear away the holes at both ends, and answer the thieves. */
static void tidy(struct deque *deque, bool may_leave_holes)
{
    /* seq_cst: pairs with deque_peek(), whose index must not be hidden under a new label. */
    uint64_t top = TOP(deque, SEQ_CST);
    uint64_t old_bottom = bottom_of(deque);
    uint64_t bottom = old_bottom;
    slot *newest = NULL;
    for (; precedes(top, bottom); bottom--) {
        newest = chunks_find(&deque->chunks, bottom - 1, SLOT_QUEUED);
        if (newest)
            break;
    }
    if (may_leave_holes)
        bottom = stay_above_edge(bottom, old_bottom);

    if (!newest) {
        advance_top(deque, old_bottom);
        become_empty(deque, old_bottom);
    } else if (bottom != old_bottom) {
        pop_holes(deque, newest, top, bottom, old_bottom);
    } else {
        offer_all(deque); /* the pop that uncovers the new hole must be slow (D4) */
        while (precedes(top, bottom) && !chunks_find(&deque->chunks, top, SLOT_QUEUED))
            top++;
        advance_top(deque, top);
    }
}

/* Whether an inline pop of a hidden task was stopped only by a request, which is now answered. */
static bool finish_hidden_pop(struct deque *deque, slot *task)
{
    return LOAD(port_of(deque)->cursor, RELAXED) == task &&
           offer_oldest(deque, index_of(deque, task));
}

static bool take_back(struct deque *deque, slot *task, bool may_leave_holes)
{
    uint64_t index = index_of(deque, task);
    if (LOAD(port_of(deque)->cursor, RELAXED) == task)
        move_cursor(deque, task + 1); /* undo the half of the pop that was inlined */

    /* relaxed: this only decides who runs the task (D3), and the winner needs nothing from the
     * loser. */
    uint64_t queued = tagged(index, SLOT_QUEUED);
    bool ours = LOAD(task->state, RELAXED) == queued &&
                CAS(task->state, queued, tagged(index, SLOT_DONE), RELAXED);
    if (!ours && index + 1 == bottom_of(deque))
        become_empty(deque, index + 1); /* its thief has moved `top` there */
    else
        tidy(deque, may_leave_holes);
    return ours;
}

void *deque_label_of(struct deque *deque, slot *task)
{
    uint64_t split = deque->own_split;
    label_hidden(deque, split, bottom_of(deque));
    return precedes(index_of(deque, task), split) ? LOAD(task->label, RELAXED) : deque->own_label;
}

bool deque_take_back(struct deque *deque, slot *task)
{
    if (finish_hidden_pop(deque, task))
        return true;
    bool ours = take_back(deque, task, true);
    if (ours)
        deque_release(deque, task);
    return ours;
}

void deque_release(struct deque *deque, slot *task)
{
    deque->settled++;
    chunks_spend_alone(&deque->chunks, task);
}

/* seq_cst, here and below: pairs with move_top(), for the tasks and as the first step of D2. */
void deque_allow_batches(struct deque *deque)
{
    if (deque->allows_batches || precedes(deque->own_split, TOP(deque, RELAXED) + STEAL_BATCH))
        return;
    deque->allows_batches = true;
    FETCH_OR(deque->top, TOP_BATCHES, SEQ_CST);
}

static void forbid_batches(struct deque *deque)
{
    if (deque->allows_batches)
        FETCH_AND(deque->top, ~(uint64_t)TOP_BATCHES, SEQ_CST);
    deque->allows_batches = false;
}

bool deque_pop_copy(struct deque *deque, slot *copy)
{
    skua_port_ *port = port_of(deque);
    slot *cursor = LOAD(port->cursor, RELAXED);
    slot *newest = cursor ? cursor - 1 : NULL;
    /* relaxed: a stale `top` only leads us to a slot that a thief has claimed. */
    if (!cursor && precedes(TOP(deque, RELAXED), bottom_of(deque)))
        newest = chunks_find(&deque->chunks, bottom_of(deque) - 1, SLOT_QUEUED);
    if (!newest)
        return false;
    slot_copy_task(copy, newest);
    if (cursor && skua_port_pop_(port, cursor))
        return true;
    forbid_batches(deque);
    if (!take_back(deque, newest, false))
        return false; /* if a thief has the newest, the older ones are gone too */
    deque->settled++;
    chunks_spend(&deque->chunks, newest, 1);
    deque_allow_batches(deque);
    return true;
}

uint64_t deque_unsynced(struct deque *deque)
{
    return (port_of(deque) ? bottom_of(deque) : deque->own_split) - deque->settled;
}

void deque_relabel(struct deque *deque, void *label)
{
    if (port_of(deque))
        offer_all(deque); /* so the first push under the new label is slow, and announced */
    STORE(deque->run_chunk, NULL, RELAXED); /* relaxed: the label publishes it (D6) */
    /* release: pairs with label_of_forced() and peek_in_run(), which then see all of the above. */
    STORE(deque->label, deque->own_label = label, RELEASE);
}

struct retired *deque_shed(struct deque *deque)
{
    skip_to_next_chunk(deque);
    STORE(deque->run_chunk, NULL, RELAXED); /* relaxed: as in chunks_shed() */
    return chunks_shed(&deque->chunks);
}

void deque_destroy(struct deque *deque)
{
    struct retired *storage = chunks_shed(&deque->chunks);
    if (storage)
        storage->dispose(storage);
}
