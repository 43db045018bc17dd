#include "executor/admission.h"

#include "executor/job.h"
#include "os/clock.h"
#include "sched/throttle.h"

/* How many jobs a thread may nest on its stack because it met its own pool's full queue. */
#define MAX_INLINE_DEPTH 64

static skua_status give_to_new_worker(struct sched *sched, struct item item, enum crew_bound bound)
{
    if (future_of(item))
        future_prepare(future_of(item), false);
    return crew_grow(sched, bound, item);
}

static skua_status enqueue(struct sched *sched, struct item item, skua_priority priority,
                           enum room_limit limit)
{
    skua_future *future = future_of(item);
    if (future)
        future_prepare(future, true);
    return inbox_offer(sched, item,
                       &(struct offer){limit, priority, future ? &future->place : NULL});
}

/* Java's order is a core thread, the queue, an extra thread. Python's, under `grow_first`, is an
 * idle thread, any new thread, the queue. */
static skua_status admit(struct executor *executor, struct item item, skua_priority priority)
{
    struct sched *sched = &executor->sched;
    struct crew *crew = &sched->crew;
    if (executor->grow_first ? crew_can_grow(crew) : crew_is_below_core(crew)) {
        if (executor->grow_first && enqueue(sched, item, priority, ROOM_LENT) == SKUA_OK)
            return SKUA_OK;
        if (give_to_new_worker(sched, item, executor->grow_first ? UP_TO_MAX : UP_TO_CORE) ==
            SKUA_OK)
            return SKUA_OK;
    }
    skua_status status = enqueue(sched, item, priority, ROOM_ANY);
    if (status != SKUA_FULL || !crew_can_grow(crew))
        return status;
    status = give_to_new_worker(sched, item, UP_TO_MAX);
    /* A pool that has workers and can start no more is simply full. */
    return status == SKUA_NO_RESOURCES && LOAD(crew->threads, RELAXED) > 0 ? SKUA_FULL : status;
}

struct attempt {
    struct executor *executor;
    struct item item;
    skua_priority priority;
    skua_status status;
};

static bool try_again(void *arg, struct listener *listener)
{
    struct attempt *attempt = arg;
    listeners_join(&attempt->executor->sched.inbox.room_listeners, listener);
    attempt->status = admit(attempt->executor, attempt->item, attempt->priority);
    return attempt->status != SKUA_FULL;
}

static skua_status wait_for_room(struct executor *executor, struct item item,
                                 skua_priority priority, int64_t deadline)
{
    struct attempt attempt = {executor, item, priority, SKUA_FULL};
    while (throttle_wait(&executor->sched, deadline, priority <= SKUA_NORMAL))
        if (try_again(&attempt, NULL))
            return attempt.status;
    skua_status status =
        listen_until(try_again, &attempt, (struct patience){deadline, .stoppable = true});
    return status == SKUA_OK ? attempt.status : status;
}

/* Accept a job that will never see the queue, and run it here or drop it. */
static skua_status deal_with_here(struct executor *executor, struct item item, skua_policy policy)
{
    struct errand errand;
    errand_begin(&errand, &executor->sched);
    bool accepts = !room_is_closed(&executor->sched.inbox.room);
    if (accepts && future_of(item))
        future_prepare(future_of(item), false);
    if (accepts && policy == SKUA_DISCARD)
        job_end(executor, item, SKUA_JOB_DROPPED, 0);
    else if (accepts)
        job_run_here(executor, item, policy == SKUA_BLOCK ? RUN_BY_WAITER : RUN_BY_CALLER);
    errand_end(&errand);
    return accepts ? SKUA_OK : SKUA_SHUTDOWN;
}

static skua_status block(struct executor *executor, struct item item, skua_priority priority,
                         int64_t deadline)
{
    static THREAD_LOCAL unsigned inline_depth;
    if (!thread_is_inside(&executor->sched))
        return wait_for_room(executor, item, priority, deadline);

    /* The room that a thread inside the pool waited for might be its own to make. */
    if (inline_depth == MAX_INLINE_DEPTH)
        return SKUA_FULL;
    inline_depth++;
    skua_status status = deal_with_here(executor, item, SKUA_BLOCK);
    inline_depth--;
    return status;
}

/* Drop the oldest of the least urgent jobs, up to `limit`. Timers and follow-ups are spared. */
static bool drop_oldest(struct executor *executor, skua_priority limit)
{
    for (int priority = SKUA_LOW; priority <= (int)limit;) {
        struct item oldest;
        if (!inbox_evict(&executor->sched, (skua_priority)priority, &oldest)) {
            priority++;
        } else if (future_of(oldest) && future_of(oldest)->is_booked) {
            agenda_spare(future_of(oldest));
            if (priority == SKUA_URGENT)
                break;
        } else {
            job_end(executor, oldest, SKUA_JOB_DROPPED, 0);
            return true;
        }
    }
    return false;
}

