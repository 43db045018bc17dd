#include "parallel/tied/tied_wait.h"

#include "os/barrier.h"
#include "os/guard.h"
#include "parallel/gangs/gang.h"

static struct tied_runner *runner_of(struct participant *participant)
{
    return CONTAINER_OF(participant, struct tied_runner, participant);
}

/* --- The gang's signal. A runner that is alone needs one only for what other threads fulfil. ---
 */

size_t tied_width(const struct tied_runner *runner)
{
    return runner->thread ? gang_size_in(runner->thread->word) : 1;
}

static void advertise(struct participant *own)
{
    struct tied_runner *runner = runner_of(own);
    if (runner->thread)
        gang_advertise(runner->thread->gang);
    else
        parkers_notify(&runner->parkers);
}

static void withdraw(struct participant *own)
{
    if (runner_of(own)->thread)
        gang_withdraw(runner_of(own)->thread->gang);
}

static bool is_wanted(struct participant *own)
{
    struct gang_member *thread = runner_of(own)->thread;
    return thread ? gang_wants_help(thread->gang) : circle_has_overflow(own->circle);
}

static size_t width(struct participant *own)
{
    return tied_width(runner_of(own));
}

static const struct help_signal gang_signal = {advertise, withdraw, is_wanted, width};

void tied_join(struct tied_runner *runner, struct circle *circle, tied_call_fn call,
               size_t record_size)
{
    runner->call = call;
    runner->record_size = record_size;
    ready_init(&runner->ready, &runner->participant);
    deque_attach(&runner->participant.deque, &runner->participant.port);
    circle->signal = &gang_signal;
    circle_add(circle, &runner->participant);
}

void tied_destroy(struct tied_runner *runner)
{
    for (struct tied_flow *flow = runner->flows, *next; flow; flow = next) {
        next = flow->next;
        records_destroy(&flow->spawner.records);
        free(flow);
    }
    arena_free(&runner->arena);
    deque_destroy(&runner->participant.deque);
}

/* --- Its own deque --- */

void tied_push_slowly(struct tied_runner *runner, struct tied_task *task)
{
    barrier_setup(); /* a runner that is alone may have no pool, and every push would be slow */
    runner->has_used_deque = true;
    participant_push_node(&runner->participant, &task->node);
}

/* What it has just made ready is a sibling of the task that it has just run, so that will do. */
static struct tied_task *take_own(struct tied_runner *runner, uint64_t mark)
{
    struct ready_nodes *ready = &runner->ready;
    if (ready->count > 0) {
        struct node *node = ready->nodes[--ready->count];
        ready_share(ready);
        return tied_task_of(node);
    }
    slot copy;
    if (tied_bottom(runner) <= mark || !participant_pop(&runner->participant, &copy))
        return NULL;
    return tied_task_of(slot_known_node(&copy));
}

static uint64_t most_held(const struct tied_runner *runner)
{
    return TIED_TASKS_PER_THREAD * tied_width(runner);
}

static bool has_many_children(const struct tied_runner *runner, const struct tied_task *parent)
{
    const struct brood *brood = parent->next_brood;
    /* relaxed: a hint */
    return brood->count - LOAD(brood->ended_elsewhere, RELAXED) >= most_held(runner);
}

/* The next child may be the next link of a chain, so it is the earlier ones that run. But the link
 * may be one of those too, so this also nests only so far. */
static void make_room(struct tied_runner *runner, struct tied_task *parent)
{
    if (runner->making_room == MOST_NESTED_AT_ONCE)
        return;
    runner->making_room++;
    for (struct tied_task *task;
         has_many_children(runner, parent) && (task = take_own(runner, parent->mark));)
        tied_run(runner, task);
    runner->making_room--;
    tied_settle(runner);
}

NOT_INLINED bool tied_should_defer_slowly(struct tied_runner *runner, struct tied_task *parent)
{
    struct participant *own = &runner->participant;
    if (runner->defers) {
        runner->deep_from = deque_top(&own->deque) + most_held(runner);
        if (tied_bottom(runner) < runner->deep_from)
            return true;
        /* No push or pop may come to answer a thief. relaxed: it would ask again. */
        if (own->deque.is_hiding && LOAD(own->port.push_limit, RELAXED) == 0) {
            deque_offer_all(&own->deque);
            deque_allow_batches(&own->deque);
        }
    }
    if (runner->at_once < MOST_NESTED_AT_ONCE)
        return false;
    make_room(runner, parent);
    runner->has_put_off = true;
    if (runner->defers) /* or every task of a deep recursion would come this way */
        runner->deep_from = tied_bottom(runner) + STEAL_BATCH;
    return true;
}

/* --- Finding tasks --- */

static bool is_in_group_of(const struct tied_task *task, const struct tied_task *opener)
{
    /* acquire, both: pair with tied_make() and tied_open_group(). A stale task may have led us to a
     * group that is newer than its slot. */
    const struct tied_group *group = LOAD(task->group, ACQUIRE);
    for (size_t steps = 0; group && steps < MOST_ANCESTORS_TRACED; steps++) {
        if (LOAD(group->opener, RELAXED) == opener)
            return true;
        group = LOAD(group->outer, ACQUIRE);
    }
    return false;
}

