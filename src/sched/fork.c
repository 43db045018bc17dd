#include "sched/fork.h"

#include "os/clock.h"
#include "sched/sched.h"
#include "sched/wait.h"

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
    idle_announce_tasks(lane->sched, lane_scope(lane));
    return after;
}

static bool task_is_done(const void *task)
{
    return slot_is_done(task);
}

const void *skua_finish_sync_(slot *after)
{
    slot *task = after - 1;
    if (task == &scratch)
        return NULL;

    struct lane *lane = this_thread.current;
    const void *result = NULL;
    if (!deque_take_back(&lane->deque, task)) {
        wait_helping(lane, (struct claim){task, scope_depth(lane_scope(lane)) + 1}, task_is_done,
                     NEVER);
        result = memcpy(scratch.payload, task->payload, sizeof scratch.payload);
        deque_release(&lane->deque, task);
    }
    end_implicit_visit_if_synced(lane);
    return result;
}

void skua_run_call_(void *call)
{
    skua_call_ copy;
    memcpy(&copy, call, sizeof copy);
    copy.fn(copy.arg);
}
