/* frame.h: the calls that a thread is inside, and the scopes that they open.
 *
 * The newest frame decides where the thread's spawns go. Without fibers, frames end newest first,
 * and each with its tasks synced. A thread that switches fibers does neither, and Skua cannot see
 * it switch. So:
 *
 * N1  A frame may end at any time. What it would have gone back to passes to the next newer one.
 * N2  A scope that is closed while it labels unsynced tasks, which are other fibers', lasts until
 *     their last sync. It holds its context and defers cancellation for as long.
 * N3  A sealed frame runs under an environment that is only lent to it, so nothing may outlast it.
 *     If something does, the process ends with a message.
 */
#pragma once

#include "sched/this_thread.h"

struct frame {
    struct frame *older;
    struct frame *newer;
    struct thread_context *context;
    struct thread_context *outer_context; /* to go back to, as is the next */
    struct scope *outer_scope;            /* of `context` */
};

struct sealed_frame {
    struct frame frame;
    struct scope *scope;
    size_t open_scopes;
    size_t *outer_count; /* to go back to, as is the next */
    struct environment outer_env;
};

/* A scope for this thread's own work in `context`, under its environment, but for the
 * floating-point mode, which is read when it is first needed. NULL if memory has run out. */
struct scope *frame_open_scope(struct thread_context *context);

/* No frame may be in it. */
void frame_close_scope(struct thread_context *context, struct scope *scope);

/* Make `context` current, with `scope` as the label of what is spawned. */
void frame_enter(struct frame *frame, struct thread_context *context, struct scope *scope);
void frame_leave(struct frame *frame);

/* The same, in the scope's own environment, and sealed (N3). */
void frame_enter_sealed(struct sealed_frame *sealed, struct thread_context *context,
                        struct scope *scope);
void frame_leave_sealed(struct sealed_frame *sealed);

/* It stands for the newest sealed frame. Work taken from another thread runs in a new one. */
static inline const void *frame_newest_seal(void)
{
    return this_thread.sealed_count;
}

/* How many unsynced tasks have this label. */
static inline size_t frame_count_tasks(struct thread_context *context, const struct scope *scope)
{
    return scope == context_scope(context)
               ? deque_unsynced(&context->victim.deque) - context->other_tasks
               : scope->tasks;
}

/* A task with this label has been synced on the slow path. True if that has ended a closed scope,
 * whose hold on the context and deferral of cancellation the caller must then end (N2). */
bool frame_note_sync(struct thread_context *context, struct scope *scope);
