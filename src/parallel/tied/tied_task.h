/* tied_task.h: tasks that only a gang's members run, each on one thread from start to end.
 *
 * Each member has a runner, and is in a root task. A task may wait for its children, or for a group
 * with all its descendants, and it may also end before them. Siblings may be ordered, by accesses.
 *
 * TT1  A task that waits runs only its own descendants meanwhile, unless it is a root that drains.
 * TT2  Each deferred task is counted in a brood of its parent's, without an atomic operation if it
 *      ends on the parent's thread. A record lasts until its own brood has ended, and no longer.
 * TT3  A task that ends before its children counts its brood in its group, before it is counted out
 *      of its parent's. So a group has ended once its own brood has, and then that count is 0. A
 *      recursion that waits for its children never touches it.
 * TT4  Records and groups last as long as the circle. So a thief may trace the descent of a task
 *      before it steals it, and generations tell it which ancestors' records have been reused.
 * TT5  A runner keeps debts to a brood or a group only while it runs a task that they wait for too.
 * TT6  In each deque, the descendants of a task that has yet to return are the newest, and the
 *      deque's runner is busy with nothing else. So a task that holds a lock never waits for one
 *      that is stuck behind a stranger, who may be waiting for that lock.
 */
#pragma once

#include "os/inlining.h"
#include "parallel/tied/tied_record.h"

#include <skua/group.h>

/* --- Runners --- */

/* Between the gang's calls, have a zeroed runner join a circle, which was zeroed too. Its records
 * have `record_size` bytes, in whole cache lines. They begin with their task, and the rest is
 * zeroed at first. */
void tied_join(struct tied_runner *runner, struct circle *circle, tied_call_fn call,
               size_t record_size) PRIVATE_API(tied_join);

/* Free what one runner has, along with all the others of its circle. */
void tied_destroy(struct tied_runner *runner) PRIVATE_API(tied_destroy);

/* Once, with a task and a group that are zeroed. The group has all that descends from the task. */
static inline void tied_init_root(struct tied_runner *runner, struct tied_task *root,
                                  struct tied_group *group)
{
    root->maker = group->runner = runner;
    root->next_brood = &root->brood;
    STORE(root->group, group, RELAXED);
    STORE(group->opener, root, RELAXED);
}

/* Begin a call of the gang, or with `thread` as NULL a stretch alone. Only such a stretch may end
 * without a drain, and it then leaves no task for later that it can run. */
static inline void tied_begin_call(struct tied_runner *runner, struct gang_member *thread,
                                   bool will_drain)
{
    if (runner->thread != thread)
        runner->thread = thread;
    runner->defers = will_drain;
    runner->deep_from = 0;
}

void tied_drain_slowly(struct tied_runner *runner, struct tied_task *root)
    PRIVATE_API(tied_drain_slowly);

/* Before a barrier: run any tasks until all that descend from `root` have ended. */
static inline void tied_drain(struct tied_runner *runner, struct tied_task *root)
{
    if (runner->has_used_deque)
        tied_drain_slowly(runner, root);
}

/* A gang's help(). */
void tied_help(struct tied_runner *runner) PRIVATE_API(tied_help);

/* --- The rare halves of what follows --- */

struct tied_task *tied_take_record(struct tied_runner *runner) PRIVATE_API(tied_take_record);
bool tied_should_defer_slowly(struct tied_runner *runner, struct tied_task *parent)
    PRIVATE_API(tied_should_defer_slowly);
void tied_push_slowly(struct tied_runner *runner, struct tied_task *task)
    PRIVATE_API(tied_push_slowly);
void tied_end_at_once(struct tied_runner *runner, struct tied_task *task)
    PRIVATE_API(tied_end_at_once);
/* `ran` is a child that has just returned, or NULL. */
void tied_await_slowly(struct tied_runner *runner, struct tied_task *task, struct tied_task *ran)
    PRIVATE_API(tied_await_slowly);
void tied_await_group_slowly(struct tied_runner *runner, struct tied_task *task,
                             struct tied_task *ran) PRIVATE_API(tied_await_group_slowly);

/* --- Making a task, in the one that is running --- */

