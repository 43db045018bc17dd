#include "sched/steal/join.h"

#include "sched/steal/search.h"
#include "sched/this_thread.h"
#include "sched/workers/blocking.h"
#include "sched/workers/wake.h"

struct join {
    struct steal_filter filter;
    bool (*is_over)(void *arg);
    void *arg;
    int64_t deadline;
    const slot *task;
};

/* Sleep, unless one more pass finds a reason not to. True if that pass has stolen work. */
static bool sleep_in_join(struct search *search, const struct join *join,
                          struct stolen_work *stolen)
{
    struct victim *self = &search->context->victim;
    struct sched *sched = search->context->sched;
    uint32_t epoch = event_count_epoch(&self->event_count);
    /* seq_cst, both: pair with victim_wake() and wake_for_tasks(). Whoever ends the join or makes
     * work for it sees us, or we see that below. */
    STORE(self->awaiting, join->filter.key, SEQ_CST);
    FETCH_ADD(sched->idle.sleeping_waiters, 1, SEQ_CST);

    search->next_pass = 0;
    search->is_thorough = true; /* whoever puts an active bit back wakes no waiter */
    bool found = search_try(search, stolen);
    if (search->result == SEARCH_NOTHING && !join->is_over(join->arg))
        blocking_sleep(&self->event_count, epoch, join->deadline, sched);

    /* relaxed: a count that is too high only costs a walk. */
    FETCH_SUB(sched->idle.sleeping_waiters, 1, RELAXED);
    /* acquire: pairs with victim_wake(). Its caller left it to us to wake an idle worker. */
    if (!EXCHANGE(self->awaiting, NULL, ACQUIRE))
        wake_if_needed(sched);
    return found;
}

/* Run the work that the filter admits, and sleep while there is none. */
static void help_until_over(struct thread_context *context, const struct join *join)
{
    if (join->is_over(join->arg))
        return;
    struct thread_context *previous = context_switch(context);
    struct spin_credit *credit = &context->spin_credit;
    struct search search = search_begin(context, join->filter);
    spin_credit_earn(credit, search.began);
    do {
        struct stolen_work stolen;
        search.awaited = join->task;
        bool found = search_try(&search, &stolen);
        if (!found && !search_is_spent(&search)) {
            spin_turn(&search.spin);
            continue;
        }
        found = found || sleep_in_join(&search, join, &stolen);
        if (!found && search.result == SEARCH_PENDING)
            continue; /* and stay thorough: that victim may be stalled short of its active bit */
        spin_credit_spend(credit, search.began, found ? search.spin.now : clock_now());
        if (found)
            search_run(context, &stolen);
        search = search_begin(context, join->filter);
        spin_credit_earn(credit, search.began);
    } while (!join->is_over(join->arg) && search.spin.now < join->deadline);
    spin_credit_spend(credit, search.began, search.spin.now);
    context_switch(previous);
}

static bool task_is_done(void *task)
{
    return slot_is_done(task);
}

void join_task(struct thread_context *context, slot *task, const struct scope *scope)
{
    struct join join = {{task, scope_depth(scope) + 1}, task_is_done, task, NEVER, task};
    help_until_over(context, &join);
}

void join_team_until(struct team *team, bool (*is_over)(void *), void *arg, int64_t deadline)
{
    struct join join = {{team, scope_depth(&team->scope)}, is_over, arg, deadline, NULL};
    help_until_over(context_of(team->scope.waiter), &join);
}

/* seq_cst, here and below: pairs with team_advertise(), and with a helper's leaving, for its
 * results and for our decision to sleep. */
static bool needs_owner(void *team)
{
    uint64_t word = LOAD(((struct team *)team)->word, SEQ_CST);
    return (word & TEAM_WANTED) || team_helpers(word) == 0;
}

static bool is_finished(struct team *team)
{
    return LOAD(team->word, SEQ_CST) % TEAM_USE == 0; /* neither wanted nor helped (T2) */
}

bool join_team(struct team *team, int64_t deadline)
{
    if (is_finished(team))
        return true;
    join_team_until(team, needs_owner, team, deadline); /* the last helper to leave wakes us */
    return is_finished(team);
}
