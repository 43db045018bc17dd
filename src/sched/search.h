/* search.h: looking through other lanes for a task to steal or a team to join. */
#ifndef SKUA_SCHED_SEARCH_H
#define SKUA_SCHED_SEARCH_H

#include "sched/lane.h"
#include "sched/spin.h"

/* How long an owner has to answer before a thief pays for a membarrier: a few times its cost. */
#define OWNER_PATIENCE (10 * MICROSECOND)

/* The longest that a worker with nothing else in hand goes without a pass. */
#define LONGEST_GAP (16 * MICROSECOND)

/* Work that is now the finder's to run: a team, or else a task. */
struct loot {
    struct team *team;
    slot *task;
    struct scope *scope; /* in which the task was spawned */
    struct lane *victim;
};

/* In rising order of promise. */
enum search_result {
    SEARCH_NOTHING,
    SEARCH_PENDING, /* there may be work in a moment: a deque is hiding, or a team is young */
    SEARCH_FOUND
};

/* A series of passes over the table. */
struct search {
    struct lane *lane;
    struct reach reach;
    struct spin spin; /* its `since` is the last sign of work */
    bool is_thorough; /* looks at lanes without a mark too, as one may be about to come back */
    bool is_hasty;    /* makes one pass only, and so cannot be wary */
    int64_t next_pass;
    int64_t gap;
    enum search_result result; /* of the last pass, as are the next two */
    uint64_t obstacle;         /* the sum of what only another thread can clear: see stall_note() */
    bool work_is_ripening;     /* time alone will let it take something */
    struct stall stall;
};

static inline struct search search_begin(struct lane *lane, struct reach reach)
{
    return (struct search){.lane = lane, .reach = reach, .spin = spin_begin()};
}

static inline bool search_is_due(const struct search *search)
{
    return search->spin.now >= search->next_pass;
}

/* Make one pass, unless the last one was too recent. A waiter starts at its own last thief, and
 * anyone else at a random victim. While only stalled threads keep it pending, it naps. */
bool search_try(struct search *search, struct loot *loot);

/* Whether to stop spinning: the last pass saw nothing, nor did any for the pool's spin time. */
bool search_is_spent(const struct search *search);

/* Run what a search has found, on the current lane. */
void search_run(struct lane *lane, const struct loot *loot);

/* Whether a lane that has one of `marks` has work, or might be hiding some. */
bool search_sees_work(struct sched *sched, uint64_t marks);

#endif
