/* frame.h: the calls that a thread is inside, and the scopes that they open.
 *
 * The newest frame decides where the thread's spawns go. Without fibers, frames end newest first,
 * and each with its tasks synced. A thread that switches fibers does neither, and Skua cannot see
 * it switch. So:
 *
 * F1  A frame may end at any time. What it would have gone back to passes to the next newer one.
 * F2  A scope that is closed while it labels unsynced tasks, which are other fibers', lasts until
 *     their last sync. It holds its lane and defers cancellation for as long.
 * F3  A sealed frame runs under a context that is only lent to it, so nothing may outlast it. If
 *     something does, the process ends with a message.
 */
#ifndef SKUA_SCHED_FRAME_H
#define SKUA_SCHED_FRAME_H

#include "sched/lane.h"

struct frame {
    struct frame *older;
    struct frame *newer;
    struct lane *lane;
    struct lane *outer_lane;   /* to go back to, as is the next */
    struct scope *outer_scope; /* of `lane` */
};

/* A scope for this thread's own work in `lane`, under its context, but for the floating-point mode,
 * which is read when it is first needed. NULL if memory has run out. */
struct scope *frame_open_scope(struct lane *lane);

/* No frame may be in it. */
void frame_close_scope(struct lane *lane, struct scope *scope);

/* Make `lane` current, with `scope` as the label of what is spawned. */
void frame_enter(struct frame *frame, struct lane *lane, struct scope *scope);
void frame_leave(struct frame *frame);

/* Call fn(arg) in a frame. */
void frame_run(struct lane *lane, struct scope *scope, void (*fn)(void *), void *arg);

/* The same, in the scope's own context, and sealed (F3). */
void frame_run_sealed(struct lane *lane, struct scope *scope, void (*fn)(void *), void *arg);

/* How many unsynced tasks have this label. */
static inline size_t frame_count_tasks(struct lane *lane, const struct scope *scope)
{
    return scope == lane_scope(lane) ? deque_unsynced(&lane->deque) - lane->other_tasks
                                     : scope->tasks;
}

/* A task with this label has been synced on the slow path. True if that has ended a closed scope,
 * whose hold on the lane and deferral of cancellation the caller must then end (F2). */
bool frame_note_sync(struct lane *lane, struct scope *scope);

#endif
