#include "sched/frame.h"

#include "os/guard.h"
#include "os/memory.h"

static bool needs_listing(const struct lane *held, const struct lane *lane)
{
    return held != lane && held->frames > 0 &&
           !enclosure_includes(this_thread.enclosure, held->sched);
}

/* Add the other pools that the thread has frames in. They are copied, as those frames may end
 * first (F1). False if memory has run out. */
static bool enclose(struct scope *scope, const struct lane *lane)
{
    size_t count = 0;
    for (const struct lane *held = this_thread.held; held; held = held->next_held)
        count += needs_listing(held, lane);
    if (count > scope->enclosure_capacity) {
        free(scope->enclosures);
        scope->enclosures = memory_lines(count * sizeof *scope->enclosures);
        scope->enclosure_capacity = scope->enclosures ? count : 0;
        if (!scope->enclosures)
            return false;
    }
    for (const struct lane *held = this_thread.held; count > 0; held = held->next_held) {
        if (needs_listing(held, lane)) {
            scope->enclosures[--count] = (struct enclosure){held->sched, scope->context.enclosure};
            scope->context.enclosure = &scope->enclosures[count];
        }
    }
    return true;
}

struct scope *frame_open_scope(struct lane *lane)
{
    if (!lane_reserve_scope(lane))
        return NULL;
    struct scope *scope = lane_take_scope(lane);
    struct context context = {this_thread.stop, this_thread.enclosure, FP_MODE_STANDARD};
    scope_init(scope, lane_scope(lane), context, NULL, NULL);
    scope->lacks_fp = true;
    bool has_other_frames = this_thread.frame_count > lane->frames;
    if (has_other_frames && !enclose(scope, lane)) {
        lane_return_scope(lane, scope);
        return NULL;
    }
    scope->sealed_count = this_thread.sealed_count;
    if (scope->sealed_count)
        ++*scope->sealed_count;
    return scope;
}

static void end_scope(struct lane *lane, struct scope *scope)
{
    if (scope->sealed_count)
        --*scope->sealed_count;
    lane_return_scope(lane, scope);
}

void frame_close_scope(struct lane *lane, struct scope *scope)
{
    if (scope->tasks == 0) {
        end_scope(lane, scope);
        return;
    }
    assert(lane->surely_own != scope && "a missing skua_sync in a loop's body or skua_run");
    scope->is_closed = true;
    lane->holds++;
    guard_defer_cancel();
    /* A job's first spawn gives the root its context, but only if it finds the deque empty. */
    if (!scope->sealed_count && frame_count_tasks(lane, &lane->root) == 0)
        lane->root.context = (struct context){scope->context.stop, NULL, fp_mode_get()};
}

bool frame_note_sync(struct lane *lane, struct scope *scope)
{
    if (scope == lane_scope(lane))
        return false;
    lane->other_tasks--;
    if (--scope->tasks > 0 || !scope->is_closed)
        return false;
    scope->is_closed = false;
    end_scope(lane, scope);
    return true;
}

/* This costs less while the lane is not current. */
static inline void relabel(struct lane *lane, struct scope *scope)
{
    size_t unsynced = deque_unsynced(&lane->deque);
    struct scope *old = lane_scope(lane);
    /* Thieves read the rest of that scope, so it is written only if need be. */
    if (old->tasks != unsynced - lane->other_tasks)
        old->tasks = unsynced - lane->other_tasks;
    lane->other_tasks = unsynced - scope->tasks;
    /* The mode is slow to read, so if the deque is empty that is left to fork_find_slot(). */
    if (unsynced > 0 && scope->lacks_fp)
        scope_read_fp(scope);
    deque_relabel(&lane->deque, scope);
}

void frame_enter(struct frame *frame, struct lane *lane, struct scope *scope)
{
    *frame = (struct frame){this_thread.frame, NULL, lane, this_thread.current, lane_scope(lane)};
    if (frame->older)
        frame->older->newer = frame;
    this_thread.frame = frame;
    this_thread.frame_count++;
    lane->frames++;
    relabel(lane, scope);
    lane_switch(lane);
}

/* F1 */
static void leave_out_of_turn(struct frame *frame)
{
    struct frame *heir = frame->newer;
    heir->older = frame->older;
    heir->outer_lane = frame->outer_lane;
    while (heir && heir->lane != frame->lane)
        heir = heir->newer;
    if (heir)
        heir->outer_scope = frame->outer_scope;
    else
        relabel(frame->lane, frame->outer_scope);
}

void frame_leave(struct frame *frame)
{
    this_thread.frame_count--;
    frame->lane->frames--;
    if (frame->older)
        frame->older->newer = frame->newer;
    if (frame->newer) {
        leave_out_of_turn(frame);
        return;
    }
    this_thread.frame = frame->older;
    lane_switch(frame->outer_lane);
    relabel(frame->lane, frame->outer_scope);
}

void frame_run(struct lane *lane, struct scope *scope, void (*fn)(void *), void *arg)
{
    struct frame frame;
    frame_enter(&frame, lane, scope);
    fn(arg);
    frame_leave(&frame);
}

void frame_run_sealed(struct lane *lane, struct scope *scope, void (*fn)(void *), void *arg)
{
    size_t open_scopes = 0;
    size_t *outer_count = this_thread.sealed_count;
    this_thread.sealed_count = &open_scopes;
    struct context own = context_swap(scope->context);
    frame_run(lane, scope, fn, arg);
    if (this_thread.sealed_count != &open_scopes || open_scopes > 0 || scope->tasks > 0)
        guard_abort_with("a task, body or map has returned with a missing skua_sync or a group or "
                         "stream open, or has switched fibers");
    context_swap(own);
    this_thread.sealed_count = outer_count;
}
