/* searcher.h: the state of one search, and the steps that it takes whatever it has found. */
#pragma once

#include "sched/sched.h"
#include "sched/steal/invite.h"
#include "sched/steal/table.h"
#include "sync/spin.h"

/* Work that is now the finder's to run: a team, or else a task. */
struct stolen_work {
    struct team *team;
    struct participation participation; /* if the team has shares; or else zero */
    slot *task;
    struct scope *scope; /* in which the task was spawned */
    struct victim *victim;
    bool is_visitors; /* the victim is a visitor */
    bool is_home;     /* the share is the finder's own */
    bool is_workers;  /* the finder is a worker with nothing else in hand */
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
    bool has_seen_young;    /* work that time alone will let it take */
    bool has_disturbed;     /* the holders of a loop's shares */
    bool wants_second_look; /* for a home to adopt, which a wide gap would always miss */
    bool is_second_look;
    uint64_t obstacle; /* the sum of what only another thread can clear: see stall_note() */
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
    int64_t next_probe; /* of the loop that the worker has just left */
    struct gap gap;     /* between sweeps */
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

static inline enum search_result search_best(enum search_result a, enum search_result b)
{
    return a > b ? a : b;
}

static inline bool search_is_too_young(struct search *search, struct age *age)
{
    bool is_young = !age_allows_sharing(age, search->spin.now);
    search->sweep.has_seen_young |= is_young;
    return is_young;
}

/* The losers of a race would only meet again, so they spread out. */
static inline enum search_result search_lose_race(struct search *search)
{
    size_t crowd = idle_awake(idle_word(&search->context->sched->idle));
    search->next_pass = search->spin.now + gap_after_race(&search->gap, crowd);
    return SEARCH_PENDING;
}

/* False if a job needs this worker. Its producer may not have put it in the queue yet. */
static inline bool search_recall_idle_permit(struct search *search)
{
    struct worker *worker = search->worker;
    if (!worker || injector_recall_idle_permit(worker_sched(worker)->injector, &worker->consumer))
        return true;
    search->sweep.obstacle++;
    return false;
}
