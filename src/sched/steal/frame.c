#include "sched/steal/frame.h"

#include "os/guard.h"
#include "os/memory.h"

static bool needs_listing(const struct thread_context *held, const struct thread_context *context)
{
    return held != context && held->frames > 0 &&
           !pool_chain_includes(this_thread.pool_chain, held->sched);
}

/* Add the other pools that the thread has frames in. They are copied, as those frames may end
 * first (N1). False if memory has run out. */
static bool extend_pool_chain(struct scope *scope, const struct thread_context *context)
{
    size_t count = 0;
    for (const struct thread_context *held = this_thread.held; held; held = held->next_held)
        count += needs_listing(held, context);
    if (count > scope->chain_capacity) {
        free(scope->chain_links);
        scope->chain_links = memory_lines(count * sizeof *scope->chain_links);
        scope->chain_capacity = scope->chain_links ? count : 0;
        if (!scope->chain_links)
            return false;
    }
    for (const struct thread_context *held = this_thread.held; count > 0; held = held->next_held) {
        if (needs_listing(held, context)) {
            scope->chain_links[--count] = (struct pool_chain){held->sched, scope->env.pool_chain};
            scope->env.pool_chain = &scope->chain_links[count];
        }
    }
    return true;
}

struct scope *frame_open_scope(struct thread_context *context)
{
    if (!context_reserve_scope(context))
        return NULL;
    struct scope *scope = context_take_scope(context);
    struct environment env = {this_thread.stop, this_thread.pool_chain, FP_MODE_STANDARD};
    scope_init(scope, context_scope(context), env, NULL, NULL);
    scope->lacks_fp = true;
    bool has_other_frames = this_thread.frame_count > context->frames;
    if (has_other_frames && !extend_pool_chain(scope, context)) {
        context_return_scope(context, scope);
        return NULL;
    }
    scope->sealed_count = this_thread.sealed_count;
    if (scope->sealed_count)
        ++*scope->sealed_count;
    return scope;
}

static void end_scope(struct thread_context *context, struct scope *scope)
{
    if (scope->sealed_count)
        --*scope->sealed_count;
    context_return_scope(context, scope);
}

void frame_close_scope(struct thread_context *context, struct scope *scope)
{
    if (scope->tasks == 0) {
        end_scope(context, scope);
        return;
    }
    assert(context->surely_own != scope && "a missing skua_sync in a loop's body or skua_run");
    scope->is_closed = true;
    context->holds++;
    guard_defer_cancel();
    /* A job's first spawn gives the root its environment, but only if it finds the deque empty. */
    if (!scope->sealed_count && frame_count_tasks(context, &context->root) == 0)
        context->root.env = (struct environment){scope->env.stop, NULL, fp_mode_get()};
}

bool frame_note_sync(struct thread_context *context, struct scope *scope)
{
    if (scope == context_scope(context))
        return false;
    context->other_tasks--;
    if (--scope->tasks > 0 || !scope->is_closed)
        return false;
    scope->is_closed = false;
    end_scope(context, scope);
    return true;
}

/* This costs less while the context is not current. */
static inline void relabel(struct thread_context *context, struct scope *scope)
{
    size_t unsynced = deque_unsynced(&context->victim.deque);
    struct scope *old = context_scope(context);
    /* Thieves read the rest of that scope, so it is written only if need be. */
    if (old->tasks != unsynced - context->other_tasks)
        old->tasks = unsynced - context->other_tasks;
    context->other_tasks = unsynced - scope->tasks;
    /* The mode is slow to read, so if the deque is empty that is left to fork_find_slot(). */
    if (unsynced > 0 && scope->lacks_fp)
        scope_read_fp(scope);
    deque_relabel(&context->victim.deque, scope);
}

void frame_enter(struct frame *frame, struct thread_context *context, struct scope *scope)
{
    *frame = (struct frame){this_thread.frame, NULL, context, this_thread.current,
                            context_scope(context)};
    if (frame->older)
        frame->older->newer = frame;
    this_thread.frame = frame;
    this_thread.frame_count++;
    context->frames++;
    relabel(context, scope);
    context_switch(context);
}

/* N1 */
static void leave_out_of_turn(struct frame *frame)
{
    struct frame *heir = frame->newer;
    heir->older = frame->older;
    heir->outer_context = frame->outer_context;
    while (heir && heir->context != frame->context)
        heir = heir->newer;
    if (heir)
        heir->outer_scope = frame->outer_scope;
    else
        relabel(frame->context, frame->outer_scope);
}

void frame_leave(struct frame *frame)
{
    this_thread.frame_count--;
    frame->context->frames--;
    if (frame->older)
        frame->older->newer = frame->newer;
    if (frame->newer) {
        leave_out_of_turn(frame);
        return;
    }
    this_thread.frame = frame->older;
    context_switch(frame->outer_context);
    relabel(frame->context, frame->outer_scope);
}

void frame_enter_sealed(struct sealed_frame *sealed, struct thread_context *context,
                        struct scope *scope)
{
    sealed->scope = scope;
    sealed->open_scopes = 0;
    sealed->outer_count = this_thread.sealed_count;
    sealed->outer_env = env_swap(scope->env);
    this_thread.sealed_count = &sealed->open_scopes;
    frame_enter(&sealed->frame, context, scope);
}

void frame_leave_sealed(struct sealed_frame *sealed)
{
    frame_leave(&sealed->frame);
    if (this_thread.sealed_count != &sealed->open_scopes || sealed->open_scopes > 0 ||
        sealed->scope->tasks > 0)
        guard_abort_with("a task, body or map has returned with a missing skua_sync or a group or "
                         "stream open, or has switched fibers");
    env_swap(sealed->outer_env);
    this_thread.sealed_count = sealed->outer_count;
}
