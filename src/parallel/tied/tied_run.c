#include "parallel/tied/tied_run.h"

#include "os/hazard.h"
#include "parallel/gangs/gang.h"

/* A flow whose records have grown beyond this gives them up once its tasks have ended. */
#define KEPT_FLOW_BYTES ((size_t)16 << 10)

/* A runner's `thread` must be read while some task still keeps it in the gang's call. */
static void wake(struct gang_member *thread)
{
    if (thread)
        gang_wake(thread->gang, thread->index);
}

/* --- Records --- */

struct tied_task *tied_take_record(struct tied_runner *runner)
{
    struct tied_task *task = runner->came_back;
    /* acquire: pairs with return_records(). The load only saves an exchange. */
    if (!task && LOAD(runner->returned, RELAXED))
        task = tied_task_of(EXCHANGE(runner->returned, NULL, ACQUIRE));
    if (task) {
        runner->came_back = (struct tied_task *)(void *)task->node.next;
        if (runner->came_back)
            tied_fetch_record(runner, runner->came_back);
        return task;
    }
    task = arena_take(&runner->arena, runner->record_size);
    if (task) {
        memset(task, 0, runner->record_size);
        task->maker = runner;
    }
    return task;
}

static void return_records(struct tied_runner *maker, struct tied_task *newest,
                           struct tied_task *oldest)
{
    struct node *older = LOAD(maker->returned, RELAXED); /* relaxed: a guess */
    do
        oldest->node.next = older;
    while (!CAS(maker->returned, older, &newest->node, RELEASE));
}

void tied_rest_flow(struct tied_task *task)
{
    struct tied_flow *flow = task->flow;
    spawner_rest(&flow->spawner, flow->finished);
    flow->has_written_all = false;
    struct task_records *records = &flow->spawner.records;
    if (!tied_parent_of(task))
        return; /* a root is the only one of its runner, so it keeps them */
    if (records->arena.total + records->keys.arena.total > KEPT_FLOW_BYTES) {
        records_destroy(records);
        *flow = (struct tied_flow){.next = flow->next};
    }
}

/* Its brood has ended, and so has it. */
static void clear_record(struct tied_task *task)
{
    if (task->traits & TIED_HAS_FLOW)
        tied_rest_flow(task);
    task->traits = 0;
    task->brood.count = 0;
    task->brood.is_orphaned = false;
    STORE(task->brood.ended_elsewhere, 0, RELAXED); /* relaxed: nobody else has it */
}

/* --- Debts --- */

static void pay_group(struct debts *debts)
{
    if (debts->group && debts->credits > 0) {
        struct gang_member *thread = debts->group->runner->thread;
        /* seq_cst: pairs with group_has_ended(), as brood_has_ended() does. */
        if (FETCH_SUB(debts->group->orphaned_broods, debts->credits, SEQ_CST) == debts->credits)
            wake(thread);
    }
    debts->group = NULL;
    debts->credits = 0;
}

static void turn_to_group(struct debts *debts, struct tied_group *group)
{
    if (debts->group != group)
        pay_group(debts);
    debts->group = group;
}

static void send_report(struct debts *debts)
{
    if (debts->report.weight == 0)
        return;
    report_send(&debts->report, debts->parent->flow->finished);
    wake(debts->maker->thread);
}

static void give_records_back(struct debts *debts)
{
    if (debts->newest_record)
        return_records(debts->maker, debts->newest_record, debts->oldest_record);
    debts->newest_record = NULL;
}

/* The last of the orphans of `task` has ended. */
static void bury(struct tied_runner *runner, struct tied_task *task)
{
    turn_to_group(&runner->debts, tied_group_of(task));
    runner->debts.credits++;
    clear_record(task);
    if (task->maker == runner)
        tied_keep_record(runner, task);
    else
        return_records(task->maker, task, task);
}

