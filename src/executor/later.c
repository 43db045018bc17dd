#include "executor/later.h"

#include "executor/dependency.h"
#include "executor/job.h"

#include <skua/compose.h>

static void follow(struct continuation *continuation, skua_future *leader)
{
    struct deferred_job *deferred = CONTAINER_OF(continuation, struct deferred_job, continuation);
    skua_future *future = &deferred->future;
    dependency_set(future, NULL);
    if (deferred->runs_always && skua_future_state(leader) == SKUA_JOB_CANCELLED)
        dependency_note_cut(future);
    if (future_claim(future, false)) { /* or else its pool may be gone */
        struct executor *executor = future_executor(future);
        struct job_reference reference;
        job_reference_take(&reference, executor);
        int code;
        if (deferred->runs_always || future_read(leader, &code) == SKUA_OK) {
            deferred->leader = leader;
            leader = NULL;
            job_end_unless_waiting(future, timers_queue(future));
        } else {
            timers_take_out(future);
            job_end(executor, future_item(future), skua_future_state(leader), code);
        }
        job_reference_drop(&reference);
    }
    skua_future_release(leader);
    skua_future_release(future);
}

skua_status later_submit(struct executor *executor, const skua_job *job, struct trigger trigger,
                         skua_future **future)
{
    const skua_timer *timer = trigger.timer;
    skua_future *leader = trigger.leader;
    if (leader && future_is_orphaned(leader))
        return SKUA_SHUTDOWN;
    skua_future *record = job_record(executor, job, sizeof(struct deferred_job), true);
    if (!record)
        return SKUA_NO_RESOURCES;
    struct deferred_job *deferred = deferred_job_of(record);
    deferred->timer = timer ? *timer : (skua_timer){0};
    deferred->due = timer ? clock_after(clock_now(), timer->delay_ns) : NEVER;
    deferred->priority = job->priority;
    deferred->continuation =
        (struct continuation){.notify = follow, .kind = CONTINUATION_FOLLOW_UP};
    deferred->leader = NULL;
    deferred->runs_always = trigger.is_any_outcome;
    STORE(deferred->is_watched, false, RELAXED);
    STORE(deferred->search, 0, RELAXED);
    record->kind = !timer ? JOB_FOLLOW_UP : timer->period_ns > 0 ? JOB_PERIODIC : JOB_TIMER;
    dependency_set(record, leader);
    future_unclaim(record);

    /* Dropping this ends a pool that a refused job has kept from ending. */
    struct job_reference reference;
    job_reference_take(&reference, executor);
    skua_status status = timers_add(deferred);
    if (status != SKUA_OK)
        FETCH_ADD(executor->outcomes.refused, 1, RELAXED);
    job_reference_drop(&reference);
    if (status != SKUA_OK) {
        free(deferred);
        return status;
    }

    if (leader) {
        future_retain(record); /* for follow() */
        continuation_add(leader, &deferred->continuation);
    }
    if (future)
        *future = record;
    else
        skua_future_release(record);
    return SKUA_OK;
}

skua_future *skua_job_leader(void)
{
    skua_future *job = job_current();
    return job && job->kind == JOB_FOLLOW_UP ? deferred_job_of(job)->leader : NULL;
}
