/* tied_flow.c: submitting tied tasks that are ordered or detached.
 *
 * Only siblings are ordered, so each parent has records and keys of its own, and needs no lock.
 * Each ordered task's record points to the tied task, which is what the deques hold.
 */
#include "parallel/tied/tied_wait.h"

/* False if memory has run out. */
static bool open_flow(struct tied_runner *runner, struct tied_task *parent)
{
    if (!parent->flow) {
        parent->flow = memory_lines(sizeof *parent->flow);
        if (!parent->flow)
            return false;
        parent->flow->next = runner->flows;
        runner->flows = parent->flow;
    }
    parent->traits |= TIED_HAS_FLOW;
    runner->has_used_deque = true;
    return true;
}

/* --- Keeping pace --- */

struct goal {
    struct tied_wait wait;
    uint64_t finished;
};

static bool is_reached(struct tied_wait *wait)
{
    return reported_weight(wait->task->flow->finished) >=
           CONTAINER_OF(wait, struct goal, wait)->finished;
}

/* For as long as others keep finishing tasks. */
static bool work_briefly(struct tied_wait *wait)
{
    for (uint64_t seen = UINT64_MAX; !tied_work_towards(wait);) {
        uint64_t finished = reported_weight(wait->task->flow->finished);
        if (finished == seen || !wait->runner->thread)
            return false;
        seen = finished;
        for (struct spin spin = spin_begin();
             !spin_exceeds(&spin, LONGEST_GAP) && !is_reached(wait);)
            spin_turn(&spin);
    }
    return true;
}

static bool help_until(void *arg, uint64_t finished, bool is_required)
{
    struct goal *goal = arg;
    struct tied_flow *flow = goal->wait.task->flow;
    goal->finished = finished;
    bool has_reached = true;
    if (LOAD(flow->detached, RELAXED) > 0)
        has_reached = tied_work_towards(&goal->wait);
    else if (is_required)
        tied_wait(&goal->wait);
    else
        has_reached = work_briefly(&goal->wait);
    spawner_review(&flow->spawner, flow->finished);
    return has_reached;
}

NOT_INLINED static void keep_pace(struct tied_runner *runner, struct tied_task *parent)
{
    struct goal goal = {{runner, parent, is_reached, NULL, false}, 0};
    spawner_keep_pace(&parent->flow->spawner, parent->flow->finished, tied_width(runner),
                      help_until, &goal);
}

/* --- Adding --- */

static bool writes_all(const struct tied_terms *terms)
{
    for (size_t i = 0; i < terms->count; i++)
        if (!terms->accesses[i].key && terms->accesses[i].mode == SKUA_WRITES)
            return true;
    return false;
}

/* The task that is the first to write all keys must name those in use. From then on each task reads
 * the key NULL, and writing that is enough. */
NOT_INLINED static struct added_task add_first_to_write_all(struct tied_flow *flow,
                                                            struct ordered_spawn *spawn)
{
    struct task_records *records = &flow->spawner.records;
    skua_access *accesses = calloc(records->keys.count + 1, sizeof *accesses);
    if (!accesses)
        return (struct added_task){0};
    spawn->accesses = accesses;
    spawn->count = keys_write_all(&records->keys, accesses);
    accesses[spawn->count++] = (skua_access){NULL, SKUA_WRITES};
    struct added_task added = records_add(records, spawn, NULL, NULL);
    free(accesses);
    flow->has_written_all = true;
    return added;
}

static job_fn function_of(const struct tied_task *task)
{
    return (job_fn)(void (*)(void))task->fn;
}

/* False if memory has run out. */
static bool add(struct tied_runner *runner, struct tied_task *task, const struct tied_terms *terms)
{
    struct tied_task *parent = tied_parent_of(task);
    struct tied_flow *flow = parent->flow;
    struct ordered_spawn spawn = {{function_of(task), task, 0}, terms->accesses, terms->count};
    if (flow->has_written_all)
        terms->accesses[spawn.count++] = (skua_access){NULL, SKUA_READS};
    struct node *separators = NULL;
    struct added_task added = !flow->has_written_all && writes_all(terms)
                                  ? add_first_to_write_all(flow, &spawn)
                                  : records_add(&flow->spawner.records, &spawn, NULL, &separators);
    if (!added.task)
        return false;
    task->ordered = added.task;
    task->traits |= TIED_IS_ORDERED;
    task->mark = span_is_recording() ? (uint64_t)clock_now() : 0;
    if (separators)
        tied_pass_separators(runner, task, separators);
    if (added_task_launch(added))
        tied_push_slowly(runner, task);
    return true;
}

