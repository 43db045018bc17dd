#include "executor/job.h"

#include "os/process.h"
#include "sched/span.h"

skua_future *job_record(struct executor *executor, const skua_job *job, size_t size,
                        bool with_handle)
{
    skua_future *record = future_create(job, size, with_handle);
    if (record) {
        record->executor = executor;
        record->spin_ns = executor->sched.spin_ns;
        record->stop.outer = &executor->stop;
    }
    return record;
}

static void settle(skua_future *future, skua_job_state outcome, int code)
{
    if (future->is_booked)
        agenda_unbook(future);
    future_settle(future, outcome, code);
}

static skua_job job_of(struct item item)
{
    skua_future *future = future_of(item);
    return future ? future->job : (skua_job){.fn = item.fn, .arg = item.arg};
}

/* Add one to a count of `worker`, or of the executor if that is NULL. */
#define COUNT(executor, worker, field)              \
    ((worker) ? count_up(&(worker)->tally.field, 1) \
              : (void)FETCH_ADD((executor)->outcomes.tally.field, 1, RELAXED))

static inline __attribute__((always_inline)) void end(struct executor *executor,
                                                      struct lane *worker, struct item item,
                                                      skua_job_state outcome, int code)
{
    if (outcome == SKUA_JOB_DONE)
        COUNT(executor, worker, done);
    else if (outcome == SKUA_JOB_FAILED)
        COUNT(executor, worker, failed);
    else if (outcome == SKUA_JOB_CANCELLED)
        FETCH_ADD(executor->outcomes.cancelled, 1, RELAXED);
    else
        FETCH_ADD(executor->outcomes.dropped, 1, RELAXED);

    skua_future *future = future_of(item);
    if (!future) {
        if (outcome == SKUA_JOB_FAILED)
            failures_report(executor->failures, &(skua_job){.fn = item.fn, .arg = item.arg}, code);
        return;
    }
    if (future->job.release)
        future->job.release(future->job.arg);
    if (outcome == SKUA_JOB_FAILED)
        future->failures = failures_retain(executor->failures);
    if (worker)
        inbox_lend_early(worker);
    settle(future, outcome, code);
}

void job_end(struct executor *executor, struct item item, skua_job_state outcome, int code)
{
    end(executor, NULL, item, outcome, code);
}

void job_hand_back(struct executor *executor, struct item item,
                   void (*receive)(const skua_job *job, void *arg), void *arg)
{
    FETCH_ADD(executor->outcomes.handed_back, 1, RELAXED);
    skua_job job = job_of(item);
    receive(&job, arg);
    if (future_of(item))
        settle(future_of(item), SKUA_JOB_CANCELLED, 0);
}

struct call {
    skua_job job;
    int code;
};

static void call_body(void *arg)
{
    struct call *call = arg;
    call->code = call->job.fn(call->job.arg);
}

/* `worker` is NULL unless the job is all that a worker has on its stack. */
static inline __attribute__((always_inline)) void
run(struct executor *executor, struct lane *worker, struct item item, bool with_hooks)
{
    const skua_hooks *hooks = &executor->hooks;
    struct call call = {.job = job_of(item)};
    struct stop *outer = this_thread.stop;
    this_thread.stop = future_of(item) ? &future_of(item)->stop : &executor->stop;
    if (with_hooks && hooks->before_job)
        hooks->before_job(&call.job, hooks->arg);
    struct span span = span_begin(&executor->sched, ACTIVITY_JOB, (uintptr_t)call.job.fn);
    if (worker)
        call_body(&call);
    else
        visit_run(&executor->sched, call_body, &call);
    span_end(span);
    this_thread.stop = outer;

    if (call.code == 0 && future_of(item) && future_of(item)->is_periodic)
        agenda_repeat(future_of(item));
    else
        end(executor, worker, item, call.code == 0 ? SKUA_JOB_DONE : SKUA_JOB_FAILED, call.code);
    if (with_hooks && hooks->after_job)
        hooks->after_job(&call.job, call.code, hooks->arg);
    if (with_hooks)
        COUNT(executor, worker, completed);
}

void job_run_on_worker(struct lane *worker, struct item item)
{
    run(executor_of(worker->sched), worker, item, true);
}

void job_run_here(struct executor *executor, struct item item, enum runner runner)
{
    if (runner == RUN_BY_CALLER)
        FETCH_ADD(executor->outcomes.caller_ran, 1, RELAXED);
    run(executor, NULL, item, runner == RUN_BY_WAITER);
}

bool job_remove(struct executor *executor, struct item item)
{
    struct errand errand;
    errand_begin(&errand, &executor->sched);
    bool removed = inbox_remove(&executor->sched.inbox, item);
    if (removed)
        job_end(executor, item, SKUA_JOB_CANCELLED, 0);
    errand_end(&errand);
    return removed;
}

/* Take a waiting job out of the middle of the queue, and run or cancel it. */
static bool withdraw(skua_future *future, bool to_run)
{
    if (future->process_generation != process_generation || !future_claim(future, to_run))
        return false;
    struct executor *executor = future->executor;
    struct errand errand;
    errand_begin(&errand, &executor->sched); /* F2 */
    bool queued = !future->is_booked || !agenda_take_out(future);
    if (queued && inbox_erase(&executor->sched.inbox, future->job.priority, &future->place))
        future_entry_erased(future);
    if (to_run)
        inbox_purge(&executor->sched); /* the worker that would pass the entry may be this one */

    struct item item = {future_marker, future};
    if (to_run)
        job_run_here(executor, item, RUN_BY_WAITER);
    else
        job_end(executor, item, SKUA_JOB_CANCELLED, 0);
    errand_end(&errand);
    return true;
}

bool job_can_run_here(skua_future *future)
{
    /* The executor may be gone, so this uses only its address. */
    return future_is_runnable(future) && thread_is_inside(&future->executor->sched) &&
           !stop_is_raised(this_thread.stop);
}

bool job_run_if_waiting(skua_future *future)
{
    return job_can_run_here(future) && withdraw(future, true);
}

bool skua_future_remove(skua_future *future)
{
    return future && withdraw(future, false);
}

bool skua_future_cancel(skua_future *future)
{
    if (!future)
        return false;
    stop_raise(&future->stop); /* first: a periodic job that is running looks before it repeats */
    return withdraw(future, false);
}
