#include "executor/promise.h"

#include "executor/continuation.h"

static skua_future *future_of_promise(skua_promise *promise)
{
    return (skua_future *)(void *)promise;
}

skua_status promise_create(struct executor *executor, skua_promise **promise, skua_future **future)
{
    skua_future *record = future_create(&(skua_job){0}, sizeof *record, true);
    if (!record)
        return SKUA_NO_RESOURCES;
    record->kind = JOB_PROMISE;
    record->spin_us = executor->spin_us;
    record->stop.outer = NULL;
    /* Now, since the pool may be gone when it fails. relaxed: not shared yet. */
    STORE(record->parent_or_failures, failures_retain(executor->failures), RELAXED);
    future_unclaim(record);
    *promise = (skua_promise *)(void *)future_retain(record);
    *future = record;
    return SKUA_OK;
}

static bool claim(skua_future *future)
{
    return future && !future_is_orphaned(future) && future_claim(future, false);
}

static void settle(skua_future *future, skua_job_state outcome, int code)
{
    if (outcome != SKUA_JOB_FAILED) /* relaxed: it never changes */
        failures_release(LOAD(future->parent_or_failures, RELAXED));
    continuations_settle(future, outcome, code);
}

bool skua_promise_settle(skua_promise *promise, int code, void *result,
                         void (*destroy)(void *result))
{
    skua_future *future = future_of_promise(promise);
    bool is_ours = claim(future);
    if (is_ours && code == 0)
        future_set_result(future, result, destroy);
    else
        result_destroy(result, destroy);
    if (is_ours)
        settle(future, code == 0 ? SKUA_JOB_DONE : SKUA_JOB_FAILED, code);
    return is_ours;
}

bool promise_cancel(skua_future *future)
{
    bool is_ours = claim(future);
    if (is_ours)
        settle(future, SKUA_JOB_CANCELLED, 0);
    return is_ours;
}

void skua_promise_release(skua_promise *promise)
{
    skua_future *future = future_of_promise(promise);
    if (claim(future))
        settle(future, SKUA_JOB_DROPPED, 0);
    skua_future_release(future);
}
