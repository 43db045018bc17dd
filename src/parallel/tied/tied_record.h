/* tied_record.h: what tied tasks, their groups and their runners consist of. See tied_task.h. */
#pragma once

#include "parallel/arena.h"
#include "parallel/gangs/gang_record.h"
#include "parallel/node.h"
#include "parallel/report.h"

/* The children that a task has made outside any group of its own, or in one (TT2). Ready when
 * zeroed. */
struct brood {
    uint64_t count; /* its thread's: those made, less those that have ended there */
    ATOMIC(uint64_t) ended_elsewhere; /* `count` is taken from this once they are orphans */
    bool is_orphaned;                 /* its thread's */
};

/* Some tasks, and all that descend from them. Thieves read the first line (TT4). */
struct tied_group {
    CACHE_ALIGNED ATOMIC(struct tied_group *) outer;
    ATOMIC(struct tied_task *) opener;
    struct tied_runner *runner; /* the opener's */
    struct brood *outer_brood;
    CACHE_ALIGNED struct brood brood;
    ATOMIC(uint64_t) orphaned_broods; /* and the credits that runners hold (TT3) */
};

/* What keeps a task off the quick paths. */
enum {
    TIED_IS_ORDERED = 1,
    TIED_IS_DETACHED = 2, /* it ends only once it has been fulfilled too */
    TIED_IS_AWAITED = 4,  /* its maker will run it, once it is ready */
    TIED_HAS_RUN = 8,
    TIED_HAS_FLOW = 16
};

/* A record belongs to one runner for good, and is never anything but a task (TT4). Its atomic
 * fields are for thieves, and relaxed unless they say otherwise. */
struct tied_task {
    struct node node; /* its counter joins a detached task's body and its fulfilment */
    void (*fn)(void *);
    void *arg;
    ATOMIC(struct tied_task *) parent;
    struct brood *counted_in;
    ATOMIC(struct tied_group *) group; /* the innermost, of its own or else its parent's */

    struct tied_runner *maker;
    uint8_t traits;
    ATOMIC(bool) is_ready; /* if it is awaited */
    ATOMIC(bool) is_unfulfilled;
    struct ordered_task *ordered;
    struct tied_flow *flow; /* of its children, or kept from an earlier task's */

    /* From its start on */
    ATOMIC(uint64_t) generation;
    ATOMIC(struct tied_task *) anchor; /* the nearest ancestor that it was stolen from, if any */
    ATOMIC(uint64_t) anchor_generation;
    /* From this index on, its runner's deque has only its descendants. Before its start, this tells
     * a timeline's arrows to it from those to the record's earlier tasks. */
    uint64_t mark;
    struct brood *next_brood; /* for its next child */
    struct brood brood;
};

/* What a runner has yet to tell others. It waits only while that cannot hold anybody up (TT5). */
struct debts {
    struct brood *brood;
    struct tied_task *parent;
    struct tied_runner *maker; /* the parent's runner, which has made all of the brood */
    uint64_t ended;
    struct report report; /* for the parent's flow */
    struct tied_task *newest_record;
    struct tied_task *oldest_record;

    struct tied_group *group;
    uint64_t credits;
};

struct tied_runner;

/* Calls task->fn(task->arg), as the layer above sees fit. */
typedef void (*tied_call_fn)(struct tied_runner *runner, struct tied_task *task);

/* One member's. Its own thread's, unless it says otherwise. */
struct tied_runner {
    struct participant participant;
    CACHE_ALIGNED struct gang_member *thread; /* NULL if it is alone. Others read it to wake it. */
    tied_call_fn call;
    size_t record_size;

    CACHE_ALIGNED struct tied_task *unused;
    uint64_t deep_from;     /* a push below this index leaves the deque shallow */
    unsigned at_once;       /* how many tasks on its stack have been run at once */
    bool defers;            /* by choice, and not only what it cannot run at once */
    bool has_put_off;       /* a task that it would rather have run at once */
    bool has_used_deque;    /* since it was last drained */
    struct tied_wait *wait; /* for which it is looking at others' tasks */
    struct debts debts;
    struct tied_task *came_back;
    struct arena arena;
    struct tied_flow *flows; /* that its tasks have opened */
    unsigned making_room;    /* how many tasks on its stack are running children to make room */
    unsigned detached;       /* how many such tasks it has made */
    struct ready_nodes ready;

    /* Any thread's */
    CACHE_ALIGNED ATOMIC(struct node *) returned;
    ATOMIC(uint64_t) parkers; /* if it is alone */
};

static inline struct tied_task *tied_task_of(const struct node *node)
{
    return CONTAINER_OF(node, struct tied_task, node);
}

static inline struct tied_task *tied_parent_of(const struct tied_task *task)
{
    return LOAD(task->parent, RELAXED);
}

static inline struct tied_group *tied_group_of(const struct tied_task *task)
{
    return LOAD(task->group, RELAXED);
}

static inline struct tied_group *tied_outer_group(const struct tied_group *group)
{
    return LOAD(group->outer, RELAXED);
}

static inline bool brood_has_ended(const struct brood *brood)
{
    /* seq_cst: pairs with tied_settle(), for their writes and for the decision to sleep. */
    return brood->count == LOAD(brood->ended_elsewhere, SEQ_CST);
}
