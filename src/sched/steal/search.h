/* search.h: looking through the victims for a task to steal or a team to enter.
 *
 * A search sweeps the table again and again, each time from a random place on. On a machine with
 * several NUMA nodes, every other sweep keeps to its own, and the first does. A sweep is made in
 * short passes, so that no pass reads every victim (P16).
 */
#pragma once

#include "sched/steal/invite.h"
#include "sched/steal/table.h"
#include "sync/spin.h"

/* Work that is now the finder's to run: a team, or else a task. */
struct stolen_work {
    struct team *team;
    slot *task;
    struct scope *scope; /* in which the task was spawned */
    struct victim *victim;
    bool is_visitors; /* the victim is a visitor */
    bool is_first;    /* of the tasks since its deque was empty */
};

/* In rising order of promise. */
enum search_result {
    SEARCH_NOTHING,
    SEARCH_PENDING, /* there may be work in a moment: a deque is hiding, or work is young */
    SEARCH_FOUND
};

struct sweep {
    struct table_scan scan;
    bool is_local;
    bool has_seen_work;
    bool has_seen_young; /* work that time alone will let it take */
    uint64_t obstacle;   /* the sum of what only another thread can clear: see stall_note() */
};

struct search {
    struct thread_context *context;
    struct worker *worker; /* if it is one that has nothing else in hand; or NULL */
    struct steal_filter filter;
    const slot *awaited;  /* the stolen task that the filter is for, or NULL */
    bool is_between_jobs; /* and so cannot wait for work to age */
    bool is_thorough;     /* each pass is a sweep, and probes the inactive victims too */
    struct spin spin;     /* its `since` is the last sign of work */
    int64_t began;
    int64_t next_pass;
    struct gap gap; /* between sweeps */
    unsigned passes;
    enum search_result result; /* NOTHING only if a whole sweep, and all since, has seen no work */
    struct invitation invitation;
    int64_t invited_until;
    struct stall stall;
    struct sweep sweep;
};

static inline struct search search_begin(struct thread_context *context, struct steal_filter filter)
{
    struct spin spin = spin_begin();
    return (struct search){.context = context,
                           .filter = filter,
                           .spin = spin,
                           .began = spin.now,
                           .result = SEARCH_PENDING};
}

static inline bool search_is_due(const struct search *search)
{
    return search->spin.now >= search->next_pass;
}

static inline bool search_is_between_sweeps(const struct search *search)
{
    return search->sweep.scan.left == 0;
}

/* Follow an invitation, or make one pass unless the last was too recent. While only stalled threads
 * keep it pending, it naps. */
bool search_try(struct search *search, struct stolen_work *stolen);

/* Whether to stop spinning: no work is in sight, nor has been for the pool's spin time. */
bool search_is_spent(const struct search *search);

/* Run what a search has found, on the current context. */
void search_run(struct thread_context *context, const struct stolen_work *stolen);