/* NULL if memory has run out. Give it its `arg`, and then defer, run or submit it. */
static inline struct tied_task *tied_make(struct tied_runner *runner, struct tied_task *parent,
                                          void (*fn)(void *))
{
    struct tied_task *task = runner->unused;
    if (__builtin_expect(task != NULL, 1))
        runner->unused = (struct tied_task *)(void *)task->node.next;
    else if (!(task = tied_take_record(runner)))
        return NULL;
    task->fn = fn;
    /* release, here and wherever a task changes groups: pairs with is_descendant(). */
    STORE(task->parent, parent, RELEASE);
    STORE(task->group, tied_group_of(parent), RELEASE);
    return task;
}

static inline uint64_t tied_bottom(const struct tied_runner *runner)
{
    /* Its indices begin at 0, and so never lose a bit to their tag. */
    slot *cursor = LOAD(runner->participant.port.cursor, RELAXED);
    return cursor ? LOAD(cursor->state, RELAXED) >> TAG_BITS : runner->participant.deque.own_split;
}

/* Whether the next task is sure to be deferred, and for that to need no call. */
static inline bool tied_surely_defers(const struct tied_runner *runner)
{
    return runner->unused && LOAD(runner->participant.port.cursor, RELAXED) &&
           tied_bottom(runner) < runner->deep_from;
}

static inline bool tied_surely_runs_at_once(const struct tied_runner *runner)
{
    return !runner->defers && runner->at_once < MOST_NESTED_AT_ONCE;
}

/* Whether another thread is likely to want the next task, or the stack is too deep to run it. */
static inline bool tied_should_defer(struct tied_runner *runner, struct tied_task *parent)
{
    return tied_bottom(runner) < runner->deep_from ||
           (!tied_surely_runs_at_once(runner) && tied_should_defer_slowly(runner, parent));
}

/* On return to a task that may have children in the deque. A deep recursion may have raised
 * `deep_from`, and a producer that used that room each time would never be held back. */
static inline void tied_forget_depth(struct tied_runner *runner)
{
    if (__builtin_expect(runner->has_put_off, 0))
        runner->deep_from = 0;
}

static inline void tied_count(struct tied_task *parent, struct tied_task *task)
{
    task->counted_in = parent->next_brood;
    task->counted_in->count++;
}

static inline void tied_defer(struct tied_runner *runner, struct tied_task *parent,
                              struct tied_task *task)
{
    tied_count(parent, task);
    slot *place = LOAD(runner->participant.port.cursor, RELAXED);
    if (__builtin_expect(!place, 0)) {
        tied_push_slowly(runner, task);
        return;
    }
    slot_set_node(place, &task->node);
    participant_push(&runner->participant, place);
}

static inline void tied_begin(struct tied_task *task, struct tied_task *anchor,
                              uint64_t anchor_generation, uint64_t mark)
{
    STORE(task->generation, LOAD(task->generation, RELAXED) + 1, RELAXED);
    /* release, both: pair with is_descendant(), which then sees the generation (TT4). */
    STORE(task->anchor, anchor, RELEASE);
    STORE(task->anchor_generation, anchor_generation, RELEASE);
    task->mark = mark;
    task->next_brood = &task->brood;
}

/* On its parent's thread. */
static inline void tied_begin_at_home(struct tied_task *child, const struct tied_task *parent,
                                      uint64_t mark)
{
    tied_begin(child, LOAD(parent->anchor, RELAXED), LOAD(parent->anchor_generation, RELAXED),
               mark);
}

/* Whether a task that has returned leaves nothing behind but its record. */
static inline bool tied_has_ended_simply(const struct tied_task *task)
{
    return __builtin_expect(task->traits == 0 && task->brood.count == 0, 1);
}

static inline void tied_keep_record(struct tied_runner *runner, struct tied_task *task)
{
    task->node.next = (struct node *)(void *)runner->unused;
    runner->unused = task;
}

/* `call` is the runner's, here and below, so that it can be inlined. */
static ALWAYS_INLINED void tied_run_at_once(struct tied_runner *runner, struct tied_task *parent,
                                            struct tied_task *task, tied_call_fn call)
{
    int64_t began = span_begin_unpooled();
    tied_begin_at_home(task, parent, tied_bottom(runner));
    runner->at_once++;
    call(runner, task);
    runner->at_once--;
    span_end_unpooled(began, ACTIVITY_GROUP_TASK, (uintptr_t)task->fn);
    if (tied_has_ended_simply(task) && !runner->has_put_off)
        tied_keep_record(runner, task);
    else
        tied_end_at_once(runner, task);
}

