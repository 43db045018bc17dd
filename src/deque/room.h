/* room.h: the exact capacity of the injection queue, and its shutdown.
 *
 * Two counters only grow: producers advance `taken`, and consumers `granted`. A job enters while
 * taken < granted. Each side writes its own cache line, and producers read the other one only when
 * their last view of it is used up.
 *
 * An idle worker lends the room one unit, for the job that it is about to start. So a burst is not
 * refused while workers sleep, and a capacity of zero is a direct hand-off. At all times
 *
 *     waiting jobs = taken - granted + capacity + loans
 *
 * Everything here is lock-free. A frozen thread withholds one unit.
 */
#ifndef SKUA_DEQUE_ROOM_H
#define SKUA_DEQUE_ROOM_H

#include "os/atomics.h"

#include <skua/base.h>

#define ROOM_MAX_CAPACITY (UINT64_C(1) << 40)

/* Both counters count in units, and keep something else in the bits below. */
#define ROOM_UNIT (UINT64_C(1) << 18)
#define ROOM_CLOSED UINT64_C(1) /* in `taken` */
#define ROOM_LOAN UINT64_C(1)   /* in `granted` */

struct room {
    CACHE_ALIGNED ATOMIC(uint64_t) taken;
    ATOMIC(uint64_t) granted_seen;
    ATOMIC(uint64_t) departed; /* units whose takers have stopped touching the pool */
    ATOMIC(uint64_t) peak;     /* the most jobs that have waited */
    ATOMIC(uint64_t) peak_due; /* until `taken` is past this, there can be no new peak */

    CACHE_ALIGNED ATOMIC(uint64_t) granted;

    CACHE_ALIGNED uint64_t capacity; /* in units */
};

enum room_limit {
    ROOM_ANY,
    ROOM_LENT,     /* only if an idle worker will take the job at once */
    ROOM_EXCESS,   /* even if it is full */
    ROOM_OVERDRAWN /* even if it is full or closed: the job was accepted earlier */
};

void room_init(struct room *room, size_t capacity);

/* Take a unit for a job: SKUA_OK, SKUA_FULL or SKUA_SHUTDOWN. Success is a seq_cst operation, and
 * must be followed by room_depart(). */
skua_status room_take(struct room *room, enum room_limit limit);

/* The same under ROOM_ANY, leaving `reserved` units for others. */
skua_status room_take_surplus(struct room *room, uint64_t reserved);

/* The last touch of the pool by a caller of room_take(). Its job may have ended long before. */
static inline void room_depart(struct room *room)
{
    /* release: pairs with room_is_deserted(), after which the pool is freed. */
    FETCH_ADD(room->departed, ROOM_UNIT, RELEASE);
}

/* seq_cst, in the three below: pairs with room_take() and room_waiting(). A producer that is about
 * to sleep on a full room sees the unit, or the caller's next load sees that producer. */

/* A job has left the queue, other than to a lender. */
static inline void room_give(struct room *room)
{
    FETCH_ADD(room->granted, ROOM_UNIT, SEQ_CST);
}

static inline void room_lend(struct room *room)
{
    FETCH_ADD(room->granted, ROOM_UNIT + ROOM_LOAN, SEQ_CST);
}

/* A lender has taken a job out of the queue. */
static inline void room_use_loan(struct room *room)
{
    FETCH_SUB(room->granted, ROOM_LOAN, SEQ_CST);
}

/* Take a loan back, to do something else. False if a job has entered on the strength of it. */
bool room_recall_loan(struct room *room);

/* Take it back in any case. Such a job then waits beyond the capacity. */
void room_default_on_loan(struct room *room);

/* Refuse every later room_take(). */
void room_close(struct room *room);

bool room_is_closed(struct room *room);

/* How many jobs hold a unit, also if they are not in the queue yet. Never too low. */
uint64_t room_waiting(struct room *room);

void room_note_peak(struct room *room);

/* After queueing a job. It reads the consumers' line only when the peak may have been passed, and
 * after the first 1024 jobs for at most one in 16: the peak may then be up to 15 too low. */
static inline void room_watch_peak(struct room *room)
{
    /* relaxed: statistics order nothing. */
    if (precedes(LOAD(room->peak_due, RELAXED), LOAD(room->taken, RELAXED)))
        room_note_peak(room);
}

/* A hint for a producer that is biding its time: it rises by ROOM_UNIT for each unit given back. */
uint64_t room_granted(struct room *room);

/* Whether room_take() would say anything but SKUA_FULL. */
bool room_would_answer(struct room *room);

/* Changes whenever a unit is taken. */
uint64_t room_epoch(struct room *room);

bool room_is_deserted(struct room *room);

#endif
