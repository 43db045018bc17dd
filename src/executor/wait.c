#include "executor/wait.h"

#include "os/clock.h"
#include "os/pin.h"
#include "os/stack_use.h"
#include "sched/workers/blocking.h"

/* A job is fine-grained if it lies under this many waiters, as in a recursion, or if this many of
 * its children in a row have kept it waiting only briefly. A deputy for each child would make it a
 * hundred times slower. */
#define RECURSION_DEPTH 2
#define BRIEF_CHILDREN 3
#define BRIEF_WAIT MILLISECOND

/* Percentages of a stack. From the first, a waiter nests no job if it has another remedy, and from
 * the second none at all. A stack of unknown size is given a few jobs. */
#define DEEP_STACK 50
#define FULL_STACK 75
#define NESTING_ON_ANY_STACK 8

/* Jobs that each wait for an older one, this many deep, are taken to be a chain. */
#define CHAIN_LENGTH 8

/* A waiter inside a pool calls its stand-in after this at the latest. */
#define LONGEST_SPIN MILLISECOND

static bool is_in_a_pool(void)
{
    return this_thread.held || this_thread.pool_chain;
}

const struct sched *wait_sole_pool(void)
{
    const struct pool_chain *pool_chain = this_thread.pool_chain;
    const struct thread_context *context = this_thread.held;
    bool is_sole = pool_chain && !pool_chain->outer && context && !context->next_held &&
                   context->sched == pool_chain->sched;
    return is_sole ? context->sched : NULL;
}

static int stack_used(void)
{
    unsigned nesting = job_nesting().depth;
    int used = nesting > 0 ? stack_percent_used() : 0;
    if (used == STACK_UNKNOWN)
        return nesting < NESTING_ON_ANY_STACK ? 0 : FULL_STACK;
    return used;
}

static unsigned waiters_above(void)
{
    return job_current() ? job_current()->waiters_above : 0;
}

static bool is_fine_grained_child(skua_future *job)
{
    const skua_future *parent = job_current();
    if (!job_is_child(job))
        return false;
    /* In a group's task, the child would share the request of a group that it is no member of. */
    return parent->waiters_above >= RECURSION_DEPTH ||
           (parent->brief_children >= BRIEF_CHILDREN && job_is_under_own_stop());
}

static void count_child(skua_future *parent, int64_t waited_ns)
{
    if (waited_ns >= BRIEF_WAIT)
        parent->brief_children = 0;
    else if (parent->brief_children < BRIEF_CHILDREN)
        parent->brief_children++;
}

/* W2 and W3, for a pool that need not be saturated. */
static enum remedy choose_early(const struct wait *wait, skua_future *job, bool has_waited)
{
    struct executor *executor = future_executor(job);
    bool is_stoppable = this_thread.stop && this_thread.stop != &executor->stop;
    if (wait->goal && wait->timeout.deadline == NEVER &&
        (!is_stoppable || is_fine_grained_child(job)) && stack_used() < DEEP_STACK)
        return REMEDY_RUN;
    /* A chain is quicker in its own order, which a stand-in keeps. */
    bool may_be_chain = waiters_above() > 0 && !job_is_child(job);
    if (wait->has_stand_in || may_be_chain || !spares_could_deputise(&executor->sched, has_waited))
        return REMEDY_NONE;
    if (spares_are_elastic(&executor->sched))
        return REMEDY_DEPUTY;
    return spares_reserve(&executor->sched) ? REMEDY_RESERVED_DEPUTY : REMEDY_NONE;
}

static bool may_run_jobs(const struct wait *wait)
{
    return wait->timeout.deadline == NEVER || wait->owner;
}

static enum remedy choose_if_saturated(const struct wait *wait, skua_future *job, bool is_inside)
{
    bool is_periodic = job->kind == JOB_PERIODIC; /* no one run of it settles its future */
    bool may_run = is_inside && may_run_jobs(wait);
    /* One more thread for each waiter, but not for each link of a chain. */
    if (spares_are_elastic(&future_executor(job)->sched) && (!may_run || waiters_above() == 0))
        return wait->deputised ? REMEDY_NONE : REMEDY_DEPUTY;
    if (!may_run)
        return REMEDY_NONE;

    int used = stack_used();
    if (used >= FULL_STACK && !is_periodic)
        return REMEDY_FRESH_STACK;
    bool is_chain = job_nesting().older_in_a_row >= CHAIN_LENGTH && job->kind == JOB_SUBMITTED;
    return used >= DEEP_STACK && is_chain ? REMEDY_RUN_OLDER : REMEDY_RUN;
}

