#include "parallel/group_runner.h"

#include "os/cache.h"
#include "os/guard.h"
#include "os/inlining.h"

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
    if (runner->report.weight == 0)
        return;
    report_send(&runner->report, runner->group->finished);
    task_set_unpark(&runner->group->set);
}

static void pass_locks_on(struct runner *runner, struct ordered_task *task)
{
    for (uint32_t i = 0; i < task->update_count; i++) {
        struct node *next = update_lock_pass_on(ordered_task_lock(task, i));
        if (next)
            ready_add(&runner->ready, next);
    }
}

NOT_INLINED static void run_ordered(struct runner *runner, struct node *node)
{
    struct ordered_task *task = ordered_task_of(node);
    cache_claim(&node->successors);
    if (!ordered_task_take_locks(task))
        return;
    struct span span = node_begin_span(node, &runner->group->set, task->fn, ordered_task_id);
    if (task->fn) {
        cache_claim(LOAD(node->successors, RELAXED)); /* relaxed: a hint */
        bool may_wait = runner->may_wait;
        runner->may_wait = false;
        int64_t start = rough_clock_now();
        task_run(runner->group, task->fn, &task->argument, task->place);
        runner->report.work_ns += rough_clock_since(&start);
        runner->may_wait = may_wait;
        runner->tasks++;
    }
    pass_locks_on(runner, task);
    node_release(&runner->ready, node_close(node), ordered_task_id);
    span_end_named(span, task->fn ? NULL : "separator");
    if (report_add(&runner->report, node, ordered_task_weight(task)))
        runner_report(runner);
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

static inline bool step(struct runner *runner, const struct steal_rule *rule)
{
    struct node *node;
    slot copy;
    if (!ready_take(&runner->ready, &node, &copy, rule))
        return false;
    if (node)
        run_ordered(runner, node);
    else
        run_plain(runner, &copy);
    return true;
}

bool runner_step(struct runner *runner)
{
    return step(runner, &until_quiet); /* a job would have to wait for the spawner's own task */
}

static void begin(struct runner *runner, struct participant *participant, bool may_wait)
{
    ready_init(&runner->ready, participant);
    runner->group = CONTAINER_OF(task_set_of(participant), struct task_group, set);
    runner->outer = innermost_runner;
    runner->seal = frame_newest_seal();
    runner->may_wait = may_wait;
    runner->tasks = runner->report.weight = 0;
    runner->report.work_ns = 0;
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
    while (step(&runner, &until_called_away) &&
           !team_is_called_away(task_set_of(participant)->owned.team))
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
    GUARDED(owned_team_call(&task_set_of(participant)->owned, call_with_runner, &entry));
}
