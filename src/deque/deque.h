/* deque.h: one thread's ready tasks. A Chase-Lev deque whose owner seldom fences.
 *
 *         top              split             cursor
 *     ... | offered tasks  | hidden tasks    | free slots ...
 *
 * [top, split) is the textbook deque, with `split` as its bottom. Above it the owner pushes and
 * pops through a port (skua/port.h) with plain stores. A thief that finds nothing offered asks,
 * by closing the port's limits; the owner's next operation then offers everything. If the owner
 * stays silent, the thief supplies the missing fence with membarrier, reads the cursor, and makes
 * the offer itself.
 *
 * D1  `top` only grows, and only by compare-and-swap. It has 64 bits, so a stale thief loses.
 * D2  Before the owner takes an offered or forced index back, it lowers `split`, overwrites
 *     `request`, and then reads `top`, all seq_cst. If nothing is left below, it advances `top`.
 * D3  A task is run by whoever moves its slot out of SLOT_QUEUED, or by the owner if it was popped
 *     while hidden. So the owner can claim a buried task in place, and leave a hole.
 * D4  Hidden tasks lie in the cursor's chunk, past its first slot, have no hole directly under
 *     them, and carry the deque's current label.
 *     An offered task has its label in its slot.
 * D5  While `request` is OPEN or FORCED the limits are closed, and thieves see every task. The
 *     owner starts to hide only after a push, or after a pop that saw a task left for thieves.
 *
 * Pushes and pops are lock-free but for growth, which allocates. A steal fails only if another
 * thread took a task. Nothing here sleeps or wakes a thread.
 */
#pragma once

#include "deque/chunks.h"

/* The tag of `request`. */
enum request_state {
    REQUEST_OPEN,   /* by the owner: nothing is hidden. Always so where membarrier is refused. */
    REQUEST_HIDING, /* by the owner, with a number that is never used again */
    REQUEST_ASKED,  /* by a thief, keeping that number */
    REQUEST_FORCED  /* by a thief, after its barrier, with the cursor's index */
};

/* Ready, and attached to no port, when zeroed. */
struct deque {
    CACHE_ALIGNED ATOMIC(uint64_t) top;
    ATOMIC(uint64_t) split;
    ATOMIC(uint64_t) request;
    ATOMIC(int64_t) asked_at;
    ATOMIC(skua_port_ *) port;

    CACHE_ALIGNED ATOMIC(void *) label;
    struct chunks chunks;
    uint64_t answers; /* numbers the HIDING states */
    uint64_t settled; /* the bottom, less the tasks that await their sync */
};

/* Close the limits, which sends the port's next push and next pop down the slow path. */
static inline void port_request(skua_port_ *port)
{
    /* seq_cst: pairs with the stores in arm(), which could otherwise erase a request unnoticed. */
    STORE(port->push_limit, 0, SEQ_CST);
    STORE(port->pop_limit, UINTPTR_MAX, SEQ_CST);
}

/* --- The owner's end --- */

/* Work through `port`, which must be zeroed or detached. Its memory must last until it has been
 * detached and hazard_wait() has returned for it. */
void deque_attach(struct deque *deque, skua_port_ *port);

/* Offer everything and let go of the port. The tasks stay, and another owner may attach. */
void deque_detach(struct deque *deque);

/* The slot to fill when the cursor is NULL. NULL if memory has run out. */
slot *deque_find_slot(struct deque *deque);

/* Finish a push that skua_port_push_() could not. It ends with a seq_cst store that has offered
 * the task, so the caller may go on to look for sleepers. */
void deque_finish_push(struct deque *deque);

/* The label under which `task` was pushed. It is true only if it has been asked before every
 * deque_take_back(), which may step over stolen tasks that were never offered. */
void *deque_label_of(struct deque *deque, slot *task);

/* Finish a pop that skua_port_pop_() could not, of any task. True if the task is the caller's to
 * run. If not, a thief has it: wait for slot_is_done(), and then call deque_release(). */
bool deque_take_back(struct deque *deque, slot *task);

void deque_release(struct deque *deque, slot *task);

/* Take the newest task of a deque whose tasks nobody syncs, by value. False if it is empty. */
bool deque_pop_copy(struct deque *deque, slot *copy);

/* How many tasks have been pushed, and neither taken back nor released. It may be detached. */
uint64_t deque_unsynced(struct deque *deque);

/* Give `label` to the tasks that are pushed from now on. Thieves choose by it. The deque may be
 * detached. */
void deque_relabel(struct deque *deque, void *label);

/* Give up the storage of a detached deque that has no unsynced task. NULL if it has none. */
struct retired *deque_shed(struct deque *deque);

/* Free the storage at once. No thief may remain. */
void deque_destroy(struct deque *deque);

/* --- The thieves' end: any thread, in a read section --- */

enum deque_view {
    DEQUE_QUIET,  /* empty, and the next push will take the slow path */
    DEQUE_HIDING, /* nothing is offered, but the owner may have more */
    DEQUE_OFFERS  /* see the peek */
};

struct peek {
    uint64_t index;
    uint64_t end; /* of all that was on offer */
    slot *task;   /* NULL for a hole, which a steal clears away */
    void *label;  /* belonged to the task at some time in this read section */
};

enum deque_view deque_peek(struct deque *deque, struct peek *oldest);

/* Try to take what was peeked at. If that succeeds, the label was the task's all along. */
bool deque_steal(struct deque *deque, const struct peek *oldest);

/* The same, in a deque whose tasks nobody syncs. The slot is not needed afterwards. */
bool deque_steal_copy(struct deque *deque, const struct peek *oldest, slot *copy);

/* Ask a hiding owner to offer its tasks, or offer them for it if it was asked `timeout` ago.
 * Returns a number that stays the same for as long as the request goes unanswered. */
uint64_t deque_ask(struct deque *deque, int64_t now, int64_t timeout);

/* The thief's last touch of a stolen slot. It needs no read section. */
void slot_finish(slot *task);

static inline bool slot_is_done(const slot *task)
{
    /* seq_cst: pairs with slot_finish(), for the result and for the waiter's decision to sleep. */
    return (LOAD(task->state, SEQ_CST) & TAG_MASK) == SLOT_DONE;
}
