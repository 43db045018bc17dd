#include "sched/this_thread.h"

THREAD_LOCAL skua_port_ skua_port_v1_;
THREAD_LOCAL struct thread_state this_thread;

/* `inline` lets frames have it without a call, where the library is optimised as a whole. */
inline struct thread_context *context_switch(struct thread_context *context)
{
    struct thread_context *previous = this_thread.current;
    if (context == previous)
        return previous;
    if (previous) {
        deque_detach(&previous->victim.deque);
        if (previous->is_timed)
            context_end_busy(previous);
    }
    if (context) {
        deque_attach(&context->victim.deque, &skua_port_v1_);
        if (context->is_timed)
            context_begin_busy(context);
    }
    this_thread.current = context;
    return previous;
}

/* A thread may be inside any number of pools. So the contexts that it holds, but for the first on
 * its list, also form a digital search tree, by the bits of a hash of their pools' addresses. */
static struct thread_context **place_in_index(const struct sched *sched)
{
    uint64_t path = hash_address((uintptr_t)sched);
    struct thread_context **place = &this_thread.held_index;
    for (; *place && (*place)->sched != sched; path <<= 1)
        place = &(*place)->held_children[path >> 63];
    return place;
}

/* Any leaf below it can take its place. */
static void remove_from_index(struct thread_context *context)
{
    struct thread_context **place = place_in_index(context->sched);
    struct thread_context **leaf = place;
    while ((*leaf)->held_children[0] || (*leaf)->held_children[1])
        leaf = &(*leaf)->held_children[(*leaf)->held_children[0] == NULL];
    struct thread_context *heir = *leaf;
    *leaf = NULL;
    if (heir == context)
        return;
    for (size_t i = 0; i < 2; i++) {
        heir->held_children[i] = context->held_children[i];
        context->held_children[i] = NULL;
    }
    *place = heir;
}

struct thread_context *context_held_earlier_in(const struct sched *sched)
{
    return *place_in_index(sched);
}

void context_add_held(struct thread_context *context)
{
    struct thread_context *next = context->next_held = this_thread.held;
    this_thread.held = context;
    if (next) {
        next->previous_held = context;
        *place_in_index(next->sched) = next;
    }
}

void context_remove_held(struct thread_context *context)
{
    struct thread_context *next = context->next_held;
    if (context == this_thread.held) {
        this_thread.held = next;
        if (next)
            remove_from_index(next);
        return;
    }
    context->previous_held->next_held = next;
    if (next)
        next->previous_held = context->previous_held;
    remove_from_index(context);
}

bool thread_is_inside(const struct sched *sched)
{
    return pool_chain_includes(this_thread.pool_chain, sched) || context_held_in(sched);
}

bool thread_is_worker_of(const struct sched *sched)
{
    const struct thread_context *context = context_held_in(sched);
    return context && context->is_worker;
}

const struct sched *thread_sole_pool(void)
{
    const struct pool_chain *pool_chain = this_thread.pool_chain;
    const struct thread_context *context = this_thread.held;
    bool is_sole = pool_chain && !pool_chain->outer && context && !context->next_held &&
                   context->sched == pool_chain->sched;
    return is_sole ? context->sched : NULL;
}
