#include "sched/steal/fork.h"

#include "os/guard.h"
#include "sched/steal/frame.h"
#include "sched/steal/invite.h"
#include "sched/steal/join.h"
#include "sched/workers/wake.h"

#include <assert.h>
#include <skua/typed.h>
#include <string.h>

/* Takes a spawn that has no deque to go to, and keeps a thief's result after its slot is gone. */
static THREAD_LOCAL slot scratch;

/* The visit of a thread that has spawned outside any pool. It lasts until the last sync. */
static THREAD_LOCAL struct {
    struct frame frame;
    struct scope *scope; /* NULL if there is no such visit, or it is running its last task */
} implicit;

static bool begin_implicit_visit(struct sched *sched)
{
    struct thread_context *context = sched ? visit_hold(sched) : NULL;
    struct scope *scope = context ? frame_open_scope(context) : NULL;
    if (!scope) {
        if (context)
            visit_drop(context);
        return false;
    }
    guard_defer_cancel();
    implicit.scope = scope;
    frame_enter(&implicit.frame, context, scope);
    return true;
}

static bool implicit_visit_is_synced(void)
{
    return implicit.scope && frame_count_tasks(implicit.frame.context, implicit.scope) == 0;
}

static void end_visit(struct thread_context *context)
{
    visit_drop(context);
    guard_allow_cancel();
}

static void end_implicit_visit_if_synced(void)
{
    if (!implicit_visit_is_synced())
        return;
    frame_leave(&implicit.frame);
    frame_close_scope(implicit.frame.context, implicit.scope);
    implicit.scope = NULL;
    end_visit(implicit.frame.context);
}

/* A slow sync may hide the tasks that are left, if any other lies under them. Where that has
 * another label, the visit's last sync would be inline, and go unseen. So offer them again. */
static void keep_last_sync_slow(void)
{
    struct thread_context *context = implicit.frame.context;
    if (implicit.scope && context->other_tasks > 0 && context_scope(context) == implicit.scope)
        deque_relabel(&context->victim.deque, implicit.scope);
}

void fork_leave_inherited_pools(void)
{
    this_thread = (struct thread_state){0};
    skua_port_v1_ = (skua_port_){0};
    spares_forget_pools();
    implicit.scope = NULL;
}

bool fork_is_set_up_for(const struct sched *sched)
{
    struct thread_context *context = this_thread.current;
    if (!context || context->sched != sched || this_thread.frame_count > context->frames)
        return false;
    /* A worker stays in its pool, a sealed frame outlasts its fibers (N3), and an implicit visit
     * begins again with the next spawn. */
    if (!context->is_worker && !frame_newest_seal() && this_thread.frame != &implicit.frame)
        return false;
    const struct environment *env = &context_scope(context)->env;
    return env->stop == this_thread.stop && env->pool_chain == this_thread.pool_chain &&
           (deque_unsynced(&context->victim.deque) == 0 || env->fp == fp_mode_get());
}

slot *fork_find_slot(struct sched *fallback)
{
    if (!this_thread.current && !begin_implicit_visit(fallback))
        return &scratch;

    struct thread_context *context = this_thread.current;
    wake_count_visitor(context);
    slot *free_slot = deque_find_slot(&context->victim.deque);
    if (!free_slot) {
        end_implicit_visit_if_synced();
        return &scratch;
    }
    /* An empty deque has no cursor, so every outermost spawn comes by here. */
    if (deque_unsynced(&context->victim.deque) == 0) {
        struct scope *scope = context_scope(context);
        if (scope_depth(scope) == 0)
            invite_first_thief(&context->victim);
        if (scope == &context->root)
            scope->env = env_current();
        else
            scope_read_fp(scope);
    }
    return free_slot;
}

unsigned char *skua_find_annex_(slot *place)
{
    unsigned char *annex = place == &scratch ? NULL : chunks_annex(place);
    memcpy(place->payload, &annex, sizeof annex);
    return annex;
}

#ifndef NDEBUG
/* No two fibers' stacks come this near each other while both can call Skua. */
#define SAME_STACK_BYTES 2048

/* A task that is left when its frame ends may be another fiber's. But one that was spawned just
 * below the frame is the frame's own, and the sync of a task that was offered is slow. */
static void note_own_spawn(struct thread_context *context)
{
    uintptr_t distance = (uintptr_t)this_thread.frame - (uintptr_t)__builtin_frame_address(0);
    struct deque *deque = &context->victim.deque;
    if (distance < SAME_STACK_BYTES && deque->own_split == deque->settled + deque_unsynced(deque))
        context->surely_own = context_scope(context);
}
#else
#define note_own_spawn(context) ((void)0)
#endif

slot *skua_finish_spawn_(slot *after)
{
    if (after == &scratch + 1) {
        /* relaxed: the deque, if there is one, is open, so no thief reads the cursor. */
        STORE(skua_port_v1_.cursor, NULL, RELAXED);
        return after;
    }
    struct thread_context *context = this_thread.current;
    deque_finish_push(&context->victim.deque);
    note_own_spawn(context);
    wake_for_tasks(context->sched, context->victim.active_bit, context_scope(context));
    return after;
}

