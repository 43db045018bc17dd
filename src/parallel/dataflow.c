#include "parallel/dataflow.h"

#include "os/backoff.h"
#include "os/inlining.h"

/* Tasks that help inside their spawns nest this deep on one stack. */
#define MOST_NESTED_HELPERS 16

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

static uint64_t count_finished(struct dataflow *flow)
{
    uint64_t count = 0;
    for (size_t i = 0; i < REPORT_STRIPES; i++)
        count += LOAD(flow->group.finished[i].count, SEQ_CST); /* pairs with runner_report() */
    return count;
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
    return count_finished(goal->flow) >= goal->finished &&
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
        uint64_t finished = count_finished(goal->flow);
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

static void forget_functions(struct dataflow *flow)
{
    memset(flow->known, 0, sizeof flow->known);
}

static void note_saving(struct dataflow *flow, uint64_t tasks, int64_t work_ns)
{
    flow->saving_ns += (int64_t)tasks * DEFERRING_NS - work_ns;
    if (flow->saving_ns > 2 * PROVEN_SAVING_NS)
        flow->saving_ns = 2 * PROVEN_SAVING_NS;
    else if (flow->saving_ns < 0)
        forget_functions(flow); /* there is no telling which was not brief */
}

static void review(struct dataflow *flow)
{
    uint64_t finished = count_finished(flow);
    int64_t work_ns = 0;
    for (size_t i = 0; i < REPORT_STRIPES; i++)
        work_ns += LOAD(flow->group.finished[i].work_ns, RELAXED); /* relaxed: a hint */
    note_saving(flow, finished - flow->finished, work_ns - flow->work_ns);
    flow->finished = finished;
    flow->work_ns = work_ns;
    flow->next_review = flow->records.added + TASKS_PER_REPORT;
    records_collect(&flow->records, flow->group.finished);
}

/* The past says nothing of a function that is new. */
static void note_function(struct dataflow *flow, job_fn fn)
{
    size_t i = 0;
    while (i < MOST_BRIEF_FUNCTIONS - 1 && flow->known[i] && flow->known[i] != fn)
        i++;
    if (flow->known[i] != fn && flow->saving_ns > 0)
        flow->saving_ns = 0;
    flow->known[i] = fn;
}

static bool are_brief(const struct dataflow *flow)
{
    /* A timeline can show only the dependencies of tasks that have records. */
    return flow->saving_ns >= PROVEN_SAVING_NS && !span_is_recording();
}

/* Whether nothing is in flight, as far as the last review knows. */
static bool is_idle(struct dataflow *flow)
{
    if (flow->finished != flow->records.added || !node_is_closed(&flow->running_at_once))
        return false;
    if (flow->last_run_ns >= 0)
        note_saving(flow, 1, flow->last_run_ns);
    flow->last_run_ns = -1;
    return true;
}

/* It lets go of the lock meanwhile. */
static bool help_unlocked(struct participant *participant, struct goal goal)
{
    unlock(goal.flow);
    bool has_reached = help(participant, goal);
    lock(goal.flow);
    review(goal.flow);
    return has_reached;
}

NOT_INLINED static void keep_pace(struct dataflow *flow, struct participant *participant)
{
    review(flow);
    uint64_t added = flow->records.added;
    uint64_t window = WINDOW_PER_THREAD * sched_width(task_set_sched(&flow->group.set));
    if (added - flow->finished >= window)
        help_unlocked(participant, (struct goal){flow, added - window / 2, .is_required = true});
    if (are_brief(flow) && flow->finished != flow->records.added &&
        !help_unlocked(participant, (struct goal){flow, .finished = flow->records.added}))
        flow->saving_ns = -2 * PROVEN_SAVING_NS; /* one of them is not */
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
    struct added_task added = records_add(&flow->records, participant, spawn, earlier);
    if (!added.task)
        return false;
    unlock(flow);
    added_task_launch(added, participant);
    return true;
}

/* The task can do without a record once all that came before have finished. */
NOT_INLINED static void spawn_without_memory(struct dataflow *flow, struct participant *participant,
                                             struct ordered_spawn *spawn)
{
    for (bool may_wait = true; may_wait;) {
        struct goal all = {flow, flow->records.added, true, .includes_running_at_once = true};
        may_wait = help_unlocked(participant, all);
        records_retire_all(&flow->records, flow->group.finished);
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
    struct dataflow *flow = CONTAINER_OF(participant->set, struct dataflow, group.set);
    struct ordered_spawn *spawn = arg;
    lock(flow);
    if (flow->records.added >= flow->next_review)
        keep_pace(flow, participant);
    note_function(flow, spawn->task.fn);
    if (is_idle(flow) && are_brief(flow))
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
    if (flow->finished != flow->records.added)
        review(flow);
    flow->saving_ns = 0;
    flow->last_run_ns = -1;
    forget_functions(flow);
}

void dataflow_destroy(struct dataflow *flow)
{
    records_destroy(&flow->records);
}
