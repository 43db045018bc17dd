#include "executor/remedy.h"

#include "executor/composite.h"
#include "os/hazard.h"
#include "os/stack.h"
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

bool remedy_is_fine_grained(skua_future *job)
{
    const skua_future *parent = job_current();
    if (!job_is_child(job))
        return false;
    /* In a group's task, the child would share the request of a group that it is no member of. */
    return parent->waiters_above >= RECURSION_DEPTH ||
           (parent->brief_children >= BRIEF_CHILDREN && job_is_under_own_stop());
}

bool remedy_times_child(const skua_future *parent, skua_future *job)
{
    return parent->waiters_above < RECURSION_DEPTH && job_is_child(job);
}

void remedy_count_child(skua_future *parent, int64_t waited_ns)
{
    if (waited_ns >= BRIEF_WAIT)
        parent->brief_children = 0;
    else if (parent->brief_children < BRIEF_CHILDREN)
        parent->brief_children++;
}

/* W2 and W3, for a pool that need not be saturated. */
static enum remedy choose_early(const struct wait *wait, struct candidate candidate,
                                bool has_waited)
{
    skua_future *job = candidate.future;
    struct executor *executor = future_executor(job);
    bool is_stoppable = thread_stop() && thread_stop() != &executor->stop;
    if (wait->goal && !candidate.is_optional && wait->timeout.deadline == NEVER &&
        (!is_stoppable || remedy_is_fine_grained(job)) && stack_used() < DEEP_STACK)
        return REMEDY_RUN;
    /* A chain is quicker in its own order, which a stand-in keeps. */
    bool may_be_chain = waiters_above() > 0 && !job_is_child(job);
    if (wait->has_stand_in || may_be_chain || !spares_could_deputise(&executor->sched, has_waited))
        return REMEDY_NONE;
    if (spares_are_elastic(&executor->sched))
        return REMEDY_DEPUTY;
    return blocking_reserve_deputy(&executor->sched) ? REMEDY_RESERVED_DEPUTY : REMEDY_NONE;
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

static enum remedy choose_inside(const struct wait *wait, struct candidate candidate,
                                 struct parker *parker)
{
    skua_future *job = candidate.future;
    enum remedy remedy = REMEDY_NONE;
    if (!wait->deputised && job->kind != JOB_PERIODIC)
        remedy = choose_early(wait, candidate, parker != NULL);
    if (remedy == REMEDY_NONE && wait->looks_through)
        remedy = choose_late(wait, job, true, parker);
    return remedy;
}

/* The job's pool is there while the job is queued, and then for as long as a hazard protects it. */
static enum remedy choose_outside(const struct wait *wait, skua_future *job, struct parker *parker)
{
    struct executor *executor = future_executor(job);
    enum remedy remedy = REMEDY_NONE;
    hazard_protect(executor);
    if (future_is_runnable(job) && spares_are_elastic(&executor->sched))
        remedy = choose_late(wait, job, false, parker);
    hazard_clear(executor);
    return remedy;
}

/* A job of any other pool is left to the wait that has revealed it. That may be a wait for any. */
static bool choose_lead(struct wait *wait, skua_future *job, struct parker *parker)
{
    if (future_is_runnable(job) && thread_is_inside(&future_executor(job)->sched))
        wait->remedy =
            choose_inside(wait, (struct candidate){.future = job, .is_optional = true}, parker);
    if (wait->remedy == REMEDY_NONE)
        return false;
    wait->chosen = future_retain(job);
    if (!wait->deputised)
        wait->needs_deputised = false;
    return true;
}

bool remedy_follow_lead(struct wait *searcher, skua_future *future, struct parker *parker)
{
    if (future_is_orphaned(future))
        return false;
    if (choose_lead(searcher, future, parker))
        return true;
    dependency_remember(&searcher->leads, future);
    return false;
}

bool remedy_adopt(struct wait *searcher, struct executor *executor, struct item item)
{
    if (!job_accept(executor, item, &searcher->reference)) {
        job_reference_drop(&searcher->reference);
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
    if (listing->sole_pool && listing->sole_pool == thread_sole_pool())
        return false; /* it can do all that we can */
    if (listing->goal)
        return remedy_follow_lead(inquiry->searcher, listing->goal, inquiry->parker);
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
        if (job && future_is_composite(job))
            walk_enter(wait->walk, (struct candidate){.future = job, .is_optional = true}, parker);
        else
            is_found = job && (choose_lead(wait, job, parker) || ask_waits_of(job, wait, parker));
        skua_future_release(job);
        skua_future_release(lead);
    }
    dependency_forget(&wait->leads);
    return is_found;
}

/* It takes over a handle of the candidate. `is_needed` becomes `needs_deputised`. */
static inline __attribute__((always_inline)) bool
choose(struct wait *wait, struct candidate candidate, bool is_needed, struct parker *parker)
{
    skua_future *job = candidate.future;
    if (future_is_runnable(job)) {
        if (thread_is_inside(&future_executor(job)->sched))
            wait->remedy = choose_inside(wait, candidate, parker);
        else if (wait->looks_through)
            wait->remedy = choose_outside(wait, job, parker);
    }
    if (wait->remedy == REMEDY_NONE) {
        bool is_found = look_behind(wait, job, parker);
        skua_future_release(job);
        return is_found;
    }
    wait->chosen = job;
    if (wait->remedy == REMEDY_DEPUTY || wait->remedy == REMEDY_RESERVED_DEPUTY)
        wait->needs_deputised = is_needed;
    return true;
}

/* Where the waiter does not look through, a stand-in sees to whatever comes due. */
static struct parker *follower(const struct wait *wait, struct parker *parker)
{
    return wait->looks_through ? parker : NULL;
}

static bool is_queued_in_sole_pool(skua_future *job)
{
    return future_is_runnable(job) && &future_executor(job)->sched == thread_sole_pool();
}

/* It stops short at a job that it leaves to its own pool, as it would leave the rest. The pool's
 * saturation or the end of that job wakes it. */
static __attribute__((noinline)) bool walk_on(struct wait *wait, struct parker *parker)
{
    wait->walk->follows_dependencies = wait->looks_through;
    bool is_found = false;
    for (bool stops = false; !is_found && !stops;) {
        struct candidate candidate = walk_next(wait->walk, follower(wait, parker));
        skua_future *job = candidate.future;
        if (!job)
            break;
        bool was_queued = is_queued_in_sole_pool(job);
        future_retain(job);
        is_found = choose(wait, candidate, false, parker);
        if (!is_found && was_queued) {
            future_follow(job, follower(wait, parker));
            stops = future_is_runnable(job);
        }
        if (stops || wait->remedy == REMEDY_RUN_OLDER)
            walk_put_back(wait->walk, candidate);
        skua_future_release(job);
    }
    wait->has_met_promise |= wait->walk->has_met_promise;
    return is_found;
}

bool remedy_resume(struct wait *wait, struct parker *parker)
{
    walk_prune(wait->walk);
    dependency_begin_search(&wait->path);
    if (walk_on(wait, parker))
        return true;
    /* A stand-in sees to what comes due behind the walk. A round for each would be quadratic. */
    if (walk_is_over(wait->walk) && wait->looks_through)
        walk_end_round(wait->walk);
    return false;
}

bool remedy_consider(struct wait *wait, skua_future *future, struct parker *parker)
{
    if (future_is_orphaned(future))
        return false;
    skua_future *end =
        wait->looks_through ? dependency_find(&wait->path, future, parker) : future_retain(future);
    if (!end)
        return false;
    struct candidate candidate = {.future = end, .is_optional = false};
    wait->has_met_promise |= future_may_need_promise(end);
    if (future_is_composite(end)) {
        walk_enter(wait->walk, candidate, follower(wait, parker));
        skua_future_release(end);
    } else if (choose(wait, candidate, wait->goal && end == future, parker)) {
        return true;
    }
    return !walk_is_over(wait->walk) && walk_on(wait, parker);
}

enum remedy remedy_for_new_job(struct executor *executor, struct parker *parker)
{
    struct sched *sched = &executor->sched;
    bool is_inside = thread_is_inside(sched);
    if (!(is_inside || (thread_is_in_a_pool() && spares_are_elastic(sched))) ||
        stop_is_raised(thread_stop()) || !spares_is_saturated(sched, parker))
        return REMEDY_NONE;
    if (!is_inside)
        return REMEDY_DEPUTY;
    return stack_used() < DEEP_STACK ? REMEDY_RUN : REMEDY_FRESH_STACK;
}