/* A waiter that could do nothing about saturation is not woken for it. */
static enum remedy choose_late(const struct wait *wait, skua_future *job, bool is_inside,
                               struct parker *parker)
{
    enum remedy remedy = choose_if_saturated(wait, job, is_inside);
    return remedy != REMEDY_NONE && spares_is_saturated(&future_executor(job)->sched, parker)
               ? remedy
               : REMEDY_NONE;
}

static enum remedy choose_inside(const struct wait *wait, skua_future *job, struct parker *parker)
{
    enum remedy remedy = REMEDY_NONE;
    if (!wait->deputised && job->kind != JOB_PERIODIC)
        remedy = choose_early(wait, job, parker != NULL);
    if (remedy == REMEDY_NONE && wait->looks_through)
        remedy = choose_late(wait, job, true, parker);
    return remedy;
}

/* The job's pool is there while the job is queued, and then for as long as it is pinned. */
static enum remedy choose_outside(const struct wait *wait, skua_future *job, struct parker *parker)
{
    struct executor *executor = future_executor(job);
    enum remedy remedy = REMEDY_NONE;
    pin(executor);
    if (future_is_runnable(job) && spares_are_elastic(&executor->sched))
        remedy = choose_late(wait, job, false, parker);
    unpin(executor);
    return remedy;
}

/* A job of any other pool is left to the wait that has revealed it. */
static bool choose_lead(struct wait *wait, skua_future *job, struct parker *parker)
{
    if (future_is_runnable(job) && thread_is_inside(&future_executor(job)->sched))
        wait->remedy = choose_inside(wait, job, parker);
    if (wait->remedy == REMEDY_NONE)
        return false;
    wait->chosen = future_retain(job);
    if (!wait->deputised)
        wait->needs_deputised = false;
    return true;
}

bool wait_follow_lead(struct wait *searcher, skua_future *future, struct parker *parker)
{
    if (future_is_orphaned(future))
        return false;
    if (choose_lead(searcher, future, parker))
        return true;
    dependency_remember(&searcher->leads, future);
    return false;
}

bool wait_adopt(struct wait *searcher, struct executor *executor, struct item item)
{
    if (!job_accept(executor, item, &searcher->errand)) {
        errand_end(&searcher->errand);
        return false;
    }
    searcher->remedy = REMEDY_RUN_ADOPTED;
    searcher->adopted = item;
    searcher->chosen = NULL;
    return true;
}

struct inquiry {
    struct wait *searcher;
    struct parker *parker;
};

static bool ask(struct blocked_wait *entry, void *arg)
{
    const struct inquiry *inquiry = arg;
    struct listing *listing = CONTAINER_OF(entry, struct listing, entry);
    if (listing->sole_pool && listing->sole_pool == wait_sole_pool())
        return false; /* it can do all that we can */
    if (listing->goal)
        return wait_follow_lead(inquiry->searcher, listing->goal, inquiry->parker);
    struct wait *wait = CONTAINER_OF(listing, struct wait, listing);
    return wait->reveal(wait, inquiry->searcher, inquiry->parker);
}

static bool ask_waits_of(skua_future *job, struct wait *wait, struct parker *parker)
{
    return future_may_be_blocked(job) && blocked_visit(job, dependency_search_number(&wait->path),
                                                       ask, &(struct inquiry){wait, parker});
}

/* Whether there is a remedy for what holds up `job`. It costs as much as those waits have futures,
 * so only a waiter that is about to sleep looks. */
static bool look_behind(struct wait *wait, skua_future *job, struct parker *parker)
{
    if (!parker || !wait->looks_through || !may_run_jobs(wait) || !spares_may_be_limited())
        return false;
    bool is_found = ask_waits_of(job, wait, parker);
    while (!is_found && wait->leads.length > 0) {
        skua_future *lead = wait->leads.links[--wait->leads.length];
        job = dependency_find(&wait->path, lead, parker);
        is_found = job && (choose_lead(wait, job, parker) || ask_waits_of(job, wait, parker));
        skua_future_release(job);
        skua_future_release(lead);
    }
    dependency_forget(&wait->leads);
    return is_found;
}

bool wait_consider(struct wait *wait, skua_future *future, struct parker *parker)
{
    if (future_is_orphaned(future))
        return false;
    skua_future *job =
        wait->looks_through ? dependency_find(&wait->path, future, parker) : future_retain(future);
    if (job && future_is_runnable(job)) {
        if (thread_is_inside(&future_executor(job)->sched))
            wait->remedy = choose_inside(wait, job, parker);
        else if (wait->looks_through)
            wait->remedy = choose_outside(wait, job, parker);
    }
    if (wait->remedy == REMEDY_NONE) {
        bool is_found = job && look_behind(wait, job, parker);
        skua_future_release(job);
        return is_found;
    }
    wait->chosen = job;
    if (wait->remedy == REMEDY_DEPUTY || wait->remedy == REMEDY_RESERVED_DEPUTY)
        wait->needs_deputised = wait->goal && job == future;
    return true;
}

