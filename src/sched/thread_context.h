/* thread_context.h: one thread's place in one pool. It is the start of a worker or of a visitor.
 *
 * Other threads touch only the `victim`, and may read the counters. The rest is the holder's.
 */
#pragma once

#include "os/memory.h"
#include "sched/counters.h"
#include "sched/spin_credit.h"
#include "sched/steal/victim.h"

struct thread_context {
    struct victim victim;

    CACHE_ALIGNED struct sched *sched; /* constant, as are the next two */
    bool is_worker;
    bool is_timed; /* a visitor's, which then counts as busy while it is current */

    /* Among the contexts that its thread holds: see this_thread.c */
    struct thread_context *next_held;
    struct thread_context *previous_held;
    struct thread_context *held_children[2];
    size_t holds;
    size_t regions;    /* the blocking regions that it is in */
    bool is_uncounted; /* a visitor that has not stepped in yet */
    struct spin_credit spin_credit;

    /* As a spawner: see frame.h */
    struct scope root; /* the label outside every frame */
    size_t frames;
    size_t other_tasks;             /* the unsynced ones that lack the current label */
    const struct scope *surely_own; /* for a check in fork.c */
    struct scope *spare_scopes;
    size_t spare_scope_count;
    struct team_store team_store;

    struct retired retired;
    struct counters counters;
};

static inline struct thread_context *context_of(struct victim *victim)
{
    return CONTAINER_OF(victim, struct thread_context, victim);
}

/* A new context at the start of `size` zeroed bytes, in the scheduler's table; or NULL. Under the
 * scheduler's lock, as is the next. */
struct thread_context *context_create(struct sched *sched, size_t size);

/* Take it out of the table, and keep what it has counted. It must then go to the reaper. */
void context_remove(struct thread_context *context);

/* Free a context that is out of every reader's sight. */
void context_free(struct thread_context *context);

/* Give back the storage that a burst of tasks left behind in a context that is not current. */
void context_trim(struct thread_context *context);

/* For one that is timed, as it becomes current and ceases to be. */
__attribute__((cold)) void context_begin_busy(struct thread_context *context);
__attribute__((cold)) void context_end_busy(struct thread_context *context);

static inline struct scope *context_scope(const struct thread_context *context)
{
    return context->victim.deque.own_label;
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
