/* lane.h: one thread's place in one pool, whether it is a worker there or a visitor.
 *
 * A thread holds a lane in each pool that it is inside. One of them is current: that one's deque
 * is attached to the thread's port, and receives its spawns. Other threads reach a lane through
 * the table, in a read section. Fields without ATOMIC belong to the holder unless marked.
 */
#ifndef SKUA_SCHED_LANE_H
#define SKUA_SCHED_LANE_H

#include "deque/deque.h"
#include "deque/ring.h"
#include "os/doorbell.h"
#include "os/thread_exit.h"
#include "sched/scope.h"
#include "sched/tally.h"
#include "sched/team_tree.h"
#include "sched/wary.h"

#include <assert.h>
#include <skua/fork.h>

struct frame;
struct sched;
struct team;

struct lane {
    struct deque deque;

    CACHE_ALIGNED ATOMIC(struct team *) teams; /* its first team records, open or not */
    struct team_tree team_tree;                /* the others */
    ATOMIC(const void *) awaiting;             /* the key of the wait in which it sleeps */
    ATOMIC(bool) summoned;                     /* taken off the list of sleepers */
    ATOMIC(int) waker_cpu;                     /* of the other thread that did so, or -1 */
    struct doorbell bell;
    struct lane *next_sleeper; /* under the scheduler's lock */
    struct lane *previous_sleeper;
    struct sched *sched; /* constant, as is the next: helpers read them */
    uint64_t mark;       /* see table.h */

    CACHE_ALIGNED struct lane *next_held; /* by the same thread */
    struct lane *previous_held; /* this and the next are for all but the first: see lane.c */
    struct lane *held_children[2];
    size_t holds;
    size_t regions; /* the blocking regions that it is in */
    uint32_t table_index;
    ATOMIC(uint32_t) last_thief; /* the place of the lane that last stole from this one */
    uint64_t random;
    struct wariness wariness;
    struct scope root;              /* the label outside every frame */
    size_t frames;                  /* see frame.h */
    size_t other_tasks;             /* the unsynced ones that lack the current label */
    const struct scope *surely_own; /* for a check in fork.c */
    struct scope *spare_scopes;
    size_t spare_scope_count;
    struct team_store {
        struct team *last_listed;
        struct team *listed_spares;
        struct team *tree_spares;
        unsigned listed;
        unsigned tree_spare_count;
    } team_store;
    struct retired retired;
    struct tally tally;

    /* A visitor's */
    ATOMIC(bool) taken;
    bool resident; /* kept for the next visit */

    /* A worker's */
    bool is_worker;
    bool is_deputy; /* see spares.h */
    bool lending;   /* see room.h */
    ATOMIC(bool) has_job;
    size_t number;
    struct item first_job;
    size_t streak;               /* jobs since it was last idle */
    unsigned until_pause;        /* see throttle.h */
    struct bookmark bookmark;    /* in the injection queue */
    struct team *outermost_team; /* which it helps with nothing else on its stack */
    pthread_t thread;
    struct thread_exit exit;
};

struct thread_state {
    struct lane *current;
    struct lane *held;
    struct stop *stop;
    const struct enclosure *enclosure;
    struct frame *frame; /* the newest */
    size_t frame_count;
    struct lane *held_index; /* see lane.c */
    size_t *sealed_count;    /* of the open scopes in the newest sealed frame */
};

extern THREAD_LOCAL struct thread_state this_thread;

/* A new lane in the scheduler's table, or NULL. Under the scheduler's lock. */
struct lane *lane_create(struct sched *sched);

/* Free a lane that is out of the table and out of every reader's sight. */
void lane_free(struct lane *lane);

/* Make `lane`, which may be NULL, the current one, and return the one that was. */
struct lane *lane_switch(struct lane *lane);

/* Give back the storage that a burst of tasks left behind in a lane that is not current. */
void lane_trim(struct lane *lane);

/* Add a visitor's lane to those that this thread holds, or take it out. */
void lane_add_held(struct lane *lane);
void lane_remove_held(struct lane *lane);

struct lane *lane_held_earlier_in(const struct sched *sched);

/* This thread's lane in `sched`, or NULL if it is not inside. */
static inline struct lane *lane_held_in(const struct sched *sched)
{
    struct lane *lane = this_thread.held;
    return !lane || lane->sched == sched ? lane : lane_held_earlier_in(sched);
}

/* Whether this thread is running in `sched`, or for something that is. Only compares addresses. */
bool thread_is_inside(const struct sched *sched);

static inline struct scope *lane_scope(const struct lane *lane)
{
    /* acquire: pairs with deque_relabel(), for a thief that walks from it. */
    return LOAD(lane->deque.label, ACQUIRE);
}

static inline struct context context_current(void)
{
    return (struct context){this_thread.stop, this_thread.enclosure, fp_mode_get()};
}

/* Compute under `context`, and return the context to go back to. */
static inline struct context context_swap(struct context context)
{
    struct context previous = {this_thread.stop, this_thread.enclosure, fp_mode_swap(context.fp)};
    this_thread.enclosure = context.enclosure;
    this_thread.stop = context.stop;
    return previous;
}

/* Make sure that lane_take_scope() has a scope to give. False if memory has run out. */
bool lane_reserve_scope(struct lane *lane);

static inline struct scope *lane_take_scope(struct lane *lane)
{
    struct scope *scope = lane->spare_scopes;
    lane->spare_scopes = scope->next_spare;
    lane->spare_scope_count--;
    return scope;
}

void lane_return_scope(struct lane *lane, struct scope *scope);

/* Wake `lane` if it sleeps in a wait for `key`, and say so. The lane must be kept from being freed,
 * and what it waits for must have been stored with seq_cst. */
bool lane_wake(struct lane *lane, const void *key);

#endif
