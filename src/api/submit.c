/* submit.c: the submit calls, which choose a pool and hand over to executor/. */
#include "api/pool.h"
#include "api/structs.h"
#include "executor/admission.h"
#include "executor/bulk.h"
#include "executor/job.h"
#include "executor/later.h"
#include "executor/promise.h"

#include <skua/submit.h>

skua_status skua_execute(skua_pool *pool, int (*fn)(void *), void *arg)
{
    struct executor *executor;
    skua_status status = fn ? pool_executor(pool, &executor) : SKUA_INVALID;
    return status == SKUA_OK ? admission_execute(executor, (struct item){fn, arg}) : status;
}

static inline bool is_valid(const skua_job *job)
{
    return job && job->fn && job->priority >= SKUA_LOW && job->priority <= SKUA_URGENT &&
           IS_UNDERSTOOD(job);
}

static inline skua_status submit(skua_pool *pool, const skua_job *job, skua_future **future,
                                 enum manner manner)
{
    if (future)
        *future = NULL;
    struct executor *executor;
    skua_status status = is_valid(job) ? pool_executor(pool, &executor) : SKUA_INVALID;
    struct submission submission = {.job = job, .future = future, .manner = manner};
    return status == SKUA_OK ? admission_submit(executor, &submission) : status;
}

skua_status skua_submit(skua_pool *pool, int (*fn)(void *), void *arg, skua_future **future)
{
    return submit(pool, &(skua_job){.fn = fn, .arg = arg}, future, BY_POLICY);
}

skua_status skua_submit_with(skua_pool *pool, const skua_job *job, skua_future **future)
{
    return submit(pool, job, future, BY_POLICY);
}

skua_status skua_try_submit(skua_pool *pool, const skua_job *job, skua_future **future)
{
    return submit(pool, job, future, ONLY_TRY);
}

static bool is_possible_count(size_t count)
{
    return count <= PTRDIFF_MAX / sizeof(skua_job);
}

static bool are_valid(const skua_job *jobs, size_t count)
{
    if (!is_possible_count(count))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!jobs || !is_valid(&jobs[i]))
            return false;
    return true;
}

skua_status skua_submit_all(skua_pool *pool, const skua_job *jobs, size_t count,
                            skua_future **futures, size_t *accepted)
{
    for (size_t i = 0; futures && is_possible_count(count) && i < count; i++)
        futures[i] = NULL;
    size_t done = 0;
    struct executor *executor;
    skua_status status = are_valid(jobs, count) ? SKUA_OK : SKUA_INVALID;
    if (status == SKUA_OK && count > 0 && (status = pool_executor(pool, &executor)) == SKUA_OK)
        status = admission_submit_all(executor, jobs, count, futures, &done);
    if (accepted)
        *accepted = done;
    return status;
}

static skua_status defer(skua_pool *pool, const skua_job *job, struct trigger trigger,
                         skua_future **future)
{
    if (future)
        *future = NULL;
    struct executor *executor;
    skua_status status = is_valid(job) && (trigger.timer || trigger.leader)
                             ? pool_executor(pool, &executor)
                             : SKUA_INVALID;
    return status == SKUA_OK ? later_submit(executor, job, trigger, future) : status;
}

skua_status skua_future_then(skua_future *future, skua_pool *pool, const skua_job *job,
                             skua_future **next)
{
    return defer(pool, job, (struct trigger){.leader = future}, next);
}

skua_status skua_future_always(skua_future *future, skua_pool *pool, const skua_job *job,
                               skua_future **next)
{
    return defer(pool, job, (struct trigger){.leader = future, .is_any_outcome = true}, next);
}

skua_status skua_promise_create(skua_pool *pool, skua_promise **promise, skua_future **future)
{
    if (promise)
        *promise = NULL;
    if (future)
        *future = NULL;
    struct executor *executor;
    skua_status status = promise && future ? pool_executor(pool, &executor) : SKUA_INVALID;
    return status == SKUA_OK ? promise_create(executor, promise, future) : status;
}

skua_status skua_schedule(skua_pool *pool, const skua_job *job, const skua_timer *timer,
                          skua_future **future)
{
    bool valid = timer && IS_UNDERSTOOD(timer) && timer->period_ns >= 0 &&
                 (unsigned)timer->spacing <= SKUA_FIXED_DELAY &&
                 (unsigned)timer->at_shutdown <= SKUA_CANCEL_TIMER;
    return defer(pool, job, (struct trigger){.timer = valid ? timer : NULL}, future);
}

bool skua_remove(skua_pool *pool, int (*fn)(void *), void *arg)
{
    struct executor *executor;
    return fn && pool_executor(pool, &executor) == SKUA_OK &&
           job_remove(executor, (struct item){fn, arg});
}

void skua_purge(skua_pool *pool)
{
    (void)pool;
}

/* False if the jobs are invalid. */
static bool prepare_bulk(struct bulk *bulk, skua_pool *pool)
{
    if (!are_valid(bulk->jobs, bulk->count))
        return false;
    bulk->is_inherited = pool_executor(pool, &bulk->executor) == SKUA_SHUTDOWN;
    return true;
}

skua_status skua_invoke_all(skua_pool *pool, const skua_job *jobs, size_t count, int64_t timeout_ns,
                            skua_outcome *outcomes)
{
    struct bulk bulk = {.jobs = jobs, .count = count, .timeout_ns = timeout_ns};
    return prepare_bulk(&bulk, pool) ? bulk_invoke_all(&bulk, outcomes) : SKUA_INVALID;
}

skua_status skua_invoke_any(skua_pool *pool, const skua_job *jobs, size_t count, int64_t timeout_ns,
                            size_t *index, int *code)
{
    if (code)
        *code = 0;
    struct bulk bulk = {.jobs = jobs, .count = count, .timeout_ns = timeout_ns};
    return count > 0 && prepare_bulk(&bulk, pool) ? bulk_invoke_any(&bulk, index, code)
                                                  : SKUA_INVALID;
}