static void pay_brood(struct tied_runner *runner)
{
    struct debts *debts = &runner->debts;
    if (!debts->brood)
        return;
    send_report(debts);
    give_records_back(debts);
    if (debts->ended > 0) {
        struct gang_member *thread = debts->maker->thread;
        /* seq_cst: pairs with brood_has_ended() and orphan_brood(). */
        if (FETCH_ADD(debts->brood->ended_elsewhere, debts->ended, SEQ_CST) + debts->ended == 0)
            bury(runner, debts->parent);
        else
            wake(thread);
    }
    debts->brood = NULL;
    debts->ended = 0;
}

static void turn_to_brood(struct tied_runner *runner, const struct tied_task *task)
{
    struct debts *debts = &runner->debts;
    if (debts->brood == task->counted_in)
        return;
    pay_brood(runner);
    debts->brood = task->counted_in;
    debts->parent = tied_parent_of(task);
    debts->maker = task->maker;
}

NOT_INLINED void tied_settle(struct tied_runner *runner)
{
    ready_share(&runner->ready);
    pay_brood(runner);
    pay_group(&runner->debts);
}

/* --- Ending --- */

/* TT3. False if its children have all ended. Otherwise its record is theirs. */
static bool orphan_brood(struct tied_runner *runner, struct tied_task *task)
{
    struct brood *brood = &task->brood;
    if (brood_has_ended(brood))
        return false;
    struct debts *debts = &runner->debts;
    turn_to_group(debts, tied_group_of(task));
    if (debts->credits == 0) {
        debts->credits = ORPHAN_CREDITS;
        /* relaxed: the group cannot end before this task has been counted out, which is later. */
        FETCH_ADD(debts->group->orphaned_broods, ORPHAN_CREDITS, RELAXED);
    }
    uint64_t count = brood->count;
    if (!brood->is_orphaned)
        brood->is_orphaned = true;
    if (FETCH_SUB(brood->ended_elsewhere, count, SEQ_CST) == count) /* pairs with pay_brood() */
        return false;
    debts->credits--;
    return true;
}

void tied_end_uncounted(struct tied_runner *runner, struct tied_task *task)
{
    if (orphan_brood(runner, task))
        return;
    clear_record(task);
    tied_keep_record(runner, task);
}

static uint64_t arrow_id(const struct node *node)
{
    const struct tied_task *task = ordered_task_of(node)->argument.pointer;
    return hash_address(hash_address((uintptr_t)task) + task->mark);
}

static void make_ready(struct tied_runner *runner, struct node *node);

/* The runner has turned to its brood. */
static void release(struct tied_runner *runner, struct node *node)
{
    struct ordered_task *ordered = ordered_task_of(node);
    for (uint32_t i = 0; i < ordered->update_count; i++) {
        struct node *next = update_lock_pass_on(ordered_task_lock(ordered, i));
        if (next)
            make_ready(runner, next);
    }
    const struct edge *edge = node_close(node);
    for (int64_t now = node_release_time(); edge;) {
        bool is_drawn = now != 0 && ordered_task_of(edge->target)->fn;
        struct node *target =
            node_arrive(&edge, is_drawn ? now : 0, is_drawn ? arrow_id(edge->target) : 0);
        if (target)
            make_ready(runner, target);
    }
    if (report_add(&runner->debts.report, node, ordered_task_weight(ordered)))
        send_report(&runner->debts);
}

/* No separator follows another directly, so this recursion is one deep. */
static void make_ready(struct tied_runner *runner, struct node *node)
{
    struct ordered_task *ordered = ordered_task_of(node);
    if (!ordered->fn) {
        release(runner, node);
        return;
    }
    struct tied_task *task = ordered->argument.pointer;
    tied_fetch_record(runner, task);
    ready_add(&runner->ready, &task->node);
}

NOT_INLINED void tied_pass_separators(struct tied_runner *runner, struct tied_task *task,
                                      struct node *separators)
{
    turn_to_brood(runner, task);
    for (struct node *next; separators; separators = next) {
        next = separators->next;
        release(runner, separators);
    }
    tied_settle(runner);
}

