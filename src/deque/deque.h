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
 * D1  `top` only grows, and only by compare-and-swap. It has 62 bits, so a stale thief loses.
 * D2  Before the owner takes an offered or forced index back, it lowers `split`, overwrites
 *     `request`, and then reads `top`, all seq_cst. If nothing is left below, it advances `top`.
 * D3  A task is run by whoever moves its slot out of SLOT_QUEUED, or by the owner if it was popped
 *     while hidden. So the owner can claim a buried task in place, and leave a hole.
 * D4  Hidden tasks lie in the cursor's chunk, past its first slot, have no hole directly under
 *     them, and carry the deque's current label.
 *     An offered task has its label in its slot.
 * D5  While `request` is OPEN or FORCED the limits are closed, and thieves see every task. The
 *     owner starts to hide only after a push, or after a pop that saw a task left for thieves.
 * D6  The tasks from `run_start` to the end of its chunk lie in `run_chunk`, and have the current
 *     label. So most steals read nothing but the first cache line before they claim the slot. The
 *     owner moves `run_start` out of the way before it changes the chunk or the label.
 * D7  While `top` is tagged TOP_BATCHES, a thief may take up to STEAL_BATCH offered tasks with one
 *     exchange. The owner clears the tag before it lowers `split`. It sets the tag only while that
 *     many are offered, so even a thief that has slept through both takes only what is on offer.
 *
 * Pushes and pops are lock-free but for growth, which allocates. A steal fails only if another
 * thread took a task. Nothing here sleeps or wakes a thread.
 */
#pragma once

#include "deque/chunks.h"
#include "sync/tuning.h"

/* The tag of `request`. */
enum request_state {
    REQUEST_OPEN,   /* by the owner: nothing is hidden. Always so where membarrier is refused. */
    REQUEST_HIDING, /* by the owner, with a number that is never used again */
    REQUEST_ASKED,  /* by a thief, keeping that number */
    REQUEST_FORCED  /* by a thief, after its barrier, with the cursor's index */
};

#define TOP_BATCHES 1U

/* Ready, and attached to no port, when zeroed. */
struct deque {
    CACHE_ALIGNED ATOMIC(uint64_t) top; /* tagged (D7) */
    ATOMIC(uint64_t) split;
    ATOMIC(uint64_t) request;
    ATOMIC(void *) label;
    ATOMIC(uint64_t) run_start; /* D6 */
    ATOMIC(slot *) run_chunk;
    ATOMIC(int64_t) asked_at;

    CACHE_ALIGNED ATOMIC(skua_port_ *) port;
    struct chunks chunks;

