#include "sched/fork.h"

#include "os/clock.h"
#include "sched/sched.h"
#include "sched/wait.h"

#include <assert.h>
#include <skua/fork.h>
#include <string.h>

/* Takes a spawn that has no deque to go to, and keeps a thief's result after its slot is gone. */
static THREAD_LOCAL slot scratch;

static void end_implicit_visit_if_synced(struct lane *lane)
{
    if (lane->implicit && deque_unsynced(&lane->deque) == 0) {
        lane->implicit = false;
        lane_switch(NULL);
        visit_drop(lane);
    }
}

slot *fork_find_slot(struct sched *fallback)
{
    struct lane *lane = this_thread.current;
    if (!lane) {
        lane = fallback ? visit_hold(fallback) : NULL;
        if (!lane)
            return &scratch;
        lane->implicit = true;
        lane_switch(lane);
    }

    slot *free_slot = deque_find_slot(&lane->deque);
    if (!free_slot) {
        end_implicit_visit_if_synced(lane);
        return &scratch;
    }
    /* An empty deque has no cursor, so every outermost spawn comes by here. */
    if (lane_scope(lane) == &lane->root && deque_unsynced(&lane->deque) == 0)
        lane->root.context = context_current();
    return free_slot;
}

slot *skua_finish_spawn_(slot *after)
{
    if (after == &scratch + 1) {
        /* relaxed: the deque, if there is one, is open, so no thief reads the cursor. */
        STORE(skua_port_v1_.cursor, NULL, RELAXED);
        return after;
    }
    struct lane *lane = this_thread.current;
    deque_finish_push(&lane->deque);
    idle_announce_tasks(lane->sched, lane->mark, lane_scope(lane));
    return after;
}

static bool task_is_done(const void *task)
{
    return slot_is_done(task);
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
    if (!task->run)
        return true;
    /* An inline pop leaves no mark, but the cursor on the slot. One that is half done
     * leaves it there too, and was stopped by the floor. */
    const slot *cursor = LOAD(skua_port_v1_.cursor, RELAXED);
    return cursor == task && (uintptr_t)(task + 1) > LOAD(skua_port_v1_.floor, RELAXED);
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
           precedes(index, LOAD(deque->top, RELAXED));
}

static void check_sync(struct lane *lane, const slot *task)
{
    bool is_half_popped = LOAD(skua_port_v1_.cursor, RELAXED) == task;
    assert(lane && (is_half_popped || deque_unsynced(&lane->deque) > 0) &&
           "skua_sync: this thread has no unsynced task here: a second sync, or the wrong thread");
    assert(!was_synced(task) && "skua_sync: a second sync of this task");
    assert(could_be_unsynced_in(&lane->deque, task) &&
           "skua_sync: the task is not in this deque: a second sync, or the wrong thread or pool");
}

static void mark_synced(slot *task)
{
    task->run = NULL;
}

#else
#define check_sync(lane, task) ((void)0)
#define mark_synced(task) ((void)0)
#endif

const void *skua_finish_sync_(slot *after)
{
    assert(after && "skua_sync: the task was never spawned");
    slot *task = after - 1;
    if (task == &scratch)
        return NULL;

    struct lane *lane = this_thread.current;
    check_sync(lane, task);
    const void *result = NULL;
    if (!deque_take_back(&lane->deque, task)) {
        wait_helping(lane, (struct reach){task, scope_depth(lane_scope(lane)) + 1}, task_is_done,
                     NEVER);
        result = memcpy(scratch.payload, task->payload, sizeof scratch.payload);
        deque_release(&lane->deque, task);
    }
    mark_synced(task);
    end_implicit_visit_if_synced(lane);
    return result;
}

void skua_run_call_(void *call)
{
    skua_call_ copy;
    memcpy(&copy, call, sizeof copy);
    copy.fn(copy.arg);
}