/* --- The checks of a debug build ---
 *
 * They cost the inline paths nothing and force nothing off them, so a debug build runs the same
 * protocol as any other. A wrong sync comes here of itself, because the cursor is not where it
 * expects. They never accuse a correct program, though a thief's request can hide a mistake.
 * All their loads are relaxed: what they conclude rests only on this thread's own writes. */
#ifndef NDEBUG

static bool was_synced(const slot *task)
{
    if (!LOAD(task->run, RELAXED))
        return true;
    /* An inline pop leaves no trace, but the cursor on the slot. One that is half done
     * leaves it there too, and was stopped by the pop limit. */
    const slot *cursor = LOAD(skua_port_v1_.cursor, RELAXED);
    return cursor == task && (uintptr_t)(task + 1) > LOAD(skua_port_v1_.pop_limit, RELAXED);
}

static bool could_be_unsynced_in(struct deque *deque, const slot *task)
{
    uint64_t index = untagged(LOAD(task->state, RELAXED), deque->settled);
    uint64_t bottom = deque->settled + deque_unsynced(deque);
    if (!precedes(index, bottom))
        return LOAD(skua_port_v1_.cursor, RELAXED) == task;
    /* A thief moves `top` before it claims a slot, and only then can the slot go missing. */
    return chunks_find(&deque->chunks, index, SLOT_QUEUED) == task ||
           (LOAD(task->state, RELAXED) & TAG_MASK) != SLOT_QUEUED ||
           precedes(index, untagged(LOAD(deque->top, RELAXED), index));
}

static void check_holder(slot *task)
{
    const struct thread_context *context = this_thread.held;
    while (context && &context->victim.deque.chunks != chunks_of(task))
        context = context->next_held;
    assert(context &&
           "skua_sync: this thread has no such task: a second sync, or the wrong thread");
}

static void check_sync(struct thread_context *context, const slot *task)
{
    bool is_half_popped = LOAD(skua_port_v1_.cursor, RELAXED) == task;
    assert((is_half_popped || deque_unsynced(&context->victim.deque) > 0) && !was_synced(task) &&
           could_be_unsynced_in(&context->victim.deque, task) &&
           "skua_sync: a second sync of this task");
    context->surely_own = NULL;
}

static void note_synced(slot *task)
{
    task->run = NULL;
}

#else
#define check_holder(task) ((void)0)
#define check_sync(context, task) ((void)0)
#define note_synced(task) ((void)0)
#endif

/* Run the last task of an implicit visit inside it, as a thief would. It is then covered by the
 * visit's deferral of cancellation, and what it spawns needs no visit of its own. */
static void *run_last_task(slot *copy)
{
    struct scope *scope = implicit.scope;
    implicit.scope = NULL;
    GUARDED(copy->run(copy->payload));
    implicit.scope = scope;
    return memcpy(scratch.payload, copy->payload, sizeof scratch.payload);
}

/* An annex goes with its slot, so a sync moves what is in it to `room`, and points there. */
static void vacate_annex(slot *copy, void *room)
{
    const void *annex = skua_data_of_(copy->payload, true);
    if (!annex)
        return;
    memcpy(room, annex, SKUA_TASK_BYTES);
    memcpy(copy->payload, &room, sizeof room);
}

/* The payload as the task left it, or NULL if it has not run. Only a large task has `room`. */
static void *finish_sync(slot *after, void *room)
{
    assert(after && "skua_sync: the task was never spawned");
    slot *task = after - 1;
    if (task == &scratch)
        return NULL;

    check_holder(task);
    struct thread_context *context =
        CONTAINER_OF(chunks_of(task), struct thread_context, victim.deque.chunks);
    struct thread_context *previous =
        context_switch(context); /* another fiber may have changed it */
    check_sync(context, task);
    struct scope *scope = deque_label_of(&context->victim.deque, task);
    bool is_stolen = !deque_take_back(&context->victim.deque, task);
    if (is_stolen)
        join_task(context, task, scope);
    slot copy;
    slot_copy_task(&copy, task);
    if (room)
        vacate_annex(&copy, room);
    void *result = NULL;
    if (is_stolen) {
        result = memcpy(scratch.payload, copy.payload, sizeof scratch.payload);
        deque_release(&context->victim.deque, task);
    }
    note_synced(task);
    bool has_ended = frame_note_sync(context, scope);
    context_switch(previous);

    if (has_ended) {
        end_visit(context);
    } else if (scope == implicit.scope && implicit_visit_is_synced()) {
        result = result ? result : run_last_task(&copy);
        end_implicit_visit_if_synced();
    }
    keep_last_sync_slow();
    return result;
}

const void *skua_finish_sync_(slot *after)
{
    return finish_sync(after, NULL);
}

bool skua_finish_large_sync_(slot *after, void *result, size_t size)
{
    _Alignas(16) unsigned char room[SKUA_TASK_BYTES];
    void *payload = finish_sync(after, room);
    if (!payload || !skua_data_of_(payload, true))
        return false;
    memcpy(result, room, size);
    return true;
}
