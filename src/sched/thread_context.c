#include "sched/thread_context.h"

#include "os/memory.h"
#include "sched/sched.h"
#include "sched/teams/team.h"

/* An idle context keeps up to this much deque, which is deeper than any balanced recursion. */
#define DEQUE_BYTES_KEPT ((size_t)256 << 10)

/* And this many scopes, for the same reason. */
#ifndef SCOPES_KEPT
#define SCOPES_KEPT 64
#endif

THREAD_LOCAL skua_port_ skua_port_v1_;
THREAD_LOCAL struct thread_state this_thread;

static void dispose(struct retired *retired)
{
    struct thread_context *context = CONTAINER_OF(retired, struct thread_context, retired);
    if (context->is_worker)
        thread_exit_await(&context->exit, context->thread);
    context_free(context);
}

static void free_scope(struct retired *retired)
{
    struct scope *scope = CONTAINER_OF(retired, struct scope, retired);
    free(scope->chain_links);
    free(scope);
}

struct thread_context *context_create(struct sched *sched)
{
    struct thread_context *context = memory_lines(sizeof *context);
    if (!context)
        return NULL;
    context->sched = sched;
    context->random = (uintptr_t)context;
    context->retired.dispose = dispose;
    /* relaxed: table_add() publishes the context. */
    STORE(context->deque.label, &context->root, RELAXED);
    /* With one scope in hand an idle worker can always steal. */
    if (context_reserve_scope(context) && table_add(sched, context))
        return context;
    free(context->spare_scopes);
    free(context);
    return NULL;
}

void context_free(struct thread_context *context)
{
    deque_destroy(&context->deque);
    while (context->spare_scopes)
        free_scope(&context_take_scope(context)->retired);
    team_free_spares(context);
    free(context);
}

struct thread_context *context_switch(struct thread_context *context)
{
    struct thread_context *previous = this_thread.current;
    if (context == previous)
        return previous;
    if (previous)
        deque_detach(&previous->deque);
    if (context)
        deque_attach(&context->deque, &skua_port_v1_);
    this_thread.current = context;
    return previous;
}

/* A thread may be inside any number of pools. So the contexts that it holds, but for the first on
 * its list, also form a digital search tree, by the bits of a hash of their pools' addresses. */
static struct thread_context **place_in_index(const struct sched *sched)
{
    uint64_t path = (uintptr_t)sched * UINT64_C(0x9e3779b97f4a7c15);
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

void context_trim(struct thread_context *context)
{
    size_t bytes = context->deque.chunks.bytes;
    if (bytes > DEQUE_BYTES_KEPT)
        reaper_add(&context->sched->reaper, deque_shed(&context->deque), bytes);
}

bool context_reserve_scope(struct thread_context *context)
{
    if (!context->spare_scopes) {
        context->spare_scopes = memory_lines(sizeof(struct scope));
        context->spare_scope_count = context->spare_scopes != NULL;
    }
    return context->spare_scopes != NULL;
}

void context_return_scope(struct thread_context *context, struct scope *scope)
{
    if (context->spare_scope_count == SCOPES_KEPT) {
        scope->retired.dispose = free_scope;
        reaper_add(&context->sched->reaper, &scope->retired, sizeof *scope);
        return;
    }
    scope->next_spare = context->spare_scopes;
    context->spare_scopes = scope;
    context->spare_scope_count++;
}

bool context_wake(struct thread_context *context, const void *key)
{
    /* seq_cst: pairs with the store in sleep_in_wait(). Either we see the waiter, or it sees what
     * our caller stored. The exchange lets only one of many wakers pay for the system call. */
    if (LOAD(context->awaiting, SEQ_CST) != key || !CAS(context->awaiting, key, NULL, SEQ_CST))
        return false;
    event_count_notify(&context->event_count);
    return true;
}