enum remedy wait_remedy_for_new_job(struct executor *executor, struct parker *parker)
{
    struct sched *sched = &executor->sched;
    bool is_inside = thread_is_inside(sched);
    if (!(is_inside || (is_in_a_pool() && spares_are_elastic(sched))) ||
        stop_is_raised(this_thread.stop) || !spares_is_saturated(sched, parker))
        return REMEDY_NONE;
    if (!is_inside)
        return REMEDY_DEPUTY;
    return stack_used() < DEEP_STACK ? REMEDY_RUN : REMEDY_FRESH_STACK;
}

static bool is_over(struct wait *wait, struct parker *parker)
{
    wait->has_ended = wait->is_over(wait, parker);
    return wait->has_ended;
}

static bool check_from_outside(void *wait, struct parker *parker)
{
    return is_over(wait, parker);
}

/* A deputy in the waiter's own pool has taken its place there already. */
static bool needs_stand_in(const struct wait *wait)
{
    struct thread_context *context =
        wait->deputised ? context_held_in(&future_executor(wait->deputised)->sched) : NULL;
    return !wait->has_stand_in && !(context && context->is_worker);
}

static bool is_worth_proposing(const struct wait *wait, bool has_waited)
{
    return wait->goal || wait->looks_through ||
           (!wait->has_stand_in && this_thread.current &&
            spares_could_deputise(this_thread.current->sched, has_waited));
}

static bool has_remedy(struct wait *wait, struct parker *parker)
{
    wait->looks_through = spares_may_run_out(parker);
    dependency_begin_search(&wait->path);
    if (wait->deputised && !wait->looks_through)
        return false;
    return (wait->deputised && wait_consider(wait, wait->deputised, parker)) ||
           (wait->goal && wait_consider(wait, wait->goal, parker)) ||
           (wait->propose && is_worth_proposing(wait, parker != NULL) &&
            wait->propose(wait, parker));
}

/* `job` is job_enclosing(). */
static void list(struct listing *listing, skua_future *job)
{
    if (job) {
        listing->sole_pool = wait_sole_pool();
        blocked_add(&listing->entry, job);
    }
}

/* Whether the goal is the dependency of the job that this thread works for. */
static bool is_published(const struct wait *wait)
{
    return wait->goal && wait->timeout.deadline == NEVER && job_enclosing() == job_current();
}

static void list_before_sleep(struct wait *wait)
{
    if (wait->listing.entry.job || wait->timeout.deadline != NEVER ||
        !(wait->goal || wait->reveal) || is_published(wait))
        return;
    wait->listing.goal = wait->goal;
    list(&wait->listing, job_enclosing());
}

void wait_run_new_job(struct executor *executor, struct item item, enum runner runner,
                      struct stop *owner)
{
    skua_future *outer = job_enclosing();
    skua_future *record = future_of(item);
    if (outer && !record)
        record = job_record(executor, &(skua_job){.fn = item.fn, .arg = item.arg}, sizeof *record,
                            false);
    if (!outer || !record) {
        job_run_here(executor, item, runner, owner);
        return;
    }
    struct listing listing = {.goal = future_add_handle(record)};
    list(&listing, outer);
    job_run_here(executor, future_item(record), runner, owner);
    blocked_remove(&listing.entry);
    skua_future_release(record);
}

static bool is_over_or_has_remedy(void *arg, struct parker *parker)
{
    struct wait *wait = arg;
    if (wait->deputised && future_has_settled(wait->deputised, parker)) {
        skua_future_release(wait->deputised);
        wait->deputised = NULL;
    }
    if (is_over(wait, parker))
        return true;
    if ((wait->timeout.stoppable && stop_is_raised(this_thread.stop)) ||
        (wait->timeout.deadline != NEVER && clock_now() >= wait->timeout.deadline))
        return false;
    if (has_remedy(wait, parker))
        return true;
    if (parker)
        list_before_sleep(wait);
    if (parker && needs_stand_in(wait))
        wait->has_stand_in = blocking_call_stand_in(); /* W1 */
    return false;
}

static bool has_settled(void *future, struct parker *parker)
{
    return future_has_settled(future, parker);
}

