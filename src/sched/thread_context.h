/* thread_context.h: one thread's place in one pool, whether it is a worker there or a visitor.
 *
 * A thread holds a context in each pool that it is inside. One of them is current: that one's deque
 * is attached to the thread's port, and receives its spawns. Other threads reach a context through
 * the table, in a read section. Fields without ATOMIC belong to the holder unless marked.
 */
#ifndef SKUA_SCHED_THREAD_CONTEXT_H
#define SKUA_SCHED_THREAD_CONTEXT_H

#include "deque/deque.h"
#include "inject/ring.h"
#include "os/event_count.h"
#include "os/thread_exit.h"
#include "sched/counters.h"
#include "sched/steal/scope.h"
#include "sched/steal/steal_backoff.h"
#include "sched/teams/team_tree.h"

#include <assert.h>
#include <skua/fork.h>

struct frame;
struct sched;
struct team;

struct thread_context {
    struct deque deque;

    CACHE_ALIGNED ATOMIC(struct team *) teams; /* its first team records, open or not */
    struct team_tree team_tree;                /* the others */
    ATOMIC(const void *) awaiting;             /* the key of the wait in which it sleeps */
    ATOMIC(bool) unparked;                     /* taken off the list of sleepers */
    ATOMIC(int) waker_cpu;                     /* of the other thread that did so, or -1 */
    struct event_count event_count;
    struct thread_context *next_sleeper; /* under the scheduler's lock */
    struct thread_context *previous_sleeper;
    struct sched *sched; /* constant, as is the next: helpers read them */
    uint64_t active_bit; /* see table.h */

    CACHE_ALIGNED struct thread_context *next_held; /* by the same thread */
    struct thread_context
        *previous_held; /* this and the next are for all but the first: see thread_context.c */
    struct thread_context *held_children[2];
    size_t holds;
    size_t regions; /* the blocking regions that it is in */
    uint32_t table_index;
    ATOMIC(uint32_t) last_thief; /* the place of the context that last stole from this one */
    uint64_t random;
    struct steal_backoff steal_backoff;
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
    struct counters counters;

    /* A visitor's */
    ATOMIC(bool) taken;
    bool resident; /* kept for the next visit */

    /* A worker's */
    bool is_worker;
    bool is_deputy;       /* see spares.h */
    bool has_idle_permit; /* see permits.h */
    ATOMIC(bool) has_job;
    size_t number;
    struct item first_job;
    size_t streak;                  /* jobs since it was last idle */
    unsigned until_pause;           /* see throttle.h */
    struct take_cursor take_cursor; /* in the injection queue */
    struct team *outermost_team;    /* which it helps with nothing else on its stack */
    pthread_t thread;
    struct thread_exit exit;
};

struct thread_state {
    struct thread_context *current;
    struct thread_context *held;
    struct stop *stop;
    const struct pool_chain *pool_chain;
    struct frame *frame; /* the newest */
    size_t frame_count;
    struct thread_context *held_index; /* see thread_context.c */
    size_t *sealed_count;              /* of the open scopes in the newest sealed frame */
};

extern THREAD_LOCAL struct thread_state this_thread;

/* A new context in the scheduler's table, or NULL. Under the scheduler's lock. */
struct thread_context *context_create(struct sched *sched);

/* Free a context that is out of the table and out of every reader's sight. */
void context_free(struct thread_context *context);

/* Make `context`, which may be NULL, the current one, and return the one that was. */
struct thread_context *context_switch(struct thread_context *context);

/* Give back the storage that a burst of tasks left behind in a context that is not current. */
void context_trim(struct thread_context *context);

/* Add a visitor's context to those that this thread holds, or take it out. */
void context_add_held(struct thread_context *context);
void context_remove_held(struct thread_context *context);

struct thread_context *context_held_earlier_in(const struct sched *sched);

/* This thread's context in `sched`, or NULL if it is not inside. */
static inline struct thread_context *context_held_in(const struct sched *sched)
{
    struct thread_context *context = this_thread.held;
    return !context || context->sched == sched ? context : context_held_earlier_in(sched);
}

/* Whether this thread is running in `sched`, or for something that is. Only compares addresses. */
bool thread_is_inside(const struct sched *sched);

static inline struct scope *context_scope(const struct thread_context *context)
{
    /* acquire: pairs with deque_relabel(), for a thief that walks from it. */
    return LOAD(context->deque.label, ACQUIRE);
}

static inline struct environment env_current(void)
{
    return (struct environment){this_thread.stop, this_thread.pool_chain, fp_mode_get()};
}

/* Compute under `env`, and return the environment to go back to. */
static inline struct environment env_swap(struct environment env)
{
    struct environment previous = {this_thread.stop, this_thread.pool_chain, fp_mode_swap(env.fp)};
    this_thread.pool_chain = env.pool_chain;
    this_thread.stop = env.stop;
    return previous;
}

/* Make sure that context_take_scope() has a scope to give. False if memory has run out. */
bool context_reserve_scope(struct thread_context *context);

static inline struct scope *context_take_scope(struct thread_context *context)
{
    struct scope *scope = context->spare_scopes;
    context->spare_scopes = scope->next_spare;
    context->spare_scope_count--;
    return scope;
}

void context_return_scope(struct thread_context *context, struct scope *scope);

/* Wake `context` if it sleeps in a wait for `key`, and say so. The context must be kept from being
 * freed, and what it waits for must have been stored with seq_cst. */
bool context_wake(struct thread_context *context, const void *key);

#endif
