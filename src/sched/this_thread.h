/* this_thread.h: the pools that the calling thread is inside, and what it computes under.
 *
 * A thread holds a context in each of those pools. One of them is current: that one's deque is
 * attached to the thread's port, and receives its spawns.
 */
#pragma once

#include "os/thread_local.h"
#include "sched/thread_context.h"

#include <assert.h>
#include <skua/fork.h>

struct frame;

struct thread_state {
    struct thread_context *current;
    struct thread_context *held;
    struct stop *stop;
    const struct pool_chain *pool_chain;
    struct frame *frame; /* the newest */
    size_t frame_count;
    struct thread_context *held_index; /* see this_thread.c */
    size_t *sealed_count;              /* of the open scopes in the newest sealed frame */
};

extern THREAD_LOCAL struct thread_state this_thread;

/* Make `context`, which may be NULL, the current one, and return the one that was. */
struct thread_context *context_switch(struct thread_context *context);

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

/* The pool that receives this thread's spawns, or NULL. */
static inline struct sched *thread_current_pool(void)
{
    return this_thread.current ? this_thread.current->sched : NULL;
}

/* Whether this thread is running in `sched`, or for something that is. This and the next only
 * compare addresses. */
bool thread_is_inside(const struct sched *sched);
bool thread_is_worker_of(const struct sched *sched);

/* Its context as a worker, of whichever pool; or NULL. */
static inline struct thread_context *thread_worker_context(void)
{
    struct thread_context *context = this_thread.held;
    while (context && !context->is_worker)
        context = context->next_held;
    return context;
}

static inline bool thread_is_in_a_pool(void)
{
    return this_thread.held || this_thread.pool_chain;
}

/* The pool that this thread is in, or NULL if it is in none or in several. */
const struct sched *thread_sole_pool(void);

/* The innermost stop request that this thread heeds, or NULL. */
static inline struct stop *thread_stop(void)
{
    return this_thread.stop;
}

static inline void thread_set_stop(struct stop *stop)
{
    this_thread.stop = stop;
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