void tied_end(struct tied_runner *runner, struct tied_task *task)
{
    struct debts *debts = &runner->debts;
    struct brood *brood = task->counted_in;
    bool is_home = task->maker == runner;
    bool is_counted_plainly = is_home && !brood->is_orphaned;
    if (!is_counted_plainly || (task->traits & TIED_IS_ORDERED))
        turn_to_brood(runner, task);
    if (task->traits & TIED_IS_ORDERED)
        release(runner, &task->ordered->node);
    if ((task->traits & TIED_IS_ORDERED) && (task->traits & TIED_IS_DETACHED))
        FETCH_SUB(tied_parent_of(task)->flow->detached, 1, RELAXED);
    bool keeps_record = orphan_brood(runner, task);
    if (is_counted_plainly)
        brood->count--;
    else
        debts->ended++;
    if (keeps_record)
        return;
    clear_record(task);
    if (is_home) {
        tied_keep_record(runner, task);
        return;
    }
    if (!debts->newest_record)
        debts->oldest_record = task;
    task->node.next = (struct node *)(void *)debts->newest_record;
    debts->newest_record = task;
    if (debts->ended % TASKS_PER_REPORT == 0)
        give_records_back(debts);
}

/* --- Running --- */

NOT_INLINED void tied_run_counted(struct tied_runner *runner, struct tied_task *task)
{
    struct tied_task *parent = tied_parent_of(task);
    void (*fn)(void *) = task->fn;
    bool is_ordered = task->traits & TIED_IS_ORDERED;
    int64_t began = span_begin_unpooled();
    if (began != 0 && is_ordered)
        span_arrows_to(arrow_id(&task->ordered->node),
                       join_counter_expected(&task->ordered->node.predecessors));
    if (task->maker == runner)
        tied_begin_at_home(task, parent, tied_bottom(runner));
    else
        tied_begin(task, parent, LOAD(parent->generation, RELAXED), tied_bottom(runner));

    int64_t start = is_ordered ? rough_clock_now() : 0;
    runner->call(runner, task);
    if (is_ordered) {
        int64_t work_ns = rough_clock_since(&start);
        if (task->maker != runner) /* its maker would not have had to fetch its data */
            work_ns -= work_ns / 2 < SHORTEST_GAP ? work_ns / 2 : SHORTEST_GAP;
        turn_to_brood(runner, task);
        runner->debts.report.work_ns += work_ns;
    }
    bool is_detached = task->traits & TIED_IS_DETACHED;
    if (is_detached) {
        task->brood.is_orphaned = true; /* another thread may end it, and must find `count` still */
        task->traits |= TIED_HAS_RUN;
    }
    if (!is_detached || join_counter_arrive(&task->node.predecessors, 1).is_last)
        tied_end(runner, task);
    span_end_unpooled(began, ACTIVITY_GROUP_TASK, (uintptr_t)fn);
}

NOT_INLINED void tied_run(struct tied_runner *runner, struct tied_task *task)
{
    struct debts *debts = &runner->debts;
    if (debts->brood != task->counted_in) /* TT5 */
        pay_brood(runner);
    if (debts->group && debts->group != tied_group_of(task))
        pay_group(debts);

    if (task->traits & TIED_HAS_RUN) {
        int64_t began = span_begin_unpooled(); /* for its arrows to start from */
        uintptr_t subject = (uintptr_t)task->fn;
        hazard_wait(task);
        tied_end(runner, task);
        span_end_unpooled(began, ACTIVITY_GROUP_TASK, subject);
    } else if ((task->traits & TIED_IS_ORDERED) && !ordered_task_take_locks(task->ordered)) {
        return;
    } else if (task->traits & TIED_IS_AWAITED) {
        struct gang_member *thread = task->maker->thread;
        STORE(task->is_ready, true, SEQ_CST); /* seq_cst: pairs with is_ready() */
        wake(thread);
    } else {
        tied_run_counted(runner, task);
    }
}

/* Only a runner can end it. The hazard keeps it from doing so, and the gang's call from ending,
 * while this thread is still waking it. */
bool tied_fulfil(struct tied_task *task)
{
    if (!EXCHANGE(task->is_unfulfilled, false, RELAXED))
        return false;
    if (join_counter_arrive(&task->node.predecessors, 1).is_last) {
        struct node *node = &task->node;
        hazard_protect(task);
        participant_overflow(&task->maker->participant, &node, 1);
        hazard_clear(task);
    }
    return true;
}