static skua_status see_to_chosen(struct wait *wait)
{
    skua_future *job = wait->chosen;
    if (wait->remedy == REMEDY_RUN_OLDER) {
        job_run_oldest_like(job, &wait->cursor);
        return SKUA_OK;
    }
    if (wait->remedy == REMEDY_RUN) {
        bool lends_stop = !wait->owner && wait->timeout.stoppable && is_fine_grained_child(job);
        bool ran = job_run_if_waiting(job, lends_stop ? this_thread.stop : wait->owner);
        return ran && lends_stop && stop_is_raised(this_thread.stop) ? SKUA_STOPPED : SKUA_OK;
    }
    bool is_reserved = wait->remedy == REMEDY_RESERVED_DEPUTY;
    if (!job_deputise_if_waiting(job, is_reserved)) {
        if (is_reserved)
            spares_unreserve(&future_executor(job)->sched);
        return SKUA_OK;
    }
    if (wait->remedy == REMEDY_FRESH_STACK) /* which is no licence to run two jobs at once */
        return park_until(has_settled, job, (struct timeout){.deadline = NEVER});
    if (job->kind != JOB_PERIODIC) /* whose run may end without a sign */
        wait->deputised = future_retain(job);
    return SKUA_OK;
}

/* The job that a remedy runs holds this thread up, even after the wait itself is over. */
static skua_status apply_remedy(struct wait *wait)
{
    if (wait->step_aside)
        wait->step_aside(wait);
    if (wait->remedy == REMEDY_RUN_ADOPTED) {
        wait_run_new_job(executor_of(wait->errand.sched), wait->adopted, RUN_BY_WAITER, NULL);
        errand_end(&wait->errand);
        return SKUA_OK;
    }
    if (wait->chosen == wait->goal && is_published(wait))
        return see_to_chosen(wait);
    struct listing listing = {.goal = wait->chosen};
    list(&listing, job_enclosing());
    skua_status status = see_to_chosen(wait);
    blocked_remove(&listing.entry);
    return status;
}

static skua_status wait_inside(struct wait *wait)
{
    skua_future *blocked = wait->goal && wait->timeout.deadline == NEVER ? job_current() : NULL;
    skua_future *outer_goal = blocked ? dependency_set(blocked, wait->goal) : NULL;
    bool times_child =
        blocked && blocked->waiters_above < RECURSION_DEPTH && job_is_child(wait->goal);
    int64_t start = times_child ? clock_now() : 0;

    skua_status status = SKUA_OK;
    wait->has_ended = false;
    while (status == SKUA_OK && !wait->has_ended) {
        struct timeout timeout = wait->timeout;
        if (wait->deputised) /* it needs our CPU */
            timeout.spin_ns = 0;
        status = park_until(is_over_or_has_remedy, wait, timeout);
        if (wait->has_stand_in)
            blocking_dismiss_stand_in();
        wait->has_stand_in = false;
        if (wait->remedy != REMEDY_NONE) {
            status = apply_remedy(wait);
            wait->remedy = REMEDY_NONE;
            skua_future_release(wait->chosen);
        }
    }

    if (wait->listing.entry.job)
        blocked_remove(&wait->listing.entry);
    if (times_child)
        count_child(blocked, clock_now() - start);
    if (blocked)
        dependency_set(blocked, outer_goal);
    return status;
}

skua_status wait_until_over(struct wait *wait)
{
    continuations_catch_up();
    if (!is_in_a_pool())
        return park_until(check_from_outside, wait, wait->timeout);

    if (wait->timeout.spin_ns > LONGEST_SPIN)
        wait->timeout.spin_ns = LONGEST_SPIN;
    skua_status status = wait_inside(wait);
    /* Going on to any other goal would start a second deputy. */
    if (status == SKUA_OK && wait->deputised && wait->needs_deputised &&
        !future_has_settled(wait->deputised, NULL)) {
        wait->goal = future_retain(wait->deputised);
        status = wait_inside(wait);
        skua_future_release(wait->goal);
    }
    skua_future_release(wait->deputised);
    wait->deputised = NULL;
    dependency_forget(&wait->path);
    return status;
}

struct condition {
    struct wait wait;
    wait_check check;
    void *arg;
};

static bool holds(struct wait *wait, struct parker *parker)
{
    struct condition *condition = CONTAINER_OF(wait, struct condition, wait);
    return condition->check(condition->arg, parker);
}

skua_status wait_for(wait_check check, void *arg, struct timeout timeout)
{
    struct condition condition = {{.is_over = holds, .timeout = timeout}, check, arg};
    return wait_until_over(&condition.wait);
}
