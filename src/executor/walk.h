/* walk.h: a waiter's depth-first search of what a composite is waiting for.
 *
 * A job comes after whatever it depends on, and the search keeps its place while the waiter runs
 * one. So one *round* runs a whole graph of futures, and passes each of them once.
 */
#pragma once

#include "executor/future.h"
#include "sync/tuning.h"

struct candidate {
    skua_future *future;
    bool is_optional; /* the wait may end without it, as when it lies behind a when-any */
};

struct walk_step {
    skua_future *future; /* a handle */
    uint32_t next;       /* how many of the futures that it waits for have been looked at */
    bool is_optional;
};

/* Addresses, which are only compared. Empty when zeroed. */
struct address_set {
    uintptr_t *slots;
    size_t count;
    unsigned bits; /* it has 2^bits slots, if any */
};

struct walk {
    struct walk_step *steps; /* each waits for the next, unless that began a search of its own */
    size_t depth;
    size_t capacity;           /* 0 between rounds, when `steps` and `passed` mean nothing */
    struct address_set passed; /* in this round */
    bool follows_dependencies; /* of jobs too, and not only the inputs of composites */
    bool has_gaps;             /* in this round, for lack of memory */
    bool has_met_promise;      /* in this round */
    struct walk_step first_steps[WALK_STEPS_WITHOUT_MEMORY];
};

static inline void walk_init(struct walk *walk)
{
    walk->depth = walk->capacity = 0;
    walk->has_gaps = walk->has_met_promise = false;
}

static inline bool walk_is_over(const struct walk *walk)
{
    return walk->depth == 0;
}

/* Whether a round has begun, and has yet to be ended. */
static inline bool walk_is_in_round(const struct walk *walk)
{
    return walk->capacity > 0;
}

/* Go on from a future of which the caller has a handle, unless this round has passed it. `parker`
 * is as in walk_next(). */
void walk_enter(struct walk *walk, struct candidate candidate, struct parker *parker);

/* A handle of the next pending job, or NULL at the end of the round. `parker`, unless it is NULL,
 * is woken when a job that it has come to on the way comes due, or waits for something new. */
struct candidate walk_next(struct walk *walk, struct parker *parker);

/* Have walk_next() give that job again. The caller keeps its handle. */
void walk_put_back(struct walk *walk, struct candidate candidate);

/* After a pause: leave what lies behind a future that has settled meanwhile. */
void walk_prune(struct walk *walk);

/* End the round, and free its memory. */
void walk_end_round(struct walk *walk);
