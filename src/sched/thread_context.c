#include "sched/thread_context.h"

#include "os/clock.h"
#include "os/inlining.h"
#include "sched/sched.h"

/* An idle context keeps up to this much deque, which is deeper than any balanced recursion. */
#define DEQUE_BYTES_KEPT ((size_t)256 << 10)

/* And this many scopes, for the same reason. */
#ifndef SCOPES_KEPT
#define SCOPES_KEPT 64
#endif

static void dispose(struct retired *retired)
{
    context_free(CONTAINER_OF(retired, struct thread_context, retired));
}

static void free_scope(struct retired *retired)
{
    struct scope *scope = CONTAINER_OF(retired, struct scope, retired);
    free(scope->chain_links);
    free(scope);
}

struct thread_context *context_create(struct sched *sched, size_t size)
{
    struct thread_context *context = memory_lines(size);
    if (!context)
        return NULL;
    context->sched = context->victim.sched = sched;
    STORE(context->victim.worker_number, NO_WORKER, RELAXED); /* relaxed: not shared yet */
    context->retired.dispose = dispose;
    deque_relabel(&context->victim.deque, &context->root);
    /* With one scope in hand an idle worker can always steal. */
    if (context_reserve_scope(context) &&
        table_add(&sched->table, &context->victim, &sched->reaper))
        return context;
    free(context->spare_scopes);
    free(context);
    return NULL;
}

void context_remove(struct thread_context *context)
{
    struct sched *sched = context->sched;
    table_remove(&sched->table, &context->victim);
    counters_add(context->is_worker ? &sched->workers.departed : &sched->visitors.departed,
                 &context->counters, 0);
}

void context_free(struct thread_context *context)
{
    deque_destroy(&context->victim.deque);
    while (context->spare_scopes)
        free_scope(&context_take_scope(context)->retired);
    team_free_records(&context->team_store, &context->victim.teams);
    free(context);
}

void context_trim(struct thread_context *context)
{
    size_t bytes = deque_bytes(&context->victim.deque);
    if (bytes > DEQUE_BYTES_KEPT)
        reaper_add(&context->sched->reaper, deque_shed(&context->victim.deque), bytes);
}

NOT_INLINED void context_begin_busy(struct thread_context *context)
{
    counters_begin_busy(&context->counters, clock_now());
}

NOT_INLINED void context_end_busy(struct thread_context *context)
{
    counters_end_busy(&context->counters, clock_now());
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