/* TT4. A task keeps its parent's record and its groups. It may be wrongly false, but not for a task
 * that `waiter` is waiting for directly. */
static bool is_descendant(const struct tied_task *task, const struct tied_task *waiter)
{
    const struct tied_task *each = LOAD(task->parent, ACQUIRE); /* acquire: as for the group */
    if (each == waiter || is_in_group_of(task, waiter))
        return true;
    uint64_t generation = LOAD(each->generation, RELAXED);
    for (size_t steps = 0; steps < MOST_ANCESTORS_TRACED; steps++) {
        /* acquire, both: pair with tied_begin(). */
        const struct tied_task *anchor = LOAD(each->anchor, ACQUIRE);
        uint64_t anchor_generation = LOAD(each->anchor_generation, ACQUIRE);
        if (!anchor || LOAD(each->generation, RELAXED) != generation)
            return false;
        if (anchor == waiter)
            return anchor_generation == LOAD(waiter->generation, RELAXED);
        each = anchor;
        generation = anchor_generation;
    }
    return false;
}

static bool descends_from_waiter(struct participant *own, const struct node *node)
{
    return is_descendant(tied_task_of(node), runner_of(own)->wait->task);
}

static bool is_over(struct participant *own)
{
    struct tied_wait *wait = runner_of(own)->wait;
    return wait->is_over(wait);
}

/* A task that was in sight before the barrier was passed comes before it. */
static bool is_before_barrier(struct participant *own, const struct node *node)
{
    (void)node;
    return !gang_has_passed(runner_of(own)->thread);
}

static bool are_siblings(const struct node *one, const struct node *other)
{
    return tied_parent_of(tied_task_of(one)) == tied_parent_of(tied_task_of(other));
}

static const struct steal_rule for_descendants = {is_over, descends_from_waiter, true, NULL};
static const struct steal_rule for_any = {is_over, NULL, false, are_siblings};
static const struct steal_rule at_barrier = {is_over, is_before_barrier, false, are_siblings};

static const struct steal_rule *rule_of(const struct tied_wait *wait)
{
    return !wait->task ? &at_barrier : wait->runs_any ? &for_any : &for_descendants;
}

/* What a thief has gained by its last steal. None when zeroed. */
struct haul {
    int64_t began;
    int64_t tasks;
    struct gap gap;
};

/* Tasks that are briefer than their move only slow their maker down, which would run them at once
 * if its deque were left to fill. */
static void rest_after_poor_haul(struct tied_wait *wait, struct haul *haul)
{
    if (haul->tasks == 0)
        return;
    if (rough_clock_since(&haul->began) >= HAND_OVER_NS + haul->tasks * DEFERRING_NS) {
        haul->gap = (struct gap){0};
    } else {
        struct spin spin = spin_begin();
        for (int64_t span = gap_widen(&haul->gap);
             !spin_exceeds(&spin, span) && !wait->is_over(wait);)
            spin_turn(&spin);
    }
    haul->tasks = 0;
}

static struct tied_task *steal(struct tied_wait *wait, struct haul *haul)
{
    struct tied_runner *runner = wait->runner;
    struct participant *own = &runner->participant;
    /* What is left is not for this wait, and no push or pop may come to answer a thief. */
    deque_offer_all(&own->deque);
    rest_after_poor_haul(wait, haul);
    slot copy;
    runner->wait = wait;
    if (wait->is_over(wait) || !participant_steal(own, &copy, rule_of(wait)))
        return NULL;
    struct node *node = slot_known_node(&copy);
    tied_fetch_record(runner, node);
    advertise(own); /* its maker has woken only one */
    runner->has_used_deque = true;
    haul->began = rough_clock_now();
    haul->tasks = tied_task_of(node)->maker != runner; /* to take one back slows nobody down */
    return tied_task_of(node);
}

/* TT6. A waiter may take any task of the overflow list, but only the oldest of a deque. */
static void give_up_leftovers(struct tied_runner *runner, uint64_t mark)
{
    for (struct tied_task *task; (task = take_own(runner, mark));)
        participant_overflow(&runner->participant, &(struct node *){&task->node}, 1);
}

static bool work_towards(struct tied_wait *wait, struct haul *haul)
{
    struct tied_runner *runner = wait->runner;
    uint64_t mark = wait->runs_any ? 0 : wait->task->mark;
    bool works_for_another = false; /* all above the mark has come of stealing another's child */
    /* One that may run any task leaves its deque quiet, so that the next push advertises. */
    while (wait->runs_any || !wait->is_over(wait)) {
        struct tied_task *task = take_own(runner, mark);
        if (task) {
            haul->tasks += haul->tasks > 0 && task->maker != runner;
        } else {
            tied_settle(runner);
            if (wait->is_over(wait))
                return true;
            if (!(task = steal(wait, haul)))
                return wait->is_over(wait);
            works_for_another = tied_parent_of(task) != wait->task;
        }
        tied_run(runner, task);
    }
    tied_settle(runner);
    if (works_for_another && runner->thread)
        give_up_leftovers(runner, mark);
    return true;
}