/* --- Submitting --- */

static bool is_ready(struct tied_wait *wait)
{
    struct tied_task *task = wait->subject;
    return LOAD(task->is_ready, SEQ_CST); /* seq_cst: pairs with tied_run() */
}

/* Ending it runs nothing and makes nothing ready, so TT1 does not apply. */
static bool only_needs_ending(const struct node *node)
{
    return (tied_task_of(node)->traits & (TIED_HAS_RUN | TIED_IS_ORDERED)) == TIED_HAS_RUN;
}

/* A detached task that has run keeps its record until a runner ends it, and all may be busy. */
NOT_INLINED static void end_fulfilled_tasks(struct tied_runner *runner)
{
    struct node *node = participant_sift_overflow(&runner->participant, only_needs_ending);
    for (struct node *next; node; node = next) {
        next = node->next;
        tied_run(runner, tied_task_of(node));
    }
    tied_settle(runner);
}

/* False if memory has run out. */
static bool submit_counted(struct tied_runner *runner, struct tied_task *task,
                           const struct tied_terms *terms, bool is_undeferred)
{
    struct tied_task *parent = tied_parent_of(task);
    runner->has_used_deque = true;
    tied_count(parent, task);
    if (terms->is_detached) {
        task->traits |= TIED_IS_DETACHED;
        join_counter_init(&task->node.predecessors, 2);
        STORE(task->is_unfulfilled, true, RELAXED);
    }
    if (terms->count > 0) {
        if (terms->is_detached)
            FETCH_ADD(parent->flow->detached, 1, RELAXED);
        task->traits |= is_undeferred ? TIED_IS_AWAITED : 0;
        STORE(task->is_ready, false, RELAXED); /* relaxed: launching publishes it */
        if (!add(runner, task, terms))
            return false;
        if (is_undeferred)
            tied_wait(&(struct tied_wait){runner, parent, is_ready, task, false});
    } else if (!is_undeferred) {
        tied_push_slowly(runner, task);
    }
    if (is_undeferred) {
        runner->at_once++;
        tied_run_counted(runner, task);
        runner->at_once--;
        tied_settle(runner);
    }
    runner->has_put_off |= !runner->defers; /* no barrier may ever come */
    tied_catch_up(runner, parent);
    return true;
}

/* For a runner that is alone, the program's order meets every dependency at no cost. But a timeline
 * is to show them. */
static bool is_best_run_at_once(const struct tied_runner *runner)
{
    return !runner->thread && !span_is_recording() && runner->at_once < MOST_NESTED_AT_ONCE;
}

FLATTENED bool tied_submit(struct tied_runner *runner, struct tied_task *task,
                           const struct tied_terms *terms)
{
    struct tied_task *parent = tied_parent_of(task);
    if (terms->is_detached && terms->count == 0 && ++runner->detached % TIED_TASKS_PER_THREAD == 0)
        end_fulfilled_tasks(runner);
    if (terms->count == 0)
        return submit_counted(runner, task, terms,
                              terms->is_undeferred || !tied_should_defer(runner, parent));
    bool is_idle = !(parent->traits & TIED_HAS_FLOW) || spawner_is_idle(&parent->flow->spawner);
    if (is_idle && !terms->is_detached && (terms->is_undeferred || is_best_run_at_once(runner))) {
        tied_run_at_once(runner, parent, task, runner->call);
        return true;
    }
    if (!(parent->traits & TIED_HAS_FLOW) && !open_flow(runner, parent))
        return false;
    struct spawner *spawner = &parent->flow->spawner;
    if (spawner_is_due_for_review(spawner))
        keep_pace(runner, parent);
    if (!terms->is_undeferred)
        spawner_note_function(spawner, function_of(task));
    if (!spawner_is_idle(spawner) || !spawner_has_brief_tasks(spawner) || terms->is_detached ||
        runner->at_once >= MOST_NESTED_AT_ONCE)
        return submit_counted(runner, task, terms, terms->is_undeferred);
    int64_t start = rough_clock_now();
    tied_run_at_once(runner, parent, task, runner->call);
    spawner_note_saving(spawner, 1, rough_clock_since(&start));
    return true;
}
