/* permits.h: the exact capacity of the injection queue, and its shutdown.
 *
 * Two counters only grow: producers advance `taken`, and consumers `granted`. A job takes a permit
 * while taken < granted. Each side writes its own cache line, and producers read the other one only
 * when their last view of it is used up.
 *
 * An idle worker adds an idle permit, for the job that it is about to start. So a burst is not
 * refused while workers sleep, and a capacity of zero is a direct hand-off. At all times
 *
 *     waiting jobs = taken - granted + capacity + idle permits
 *
 * A producer advances `taken` by compare-and-swap. In a crowd (crowd.h) with plenty of permits
 * left, they all *draw*: they add first, and look afterwards. One that has overshot gives the
 * permit back and tries again the first way, so a permit that it kept from another gets used.
 *
 * Everything here is lock-free. A frozen thread withholds the permits that it asked for.
 */
#pragma once

#include "inject/crowd.h"
#include "os/atomics.h"

#include <skua/base.h>

#define PERMITS_MAX_CAPACITY (UINT64_C(1) << 40)

/* Both counters count in multiples of PERMIT, and keep something else in the bits below. */
#define PERMIT (UINT64_C(1) << 18)
#define PERMITS_CLOSED UINT64_C(1)     /* in `taken` */
#define PERMITS_IDLE_COUNT UINT64_C(1) /* in `granted` */

/* Where that count starts. A worker may use its permit before a producer has posted it. */
#define PERMITS_IDLE_BIAS (PERMIT / 2)

#ifndef DEPARTURE_STRIPES
#define DEPARTURE_STRIPES 16
#endif

/* Permits whose takers have stopped touching the pool. */
struct departures {
    CACHE_ALIGNED ATOMIC(uint64_t) count;
};

struct permits {
    CACHE_ALIGNED ATOMIC(uint64_t) taken;
    ATOMIC(uint64_t) departed_alone; /* see permits_depart() */
    ATOMIC(uint64_t) departed_seen;  /* the sum of the stripes, which may be old */
    struct turns turns;

    /* Producers write these seldom. */
    CACHE_ALIGNED ATOMIC(uint64_t) granted_seen;
    ATOMIC(uint64_t) peak;     /* the most jobs that have waited */
    ATOMIC(uint64_t) peak_due; /* until `taken` is past this, there can be no new peak */
    ATOMIC(bool) is_crowded;   /* producers should draw. relaxed: it may be wrong either way */
    ATOMIC(bool) has_overshot;

    CACHE_ALIGNED ATOMIC(uint64_t) granted;

    CACHE_ALIGNED uint64_t capacity; /* times PERMIT */

    struct departures departed[DEPARTURE_STRIPES]; /* a crowd spreads over them by CPU */
};

enum permit_kind {
    PERMIT_ANY,
    PERMIT_IDLE,     /* only if an idle worker will take the job at once */
    PERMIT_EXCESS,   /* even if it is full */
    PERMIT_OVERDRAWN /* even if it is full or closed: the job was accepted earlier */
};

void permits_init(struct permits *permits, size_t capacity);

/* Take a permit for a job: SKUA_OK, SKUA_FULL or SKUA_SHUTDOWN. Success is a seq_cst operation, and
 * must be followed by permits_depart(). */
skua_status permits_take(struct permits *permits, enum permit_kind kind);

/* The same under PERMIT_ANY, for as many of `*count` jobs as leave `reserved` permits for others.
 * After SKUA_OK, `*count` is how many that was. */
skua_status permits_take_some(struct permits *permits, size_t *count, uint64_t reserved);

/* Whether a call that was refused may have held a permit for a moment. */
static inline bool permits_have_overshot(struct permits *permits)
{
    return LOAD(permits->has_overshot, RELAXED); /* relaxed: it matters only to its writer */
}

/* The last touch of the pool by one that took `count` permits. Its jobs may have ended long ago. */
void permits_depart(struct permits *permits, size_t count);

/* seq_cst, in the three below: pairs with permits_take() and permits_waiting(). A producer that is
 * about to sleep on a full queue sees the permit, or the caller's next load sees that producer. */

/* A job has left the queue, other than on an idle permit. */
static inline void permits_give(struct permits *permits)
{
    FETCH_ADD(permits->granted, PERMIT, SEQ_CST);
}

static inline void permits_add_idle(struct permits *permits)
{
    FETCH_ADD(permits->granted, PERMIT + PERMITS_IDLE_COUNT, SEQ_CST);
}

/* A worker with an idle permit has taken a job out of the queue. */
static inline void permits_use_idle(struct permits *permits)
{
    FETCH_SUB(permits->granted, PERMITS_IDLE_COUNT, SEQ_CST);
}

/* Take an idle permit back, to do something else. False if a job has entered that may need it. */
bool permits_recall_idle(struct permits *permits);

/* Take it back in any case. Such a job then waits beyond the capacity. */
void permits_revoke_idle(struct permits *permits);

/* Refuse every later permits_take(). */
void permits_close(struct permits *permits);

bool permits_are_closed(struct permits *permits);

/* How many jobs hold a permit, also if they are not in the queue yet. Never too low. */
uint64_t permits_waiting(struct permits *permits);

/* After a take that may have set a new peak. The takes of new jobs see to it themselves, but after
 * the first 1024 for at most one in 16: the peak may then be up to 15 too low. Unless the
 * take `may_exceed` the capacity, what lies beyond that is put down to draws that overshoot. */
void permits_note_peak(struct permits *permits, bool may_exceed);

/* A hint for a producer that is biding its time: it rises by PERMIT for each one given back. */
uint64_t permits_granted(struct permits *permits);

/* Whether permits_take() would say anything but SKUA_FULL. */
bool permits_would_answer(struct permits *permits);

/* Changes whenever a permit is taken. */
uint64_t permits_epoch(struct permits *permits);

bool permits_are_unused(struct permits *permits);