NOT_INLINED bool tied_work_towards(struct tied_wait *wait)
{
    return work_towards(wait, &(struct haul){0});
}

/* --- Sleeping --- */

static bool has_news(void *arg)
{
    struct tied_wait *wait = arg;
    struct participant *own = &wait->runner->participant;
    wait->runner->wait = wait;
    return wait->is_over(wait) ||
           (is_wanted(own) && (wait->runs_any || participant_sees_task(own, &for_descendants)));
}

static bool has_news_for_parker(void *arg, struct parker *parker)
{
    struct tied_wait *wait = arg;
    parkers_register(&wait->runner->parkers, parker);
    return has_news(wait);
}

NOT_INLINED void tied_wait(struct tied_wait *wait)
{
    struct gang_member *thread = wait->runner->thread;
    for (struct haul haul = {0}; !work_towards(wait, &haul);) {
        if (thread)
            gang_wait(thread, has_news, wait);
        else
            GUARDED(park_until(has_news_for_parker, wait, (struct timeout){.deadline = NEVER}));
    }
}

/* --- The kinds of wait --- */

static bool is_own(const struct tied_group *group, const struct tied_task *task)
{
    return group && LOAD(group->opener, RELAXED) == task;
}

static bool have_children_ended(struct tied_wait *wait)
{
    const struct tied_group *group = tied_group_of(wait->task);
    for (; is_own(group, wait->task); group = tied_outer_group(group))
        if (!brood_has_ended(&group->brood))
            return false;
    return brood_has_ended(&wait->task->brood);
}

/* Make a brood that has ended quick to wait for again. relaxed: nobody else has it. */
static void restart(struct brood *brood)
{
    if (brood->count == 0)
        return;
    brood->count = 0;
    STORE(brood->ended_elsewhere, 0, RELAXED);
}

void tied_await_slowly(struct tied_runner *runner, struct tied_task *task, struct tied_task *ran)
{
    if (ran)
        tied_end(runner, ran);
    tied_wait(&(struct tied_wait){runner, task, have_children_ended, NULL, false});
    restart(&task->brood);
}

/* TT3 */
static bool group_has_ended(const struct tied_runner *runner, const struct tied_group *group)
{
    uint64_t own_credits = runner->debts.group == group ? runner->debts.credits : 0;
    /* seq_cst: pairs with pay_group(). */
    return brood_has_ended(&group->brood) && LOAD(group->orphaned_broods, SEQ_CST) == own_credits;
}

static bool has_innermost_group_ended(struct tied_wait *wait)
{
    return group_has_ended(wait->runner, tied_group_of(wait->task));
}

void tied_await_group_slowly(struct tied_runner *runner, struct tied_task *task,
                             struct tied_task *ran)
{
    if (ran)
        tied_end(runner, ran);
    tied_wait(&(struct tied_wait){runner, task, has_innermost_group_ended, NULL, false});
    restart(&tied_group_of(task)->brood);
}

static bool have_descendants_ended(struct tied_wait *wait)
{
    if (!brood_has_ended(&wait->task->brood))
        return false;
    const struct tied_group *group = tied_group_of(wait->task);
    while (group && group_has_ended(wait->runner, group))
        group = tied_outer_group(group);
    return !group;
}

void tied_drain_slowly(struct tied_runner *runner, struct tied_task *root)
{
    tied_wait(&(struct tied_wait){runner, root, have_descendants_ended, NULL, true});
    restart(&root->brood);
    if (root->traits & TIED_HAS_FLOW)
        tied_rest_flow(root);
    root->traits = 0;
    runner->has_used_deque = runner->has_put_off = false;
}

static bool has_passed(struct tied_wait *wait)
{
    return gang_has_passed(wait->runner->thread);
}

void tied_help(struct tied_runner *runner)
{
    tied_work_towards(&(struct tied_wait){runner, NULL, has_passed, NULL, true});
    runner->has_used_deque = runner->has_put_off = false;
}

void tied_catch_up(struct tied_runner *runner, struct tied_task *task)
{
    tied_forget_depth(runner);
    if (!runner->has_put_off || runner->at_once > 0)
        return;
    runner->at_once++; /* so that these do not catch up in their turn */
    for (struct tied_task *next; (next = take_own(runner, task->mark));)
        tied_run(runner, next);
    runner->at_once--;
    runner->has_put_off = false;
    tied_settle(runner);
}

NOT_INLINED void tied_end_at_once(struct tied_runner *runner, struct tied_task *task)
{
    tied_catch_up(runner, task);
    tied_end_uncounted(runner, task);
}

void tied_yield(struct tied_runner *runner, struct tied_task *task)
{
    struct tied_task *next =
        runner->at_once < MOST_NESTED_AT_ONCE ? take_own(runner, task->mark) : NULL;
    if (!next)
        return;
    runner->at_once++;
    tied_run(runner, next);
    runner->at_once--;
    tied_settle(runner);
    tied_catch_up(runner, task);
}
