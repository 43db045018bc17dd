#include "executor/wait.h"

#include "sched/workers/blocking.h"

/* A waiter inside a pool calls its stand-in after this at the latest. */
#define LONGEST_SPIN MILLISECOND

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
    return !wait->has_stand_in &&
           !(wait->deputised && thread_is_worker_of(&future_executor(wait->deputised)->sched));
}

static bool is_worth_proposing(const struct wait *wait, bool has_waited)
{
    return wait->goal || wait->looks_through ||
           (!wait->has_stand_in && thread_current_pool() &&
            spares_could_deputise(thread_current_pool(), has_waited));
}

static bool has_remedy(struct wait *wait, struct parker *parker)
{
    wait->looks_through = spares_may_run_out(parker);
    if (wait->deputised && !wait->looks_through)
        return false;
    if (walk_is_in_round(wait->walk) && remedy_resume(wait, parker))
        return true;
    dependency_begin_search(&wait->path);
    return (wait->deputised && remedy_consider(wait, wait->deputised, parker)) ||
           (wait->goal && remedy_consider(wait, wait->goal, parker)) ||
           (wait->propose && is_worth_proposing(wait, parker != NULL) &&
            wait->propose(wait, parker));
}

/* `job` is job_enclosing(). */
static void list(struct listing *listing, skua_future *job)
{
    if (job) {
        listing->sole_pool = thread_sole_pool();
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

/* Nothing announces that memory can be had again. */
static bool needs_to_poll(const struct wait *wait)
{
    return wait->walk->has_gaps && wait->looks_through;
}

/* W4. True if the wait has a new time-out to take. */
static bool starts_promise_timer(struct wait *wait)
{
    if (!wait->has_met_promise || !wait->looks_through)
        return false;
    if (job_enclosing() && !is_published(wait))
        future_note_promise(job_enclosing());
    if (wait->overdue_at != 0 || !blocking_may_be_overdue())
        return false;
    wait->overdue_at = clock_after(clock_now(), PROMISE_OVERDUE_NS);
    return true;
}

static bool is_over_or_has_remedy(void *arg, struct parker *parker)
{
    struct wait *wait = arg;
    if (wait->deputised && future_has_settled(wait->deputised, parker)) {
        if (wait->deputised_at != 0)
            remedy_count_child(job_current(), clock_now() - wait->deputised_at);
        skua_future_release(wait->deputised);
        wait->deputised = NULL;
    }
    if (is_over(wait, parker))
        return true;
    if ((wait->timeout.stoppable && stop_is_raised(thread_stop())) ||
        (wait->timeout.deadline != NEVER && clock_now() >= wait->timeout.deadline))
        return false;
    if (has_remedy(wait, parker))
        return true;
    if (wait->polls != needs_to_poll(wait)) { /* which takes another time-out */
        wait->polls = !wait->polls;
        return true;
    }
    if (parker && starts_promise_timer(wait))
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
        bool lends_stop = !wait->owner && wait->timeout.stoppable && remedy_is_fine_grained(job);
        bool ran = job_run_if_waiting(job, lends_stop ? thread_stop() : wait->owner);
        return ran && lends_stop && stop_is_raised(thread_stop()) ? SKUA_STOPPED : SKUA_OK;
    }
    bool is_reserved = wait->remedy == REMEDY_RESERVED_DEPUTY;
    if (!job_deputise_if_waiting(job, is_reserved)) {
        if (is_reserved)
            blocking_unreserve_deputy(&future_executor(job)->sched);
        return SKUA_OK;
    }
    if (wait->remedy == REMEDY_FRESH_STACK) /* which is no licence to run two jobs at once */
        return park_until(has_settled, job, (struct timeout){.deadline = NEVER});
    if (job->kind == JOB_PERIODIC) /* whose run may end without a sign */
        return SKUA_OK;
    wait->deputised = future_retain(job);
    /* A composite's inputs are timed one by one, as they are in a wait for all. */
    bool is_timed = walk_is_in_round(wait->walk) && wait->goal && job_current() &&
                    remedy_times_child(job_current(), job);
    wait->deputised_at = is_timed ? clock_now() : 0;
    return SKUA_OK;
}

/* The job that a remedy runs holds this thread up, even after the wait itself is over. */
static skua_status apply_remedy(struct wait *wait)
{
    if (wait->step_aside)
        wait->step_aside(wait);
    if (wait->remedy == REMEDY_RUN_ADOPTED) {
        wait_run_new_job(wait->reference.executor, wait->adopted, RUN_BY_WAITER, NULL);
        job_reference_drop(&wait->reference);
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

/* Until the wait's own time-out, or an earlier one after which it goes on. */
static skua_status park(struct wait *wait)
{
    struct timeout timeout = wait->timeout;
    if (wait->deputised) /* it needs our CPU */
        timeout.spin_ns = 0;
    int64_t alarm = wait->polls ? clock_after(clock_now(), SCARCITY_RETRY_DELAY) : NEVER;
    if (wait->overdue_at != 0 && !wait->is_overdue && wait->overdue_at < alarm)
        alarm = wait->overdue_at;
    bool is_last = timeout.deadline <= alarm;
    timeout.deadline = is_last ? timeout.deadline : alarm;
    skua_status status = park_until(is_over_or_has_remedy, wait, timeout);
    if (status != SKUA_TIMEOUT || is_last)
        return status;
    if (alarm == wait->overdue_at) {
        wait->is_overdue = true;
        blocking_count_overdue(true);
    }
    return SKUA_OK;
}

static skua_status wait_inside(struct wait *wait)
{
    skua_future *blocked = wait->goal && wait->timeout.deadline == NEVER ? job_current() : NULL;
    skua_future *outer_goal = blocked ? dependency_set(blocked, wait->goal) : NULL;
    bool times_child = blocked && remedy_times_child(blocked, wait->goal);
    int64_t start = times_child ? clock_now() : 0;

    skua_status status = SKUA_OK;
    wait->has_ended = false;
    while (status == SKUA_OK && !wait->has_ended) {
        status = park(wait);
        if (wait->has_stand_in)
            blocking_dismiss_stand_in();
        wait->has_stand_in = false;
        if (wait->remedy != REMEDY_NONE) {
            status = apply_remedy(wait);
            wait->remedy = REMEDY_NONE;
            if (wait->chosen != wait->goal) /* a deep callback has put off what lies between */
                continuations_catch_up();
            skua_future_release(wait->chosen);
        }
    }

    if (wait->listing.entry.job)
        blocked_remove(&wait->listing.entry);
    if (times_child)
        remedy_count_child(blocked, clock_now() - start);
    if (blocked)
        dependency_set(blocked, outer_goal);
    return status;
}

skua_status wait_until_over(struct wait *wait)
{
    continuations_catch_up();
    if (!thread_is_in_a_pool())
        return park_until(check_from_outside, wait, wait->timeout);

    if (wait->timeout.spin_ns > LONGEST_SPIN)
        wait->timeout.spin_ns = LONGEST_SPIN;
    struct walk walk;
    walk_init(&walk);
    wait->walk = &walk;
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
    if (walk_is_in_round(&walk))
        walk_end_round(&walk);
    wait->walk = NULL;
    if (wait->is_overdue)
        blocking_count_overdue(false);
    wait->polls = wait->has_met_promise = wait->is_overdue = false;
    wait->overdue_at = 0;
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