/* Whether due timers have taken the queue so far past its capacity that no drop would make room. */
static bool is_overdrawn(struct sched *sched)
{
    return LOAD(sched->guests.bookings, RELAXED) > 0 &&
           room_live(&sched->inbox.room) > sched->inbox.levels.capacity;
}

static skua_status replace_oldest(struct executor *executor, struct item item,
                                  skua_priority priority)
{
    struct sched *sched = &executor->sched;
    struct errand errand;
    errand_begin(&errand, sched);
    skua_status status = SKUA_FULL;
    /* What lies in the queue of a hand-off pool has been handed to a worker already. */
    for (bool progress = !executor->hands_off; progress && status == SKUA_FULL;) {
        bool purged = inbox_purge(sched); /* that may make room enough */
        bool dropped = !purged && drop_oldest(executor, priority);
        status = dropped && is_overdrawn(sched) ? enqueue(sched, item, priority, ROOM_EXCHANGED)
                                                : admit(executor, item, priority);
        progress = purged || dropped;
    }
    errand_end(&errand);
    return status == SKUA_FULL ? deal_with_here(executor, item, SKUA_DISCARD) : status;
}

static skua_status apply_policy(struct executor *executor, struct item item, skua_policy policy,
                                const struct submission *submission)
{
    skua_priority priority = submission->job->priority;
    bool in_bulk = submission->manner == IN_BULK;
    if (in_bulk && submission->deadline == NEVER && (policy == SKUA_ABORT || policy == SKUA_BLOCK))
        return block(executor, item, priority, NEVER);

    /* A recursion by futures fills the queue with the entries of children that it ran itself. */
    if (submission->manner != ONLY_TRY && submission->future &&
        thread_is_inside(&executor->sched) && room_is_clogged(&executor->sched.inbox.room))
        return block(executor, item, priority, NEVER);

    switch (policy) {
    case SKUA_CALLER_RUNS:
    case SKUA_DISCARD:
        return deal_with_here(executor, item, policy);
    case SKUA_DISCARD_OLDEST:
        return replace_oldest(executor, item, priority);
    case SKUA_BLOCK: {
        int64_t deadline = deadline_after(executor->block_timeout_ns);
        return block(executor, item, priority,
                     in_bulk && submission->deadline < deadline ? submission->deadline : deadline);
    }
    default:
        return SKUA_FULL;
    }
}

static skua_status call_handler(struct executor *executor, skua_status reason,
                                const struct submission *submission)
{
    skua_future *supplied = NULL;
    skua_status status =
        executor->hooks.on_reject(executor->pool, reason, submission->job,
                                  submission->future ? &supplied : NULL, executor->hooks.arg);
    if (status == SKUA_OK && submission->future)
        *submission->future = supplied ? supplied : future_dropped();
    return status;
}

static skua_status hand_over(skua_status status, skua_future *record,
                             const struct submission *submission)
{
    if (status != SKUA_OK)
        free(record);
    else if (submission->future)
        *submission->future = record;
    return status;
}

/* After admission has failed with `reason`. */
static skua_status reject(struct executor *executor, struct item item, skua_status reason,
                          const struct submission *submission)
{
    /* relaxed: a new policy applies from whichever rejection first sees it. */
    skua_policy policy =
        submission->manner == ONLY_TRY ? SKUA_ABORT : LOAD(executor->policy, RELAXED);
    guests_enter(&executor->sched); /* a job that we place may lead to the pool's destruction */
    skua_status status =
        reason == SKUA_FULL ? apply_policy(executor, item, policy, submission) : reason;
    if (status != SKUA_OK)
        FETCH_ADD(executor->outcomes.refused, 1, RELAXED);
    guests_leave(&executor->sched);
    hand_over(status, future_of(item), submission);
    return policy == SKUA_CUSTOM && status != SKUA_OK ? call_handler(executor, reason, submission)
                                                      : status;
}

skua_status admission_execute(struct executor *executor, struct item item)
{
    skua_status status = admit(executor, item, SKUA_NORMAL);
    if (status == SKUA_OK)
        return SKUA_OK;
    skua_job job = {.fn = item.fn, .arg = item.arg};
    return reject(executor, item, status, &(struct submission){.job = &job});
}

skua_status admission_submit(struct executor *executor, const struct submission *submission)
{
    const skua_job *job = submission->job;
    struct item item = {job->fn, job->arg};
    if (submission->future || job->release || job->priority != SKUA_NORMAL) {
        skua_future *record = job_record(executor, job, sizeof *record, submission->future != NULL);
        if (!record)
            return reject(executor, item, SKUA_NO_RESOURCES, submission);
        if (submission->stop)
            record->stop.outer = submission->stop;
        item = (struct item){future_marker, record};
    }
    skua_status status = admit(executor, item, job->priority);
    return status == SKUA_OK ? hand_over(status, future_of(item), submission)
                             : reject(executor, item, status, submission);
}