    /* The owner's. Thieves keep taking the first line, so it has copies of what it wrote there. */
    CACHE_ALIGNED uint64_t own_split;
    void *own_label;
    bool is_hiding;       /* `request` is not OPEN */
    bool allows_batches;  /* `top` may be tagged */
    unsigned open_pushes; /* to go before it hides tasks again */
    uint64_t answers;     /* numbers the HIDING states */
    uint64_t settled;     /* the bottom, less the tasks that await their sync */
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

/* Hide nothing until the next push. */
void deque_offer_all(struct deque *deque);

/* The index of the next push. relaxed: only the owner changes the cursor, or a slot's index. */
static inline uint64_t deque_bottom(const struct deque *deque, const skua_port_ *port)
{
    slot *cursor = LOAD(port->cursor, RELAXED);
    return cursor ? untagged(LOAD(cursor->state, RELAXED), deque->own_split) : deque->own_split;
}

/* The index of the oldest task, as a hint. */
static inline uint64_t deque_top(const struct deque *deque)
{
    return untagged(LOAD(deque->top, RELAXED), deque->own_split);
}

/* Hide nothing for at least this many pushes, from the next slow one on. */
static inline void deque_stay_open(struct deque *deque, unsigned pushes)
{
    if (deque->open_pushes < pushes)
        deque->open_pushes = pushes;
}

/* The label under which `task` was pushed. It is true only if it has been asked before every
 * deque_take_back(), which may step over stolen tasks that were never offered. */
void *deque_label_of(struct deque *deque, slot *task);

/* Finish a pop that skua_port_pop_() could not, of any task. True if the task is the caller's to
 * run. If not, a thief has it: wait for slot_is_done(), and then call deque_release(). */
bool deque_take_back(struct deque *deque, slot *task);

void deque_release(struct deque *deque, slot *task);

/* Take the newest task of a deque whose tasks nobody syncs, by value. False if it is empty. */
bool deque_pop_copy(struct deque *deque, slot *copy);

/* In such a deque, after a slow push: let thieves take batches, if enough is on offer (D7). */
void deque_allow_batches(struct deque *deque);

/* How many tasks have been pushed, and neither taken back nor released. It may be detached. */
uint64_t deque_unsynced(struct deque *deque);

/* Give `label` to the tasks that are pushed from now on. Thieves choose by it. The deque may be
 * detached. */
void deque_relabel(struct deque *deque, void *label);

static inline size_t deque_bytes(const struct deque *deque)
{
    return deque->chunks.bytes;
}

/* Grow to this many chunks, as far as memory allows, and never again. */
static inline void deque_fix(struct deque *deque, size_t chunks)
{
    chunks_fix(&deque->chunks, chunks);
}

/* Give up the storage of a detached deque that has no unsynced task. NULL if it has none. */
struct retired *deque_shed(struct deque *deque);

/* Free the storage at once. No thief may remain. */
void deque_destroy(struct deque *deque);

/* --- The thieves' end: any thread, in a read section --- */

enum deque_view {
    DEQUE_QUIET,    /* empty, and the next push will take the slow path */
    DEQUE_HIDING,   /* nothing is offered, but the owner may have more */
    DEQUE_OFFERS,   /* see the peek */
    DEQUE_CONTENDED /* it offered a task, but another thread has just taken that */
};

struct peek {
    uint64_t top; /* as it was read */
    uint64_t index;
    uint64_t end;    /* of all that was on offer */
    bool is_offered; /* and not just forced into view */
    bool is_first;   /* since the deque was empty */
    slot *task;      /* a hole, which a steal clears away, may be NULL */
    void *label;     /* belonged to the task at some time in this read section */
};

enum deque_view deque_peek(struct deque *deque, struct peek *oldest);

/* Whether nobody has taken it since. seq_cst: as in deque_peek(). */
static inline bool deque_still_offers(struct deque *deque, const struct peek *oldest)
{
    return LOAD(deque->top, SEQ_CST) == oldest->top;
}

/* Try to take what was peeked at. If that succeeds, the label was the task's all along. */
bool deque_steal(struct deque *deque, const struct peek *oldest);

/* The same in a deque whose tasks nobody syncs, and by value. Where the owner allows it, it takes
 * up to half of those on offer, and `most`, which is from 1 to STEAL_BATCH. Returns how many. */
size_t deque_steal_copies(struct deque *deque, const struct peek *oldest, slot *copies,
                          size_t most);

#define MOST_SILENT_OWNERS 64

struct silent_owner {
    struct deque *deque;
    skua_port_ *port;
    uint64_t asked;
};

/* Owners that have not answered in time. Their ports are kept from being freed until the set is
 * given to deque_force() or deque_leave_alone(). */
struct silent_owners {
    size_t count;
    struct silent_owner each[MOST_SILENT_OWNERS];
};

/* Ask a hiding owner to offer tasks. If it was asked `timeout` ago, add it to `silent`; only one
 * thief does in each such time. Returns a number that stays the same for as long as the request
 * goes unanswered. */
uint64_t deque_ask(struct deque *deque, int64_t now, int64_t timeout, struct silent_owners *silent);

/* Whether the first of them has a hidden task. Without a barrier it may be wrongly false. */
bool deque_seems_to_hide(const struct silent_owners *silent);

/* Offer their hidden tasks for them, with one barrier for all. */
void deque_force(struct silent_owners *silent);

void deque_leave_alone(struct silent_owners *silent);

/* Ask one owner, and force it if it is silent. */
static inline uint64_t deque_demand(struct deque *deque, int64_t now, int64_t timeout)
{
    struct silent_owners silent;
    silent.count = 0;
    uint64_t asked = deque_ask(deque, now, timeout, &silent);
    deque_force(&silent);
    return asked;
}

/* A thief leaves its number in a stolen slot, once it has read the task's function from there. To
 * the owner it is a hint, so relaxed. */
static inline void slot_note_thief(slot *task, uint32_t thief)
{
    STORE(task->run, (void (*)(void *)) ~(uintptr_t)thief, RELAXED);
}

static inline uint32_t slot_thief(const slot *task)
{
    return (uint32_t) ~(uintptr_t)LOAD(task->run, RELAXED);
}

/* The thief's last touch of a stolen slot. It needs no read section. */
void slot_finish(slot *task);

static inline bool slot_is_done(const slot *task)
{
    /* seq_cst: pairs with slot_finish(), for the result and for the waiter's decision to sleep. */
    return (LOAD(task->state, SEQ_CST) & TAG_MASK) == SLOT_DONE;
}
