#include "parallel/group_runner.h"

#include "os/cache.h"
#include "os/guard.h"
#include "os/inlining.h"
#include "sync/spin.h"

THREAD_LOCAL struct runner *innermost_runner;

bool runner_caller_may_wait(struct task_group *group)
{
    /* Another group's ordered task counts too, as one of ours may be spawning behind it. */
    const struct runner *each = innermost_runner;
    for (; each && each != group->created_under; each = each->outer)
        if (!each->may_wait)
            return false;
    /* Stolen work does not know what kind of task forked it. Even a plain task's sync may steal
     * from an ordered task, which its child runs in a spawn. */
    const struct runner *own = innermost_runner;
    return (own && own->group == group && own->seal == frame_newest_seal()) ||
           !stop_is_within(thread_stop(), &group->set.owned.stop_scope.stop);
}

void runner_report(struct runner *runner)
{
    if (runner->unreported == 0)
        return;
    struct finished_tasks *finished = &runner->group->finished[gap_random() % REPORT_STRIPES];
    /* release: pairs with the spawner that takes the list, and reuses the records. */
    struct node *older = NULL;
    do
        runner->oldest->next = older;
    while (!CAS(finished->list, older, runner->newest, RELEASE));
    FETCH_ADD(finished->work_ns, runner->work_ns, RELAXED); /* relaxed: a hint */
    /* seq_cst: pairs with a spawner's loads, for the tasks' writes and for its decision to sleep.
     */
    FETCH_ADD(finished->count, runner->unreported, SEQ_CST);
    task_set_unpark(&runner->group->set);
    runner->unreported = 0;
    runner->work_ns = 0;
}

static void note_finished(struct runner *runner, struct node *node)
{
    if (runner->unreported == 0)
        runner->oldest = node;
    else
        node->next = runner->newest;
    runner->newest = node;
    runner->unreported += ordered_task_weight(ordered_task_of(node));
    if (runner->unreported >= TASKS_PER_REPORT)
        runner_report(runner);
}

/* O3. False if it has been put in line for one, whose holder will make it ready again. */
static bool take_locks(struct ordered_task *task)
{
    while (task->locks_taken < task->update_count)
        if (!update_lock_take(&ordered_task_accesses(task)[task->locks_taken++].key->lock,
                              &task->node))
            return false;
    return true;
}

static void pass_locks_on(struct runner *runner, struct ordered_task *task)
{
    for (uint32_t i = 0; i < task->update_count; i++) {
        struct node *next = update_lock_pass_on(&ordered_task_accesses(task)[i].key->lock);
        if (next)
            ready_add(&runner->ready, next);
    }
}

NOT_INLINED static void run_ordered(struct runner *runner, struct node *node)
{
    struct ordered_task *task = ordered_task_of(node);
    cache_claim(&node->successors);
    if (!take_locks(task))
        return;
    struct span span = node_begin_span(node, &runner->group->set, task->fn, ordered_task_id);
    if (task->fn) {
        cache_claim(LOAD(node->successors, RELAXED)); /* relaxed: a hint */
        bool may_wait = runner->may_wait;
        runner->may_wait = false;
        int64_t start = rough_clock_now();
        task_run(runner->group, task->fn, &task->argument, task->place);
        runner->work_ns += rough_clock_since(&start);
        runner->may_wait = may_wait;
        runner->tasks++;
    }
    pass_locks_on(runner, task);
    node_release(&runner->ready, node_close(node), ordered_task_id);
    span_end_named(span, task->fn ? NULL : "separator");
    note_finished(runner, node);
}

static struct span begin_span(struct runner *runner, job_fn fn)
{
    runner->tasks++;
    return span_begin(task_set_sched(&runner->group->set), ACTIVITY_GROUP_TASK, (uintptr_t)fn);
}

static void run_plain(struct runner *runner, slot *task)
{
    runner_report(runner); /* this task may be a spawner, and wait for those */
    struct span span = begin_span(runner, task_fn_in(task));
    task_run_slot(runner->group, task);
    span_end(span);
}

void runner_run_now(struct runner *runner, void *task)
{
    struct spawned spawned = *(struct spawned *)task;
    struct span span = begin_span(runner, spawned.fn);
    struct argument argument;
    if (argument_copy(&argument, spawned.arg, spawned.size))
        task_run(runner->group, spawned.fn, &argument, argument_place_for(spawned.size));
    else
        task_run_on(runner->group, spawned.fn, spawned.arg, true);
    span_end(span); /* NOLINT(clang-analyzer-unix.Malloc): task_run() has freed the copy */
}

static inline bool step(struct runner *runner, bool may_leave)
{
    struct node *node;
    slot copy;
    if (!ready_take(&runner->ready, &node, &copy, may_leave))
        return false;
    if (node)
        run_ordered(runner, node);
    else
        run_plain(runner, &copy);
    return true;
}

bool runner_step(struct runner *runner)
{
    return step(runner, false); /* a job would have to wait for the spawner's own task */
}

static void begin(struct runner *runner, struct participant *participant, bool may_wait)
{
    ready_init(&runner->ready, participant);
    runner->group = CONTAINER_OF(participant->set, struct task_group, set);
    runner->outer = innermost_runner;
    runner->seal = frame_newest_seal();
    runner->may_wait = may_wait;
    runner->tasks = runner->unreported = 0;
    runner->work_ns = 0;
    innermost_runner = runner;
}

static void end(struct runner *runner)
{
    ready_share(&runner->ready);
    runner_report(runner);
    team_count_tasks(runner->group->set.owned.team, runner->tasks);
    innermost_runner = runner->outer;
}

FLATTENED void runner_work(struct participant *participant)
{
    struct runner runner;
    begin(&runner, participant, true);
    /* If it is called away, TEAM_WANTED is set, or whoever cleared it sees what we leave (T1). */
    while (step(&runner, true) && !team_is_called_away(participant->set->owned.team))
        continue;
    end(&runner);
}

struct entry {
    struct participant *participant;
    bool may_wait;
    void (*fn)(struct runner *, void *);
    void *arg;
};

static void call_with_runner(void *arg)
{
    struct entry *entry = arg;
    struct runner runner;
    begin(&runner, entry->participant, entry->may_wait);
    entry->fn(&runner, entry->arg);
    end(&runner);
}

void runner_enter(struct participant *participant, bool may_wait,
                  void (*fn)(struct runner *, void *), void *arg)
{
    struct entry entry = {participant, may_wait, fn, arg};
    GUARDED(owned_team_call(&participant->set->owned, call_with_runner, &entry));
}