struct tied_terms {
    /* It follows the earlier siblings that these conflict with. A write of the key NULL conflicts
     * with every access. There must be room for one more. */
    skua_access *accesses;
    size_t count;
    bool is_undeferred; /* it has run when the call returns */
    bool is_detached;
};

/* Any other task. False if memory has run out, after which the runner is of no more use. */
bool tied_submit(struct tied_runner *runner, struct tied_task *task, const struct tied_terms *terms)
    PRIVATE_API(tied_submit);

/* Once for each detached task, from any thread. False if it can tell that this is not so. */
bool tied_fulfil(struct tied_task *task) PRIVATE_API(tied_fulfil);

/* --- Waiting, in the task that is running --- */

/* The newest task of the deque, if it is hidden, plain and of `brood`. */
static inline struct tied_task *tied_pop_child(struct tied_runner *runner,
                                               const struct brood *brood, uint64_t *index)
{
    skua_port_ *port = &runner->participant.port;
    slot *after = LOAD(port->cursor, RELAXED);
    if (__builtin_expect((uintptr_t)after <= LOAD(port->pop_limit, RELAXED), 0) ||
        span_is_recording())
        return NULL;
    if (__builtin_expect(skua_port_pop_(port, after), 1)) {
        struct tied_task *child = tied_task_of(slot_known_node(after - 1));
        *index = LOAD(after[-1].state, RELAXED) >> TAG_BITS;
        if (__builtin_expect(child->counted_in == brood && child->traits == 0, 1))
            return child;
    }
    participant_push(&runner->participant, after - 1);
    return NULL;
}

/* Run the children in its latest brood for as long as that is quick. False if some are left, in
 * which case `*ran` is for tied_await_slowly(). */
static ALWAYS_INLINED bool tied_run_children(struct tied_runner *runner, struct tied_task *task,
                                             tied_call_fn call, struct tied_task **ran)
{
    *ran = NULL;
    for (struct brood *brood = task->next_brood; brood->count != 0; brood->count--) {
        uint64_t index;
        struct tied_task *child = tied_pop_child(runner, brood, &index);
        if (!child)
            return false;
        tied_begin_at_home(child, task, index);
        call(runner, child);
        if (!tied_has_ended_simply(child)) {
            *ran = child;
            return false;
        }
        tied_keep_record(runner, child);
    }
    return true;
}

static ALWAYS_INLINED void tied_await_children(struct tied_runner *runner, struct tied_task *task,
                                               tied_call_fn call)
{
    struct tied_task *ran;
    if (!tied_run_children(runner, task, call, &ran) || task->next_brood != &task->brood)
        tied_await_slowly(runner, task, ran);
}

/* `group` was zeroed once, and has been only this runner's (TT4). */
static inline void tied_open_group(struct tied_runner *runner, struct tied_task *task,
                                   struct tied_group *group)
{
    group->runner = runner;
    STORE(group->outer, tied_group_of(task), RELEASE);
    STORE(group->opener, task, RELAXED);
    STORE(task->group, group, RELEASE);
    group->outer_brood = task->next_brood;
    task->next_brood = &group->brood;
}

/* Wait for the innermost group that `task` has opened, and leave it. */
static ALWAYS_INLINED void tied_close_group(struct tied_runner *runner, struct tied_task *task,
                                            tied_call_fn call)
{
    struct tied_group *group = tied_group_of(task);
    struct tied_task *ran;
    /* acquire: pairs with pay_group(), for the orphans' writes. */
    if (!tied_run_children(runner, task, call, &ran) || LOAD(group->orphaned_broods, ACQUIRE) != 0)
        tied_await_group_slowly(runner, task, ran);
    STORE(task->group, tied_outer_group(group), RELEASE);
    task->next_brood = group->outer_brood;
    tied_forget_depth(runner);
}

/* Run one of its descendants, if this thread has any and its stack is not too deep. */
void tied_yield(struct tied_runner *runner, struct tied_task *task) PRIVATE_API(tied_yield);
