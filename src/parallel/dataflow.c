#include "parallel/dataflow.h"

#include "os/backoff.h"
#include "os/inlining.h"

/* Tasks that help inside their spawns nest this deep on one stack. */
#define MOST_NESTED_HELPERS 16

static struct dataflow *flow_of(const struct participant *participant)
{
    return CONTAINER_OF(task_set_of(participant), struct dataflow, group.set);
}

static void lock(struct dataflow *flow)
{
    /* acquire: pairs with unlock(). */
    for (struct backoff backoff = {0}; EXCHANGE(flow->is_locked, true, ACQUIRE);)
        backoff_wait(&backoff);
}

static void unlock(struct dataflow *flow)
{
    STORE(flow->is_locked, false, RELEASE);
}

/* --- Helping --- */

struct goal {
    struct dataflow *flow;
    uint64_t finished;
    bool is_required; /* and so worth more than a moment's wait */
    bool includes_running_at_once;
    bool was_reached;
};

static bool is_reached(void *arg)
{
    struct goal *goal = arg;
    return reported_weight(goal->flow->group.finished) >= goal->finished &&
           (!goal->includes_running_at_once || node_is_closed(&goal->flow->running_at_once));
}

static void help_towards(struct runner *runner, void *arg)
{
    struct goal *goal = arg;
    struct task_set *set = &goal->flow->group.set;
    for (uint64_t seen = UINT64_MAX; !(goal->was_reached = is_reached(goal));) {
        if (runner_step(runner))
            continue;
        runner_report(runner);
        uint64_t finished = reported_weight(goal->flow->group.finished);
        if (goal->is_required ? !runner->may_wait : finished == seen)
            return;
        seen = finished;
        task_set_park(set, is_reached, goal,
                      goal->is_required ? NEVER : deadline_after(LONGEST_GAP));
    }
}

/* False if the goal has not been reached. */
static bool help(struct participant *participant, struct goal goal)
{
    struct task_group *group = &goal.flow->group;
    unsigned depth = 0;
    for (const struct runner *each = innermost_runner; each; each = each->outer)
        depth += each->group == group;
    if (depth < MOST_NESTED_HELPERS)
        runner_enter(participant, runner_caller_may_wait(group), help_towards, &goal); /* X2 */
    return goal.was_reached;
}

/* --- Under the lock --- */

/* Whether nothing is in flight, as far as the last review knows. */
static bool is_idle(struct dataflow *flow)
{
    if (!spawner_is_idle(&flow->spawner) || !node_is_closed(&flow->running_at_once))
        return false;
    if (flow->last_run_ns >= 0)
        spawner_note_saving(&flow->spawner, 1, flow->last_run_ns);
    flow->last_run_ns = -1;
    return true;
}

/* It lets go of the lock meanwhile. */
static bool help_unlocked(struct participant *participant, struct goal goal)
{
    unlock(goal.flow);
    bool has_reached = help(participant, goal);
    lock(goal.flow);
    spawner_review(&goal.flow->spawner, goal.flow->group.finished);
    return has_reached;
}

static bool help_until(void *participant, uint64_t finished, bool is_required)
{
    struct dataflow *flow = flow_of(participant);
    return help_unlocked(participant, (struct goal){flow, finished, .is_required = is_required});
}

NOT_INLINED static void keep_pace(struct dataflow *flow, struct participant *participant)
{
    size_t width = sched_width(task_set_sched(&flow->group.set));
    spawner_keep_pace(&flow->spawner, flow->group.finished, width, help_until, participant);
}

/* --- Spawning --- */

static void run_with_runner(struct runner *runner, void *arg)
{
    struct dataflow *flow = CONTAINER_OF(runner->group, struct dataflow, group);
    int64_t start = rough_clock_now();
    runner_run_now(runner, arg);
    flow->last_run_ns = rough_clock_since(&start);
    node_release(&runner->ready, node_close(&flow->running_at_once), ordered_task_id);
    task_set_unpark(&runner->group->set);
}

/* It lets go of the lock. */
static void run_at_once(struct dataflow *flow, struct participant *participant,
                        struct ordered_spawn *spawn)
{
    STORE(flow->running_at_once.successors, NULL, RELAXED); /* relaxed: under the lock */
    unlock(flow);
    runner_enter(participant, false, run_with_runner, &spawn->task);
}

/* It lets go of the lock, unless memory has run out. */
static bool defer(struct dataflow *flow, struct participant *participant,
                  struct ordered_spawn *spawn)
{
    struct node *earlier = node_is_closed(&flow->running_at_once) ? NULL : &flow->running_at_once;
    struct node *separators = NULL;
    struct added_task added = records_add(&flow->spawner.records, spawn, earlier, &separators);
    for (struct node *next; separators; separators = next) {
        next = separators->next;
        participant_push_node(participant, separators);
    }
    if (!added.task)
        return false;
    unlock(flow);
    if (added_task_launch(added))
        participant_push_node(participant, &added.task->node);
    return true;
}

/* The task can do without a record once all that came before have finished. */
NOT_INLINED static void spawn_without_memory(struct dataflow *flow, struct participant *participant,
                                             struct ordered_spawn *spawn)
{
    for (bool may_wait = true; may_wait;) {
        struct goal all = {flow, flow->spawner.records.added, true,
                           .includes_running_at_once = true};
        may_wait = help_unlocked(participant, all);
        records_retire_all(&flow->spawner.records, flow->group.finished);
        if (is_idle(flow)) {
            run_at_once(flow, participant, spawn);
            return;
        }
        if (defer(flow, participant, spawn))
            return;
    }
    unlock(flow);
    owned_team_end(&flow->group.set.owned, SKUA_NO_RESOURCES, 0);
    runner_enter(participant, false, runner_run_now, &spawn->task); /* which only releases it */
}

static void spawn_with(struct participant *participant, void *arg)
{
    struct dataflow *flow = flow_of(participant);
    struct ordered_spawn *spawn = arg;
    lock(flow);
    if (spawner_is_due_for_review(&flow->spawner))
        keep_pace(flow, participant);
    spawner_note_function(&flow->spawner, spawn->task.fn);
    if (is_idle(flow) && spawner_has_brief_tasks(&flow->spawner))
        run_at_once(flow, participant, spawn);
    else if (!defer(flow, participant, spawn))
        spawn_without_memory(flow, participant, spawn);
}

FLATTENED void dataflow_spawn(struct dataflow *flow, struct ordered_spawn *spawn)
{
    struct participant *participant = runner_participant_in(&flow->group);
    if (participant)
        spawn_with(participant, spawn);
    else
        task_set_borrow(&flow->group.set, spawn_with, spawn);
}

void dataflow_init(struct dataflow *flow)
{
    /* relaxed: not shared yet */
    STORE(flow->running_at_once.successors, closed_list(&flow->running_at_once), RELAXED);
    flow->last_run_ns = -1;
}

void dataflow_rest(struct dataflow *flow)
{
    spawner_rest(&flow->spawner, flow->group.finished);
    flow->last_run_ns = -1;
}

void dataflow_destroy(struct dataflow *flow)
{
    records_destroy(&flow->spawner.records);
}
