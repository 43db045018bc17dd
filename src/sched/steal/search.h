/* search.h: looking through the victims for a task to steal or a team to join. */
#pragma once

#include "inject/injector.h"
#include "sched/thread_context.h"
#include "sync/spin.h"

/* How long an owner has to answer before a thief pays for a membarrier: a few times its cost. */
#define OWNER_TIMEOUT (10 * MICROSECOND)

/* The longest that a worker with nothing else in hand goes without a pass. */
#define LONGEST_GAP (16 * MICROSECOND)

/* Work that is now the finder's to run: a team, or else a task. */
struct stolen_work {
    struct team *team;
    slot *task;
    struct scope *scope; /* in which the task was spawned */
    struct victim *victim;
};

/* In rising order of promise. */
enum search_result {
    SEARCH_NOTHING,
    SEARCH_PENDING, /* there may be work in a moment: a deque is hiding, or a team is young */
    SEARCH_FOUND
};

/* A series of passes over the table. */
struct search {
    struct thread_context *context;
    struct consumer *consumer; /* a worker's, if it may have an idle permit out */
    struct steal_filter filter;
    struct spin spin;    /* its `since` is the last sign of work */
    bool is_thorough;    /* looks at inactive victims too, as a bit may be about to come back */
    bool is_single_pass; /* makes one pass only, and so cannot back off */
    int64_t next_pass;
    int64_t gap;
    enum search_result result; /* of the last pass, as are the next two */
    uint64_t obstacle;         /* the sum of what only another thread can clear: see stall_note() */
    bool waits_for_time;       /* time alone will let it take something */
    struct stall stall;
};

static inline struct search search_begin(struct thread_context *context, struct steal_filter filter)
{
    return (struct search){.context = context, .filter = filter, .spin = spin_begin()};
}

static inline bool search_is_due(const struct search *search)
{
    return search->spin.now >= search->next_pass;
}

/* Make one pass, unless the last one was too recent. A waiter starts at its own last thief, and
 * anyone else at a random victim. While only stalled threads keep it pending, it naps. */
bool search_try(struct search *search, struct stolen_work *stolen);

/* Whether to stop spinning: the last pass saw nothing, nor did any for the pool's spin time. */
bool search_is_spent(const struct search *search);

/* Run what a search has found, on the current context. */
void search_run(struct thread_context *context, const struct stolen_work *stolen);
