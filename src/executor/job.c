#include "executor/job.h"

#include "executor/dependency.h"
#include "os/backoff.h"
#include "os/guard.h"
#include "os/process.h"
#include "sched/span.h"
#include "sched/workers/blocking.h"

#include <skua/compose.h>

static THREAD_LOCAL skua_future *current;
static THREAD_LOCAL struct nesting nesting;

/* What the children of the current job know it by, once it has any. Its address would not do, as a
 * child may outlast it. The numbers are odd, unlike any pointer. */
static THREAD_LOCAL uintptr_t run_number;
#define RUN_NUMBERS_PER_THREAD ((uintptr_t)1 << 20)

static uintptr_t provide_run_number(void)
{
    static ATOMIC(uintptr_t) handed_out; /* relaxed: it orders nothing */
    static THREAD_LOCAL uintptr_t next;
    if (current && run_number == 0) {
        if (next % RUN_NUMBERS_PER_THREAD == 0)
            next = FETCH_ADD(handed_out, RUN_NUMBERS_PER_THREAD, RELAXED);
        run_number = 2 * next++ + 1;
    }
    return current ? run_number : 0;
}

bool job_is_child(skua_future *future)
{
    return current && run_number != 0 && !future_is_deferred(future) &&
           (uintptr_t)LOAD(future->parent_or_failures, RELAXED) == run_number;
}

void job_note_child(skua_future *future)
{
    STORE(future->parent_or_failures, (void *)provide_run_number(), RELAXED);
}

skua_future *job_current(void)
{
    return current;
}

bool skua_job_set_result(void *result, void (*destroy)(void *result))
{
    if (current)
        future_set_result(current, result, destroy);
    else
        result_destroy(result, destroy);
    return current != NULL;
}

/* The job whose request this is, or NULL. Of the plain ones, only a pool's has none around it. */
static skua_future *job_with_stop(struct stop *stop)
{
    /* relaxed: the flag never changes. */
    if (stop && (LOAD(stop->word, RELAXED) & STOP_IS_SCOPE))
        stop = CONTAINER_OF(stop, struct stop_scope, stop)->job;
    return stop && stop->outer ? CONTAINER_OF(stop, skua_future, stop) : NULL;
}

skua_future *job_enclosing(void)
{
    skua_future *job = NULL;
    /* Tasks inherit their job's request. */
    for (struct stop *stop = thread_stop(); stop && !job; stop = stop->outer)
        job = job_with_stop(stop);
    return job;
}

bool job_is_under_own_stop(void)
{
    return job_with_stop(thread_stop()) == current;
}

struct nesting job_nesting(void)
{
    return nesting;
}

void job_leave_inherited(void)
{
    continuations_forget_backlog();
    current = NULL;
    nesting = (struct nesting){0};
}

skua_future *job_record(struct executor *executor, const skua_job *job, size_t size,
                        bool with_handle)
{
    skua_future *record = future_create(job, size, with_handle);
    if (record) {
        record->spin_us = executor->spin_us;
        job_note_child(record);
        record->stop.outer = &executor->stop;
    }
    return record;
}

bool job_accept(struct executor *executor, struct item item, struct job_reference *reference)
{
    job_reference_take(reference, executor);
    if (future_of(item))
        future_prepare(future_of(item), false);
    return !injector_is_closed(&executor->injector);
}

static void settle(skua_future *future, skua_job_state outcome, int code)
{
    if (future_is_deferred(future)) {
        dependency_leave_leader(future);
        skua_future_release(deferred_job_of(future)->leader);
        timers_forget(future);
    }
    continuations_settle(future, outcome, code);
}

static skua_job job_of(struct item item)
{
    skua_future *future = future_of(item);
    return future ? FUTURE_JOB(future) : (skua_job){.fn = item.fn, .arg = item.arg};
}

/* Add one to a count of `worker`, or of the executor if that is NULL. */
#define COUNT(executor, worker, field)                       \
    ((worker) ? count_up(&worker_counters(worker)->field, 1) \
              : (void)FETCH_ADD((executor)->outcomes.counters.field, 1, RELAXED))

/* `future` may be NULL. One that is done may hold a result in the place of `job`. */
static inline __attribute__((always_inline)) void end(struct executor *executor,
                                                      struct worker *worker, const skua_job *job,
                                                      skua_future *future, skua_job_state outcome,
                                                      int code)
{
    if (outcome == SKUA_JOB_DONE)
        COUNT(executor, worker, done);
    else if (outcome == SKUA_JOB_FAILED)
        COUNT(executor, worker, failed);
    else if (outcome == SKUA_JOB_CANCELLED)
        FETCH_ADD(executor->outcomes.cancelled, 1, RELAXED);
    else
        FETCH_ADD(executor->outcomes.dropped, 1, RELAXED);

    if (!future) {
        if (outcome == SKUA_JOB_FAILED)
            failures_report(executor->failures, job, code);
        return;
    }
    if (job->release)
        job->release(job->arg);
    if (outcome == SKUA_JOB_FAILED)
        STORE(future->parent_or_failures, failures_retain(executor->failures), RELAXED);
    if (worker)
        injector_add_idle_permit_early(&executor->injector, worker_consumer(worker));
    settle(future, outcome, code);
}

void job_end(struct executor *executor, struct item item, skua_job_state outcome, int code)
{
    skua_job job = job_of(item);
    GUARDED(end(executor, NULL, &job, future_of(item), outcome, code));
}

void job_end_unless_waiting(skua_future *future, skua_job_state state)
{
    if (state != SKUA_JOB_WAITING)
        job_end(future_executor(future), future_item(future), state, 0);
}

void job_hand_back(struct executor *executor, struct item item,
                   void (*receive)(const skua_job *job, void *arg), void *arg)
{
    FETCH_ADD(executor->outcomes.handed_back, 1, RELAXED);
    skua_job job = job_of(item);
    GUARDED(receive(&job, arg));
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

static void call_body_here(struct executor *executor, struct call *call, struct stop *shared)
{
    struct stop *own = thread_stop();
    struct stop_scope both;
    if (shared) {
        stop_scope_init(&both, shared, NEVER);
        both.job = own;
        thread_set_stop(&both.stop);
    }
    visit_run(&executor->sched, call_body, call);
    if (current && stop_is_raised(shared))
        stop_raise(own);
}

/* `worker` is NULL unless the job is all that a worker has on its stack. */
static inline __attribute__((always_inline)) void run(struct executor *executor,
                                                      struct worker *worker, struct item item,
                                                      bool with_hooks, struct stop *shared)
{
    const skua_hooks *hooks = &executor->hooks;
    skua_future *future = future_of(item);
    struct call call = {.job = job_of(item)};
    struct stop *outer_stop = thread_stop();
    skua_future *outer_job = worker ? NULL : current;
    thread_set_stop(future ? &future->stop : &executor->stop);
    uintptr_t outer_number = worker ? 0 : run_number;
    current = future;
    if (!worker)
        run_number = 0;
    if (with_hooks && hooks->before_job)
        hooks->before_job(&call.job, hooks->arg);
    struct span span = span_begin(&executor->sched, ACTIVITY_JOB, (uintptr_t)call.job.fn);
    if (worker)
        call_body(&call);
    else
        call_body_here(executor, &call, shared);
    span_end(span);
    thread_set_stop(outer_stop);
    current = outer_job;
    run_number = outer_number;

    if (call.code != 0) {
        if (future)
            future_discard_result(future, &call.job);
        end(executor, worker, &call.job, future, SKUA_JOB_FAILED, call.code);
    } else if (future && future->kind == JOB_PERIODIC) {
        future_discard_result(future, &call.job);
        job_end_unless_waiting(future, timers_repeat(future));
    } else {
        end(executor, worker, &call.job, future, SKUA_JOB_DONE, 0);
    }
    if (with_hooks && hooks->after_job)
        hooks->after_job(&call.job, call.code, hooks->arg);
    if (with_hooks)
        COUNT(executor, worker, completed);
}

void job_run_on_worker(struct worker *worker, struct item item)
{
    run(executor_of(worker_sched(worker)), worker, item, true, NULL);
}

static void count_waiters(skua_future *future)
{
    unsigned above = current ? current->waiters_above : 0;
    future->waiters_above = (above + (above < FUTURE_MOST_COUNTED)) & FUTURE_MOST_COUNTED;
}

static void run_nested(struct executor *executor, struct item item, enum runner runner,
                       struct stop *shared, unsigned older_in_a_row)
{
    if (future_of(item))
        count_waiters(future_of(item));
    struct nesting outer = nesting;
    nesting = (struct nesting){outer.depth + 1, older_in_a_row};
    GUARDED(run(executor, NULL, item, runner == RUN_BY_WAITER, shared));
    if (nesting.depth != outer.depth + 1) /* each would go back to the other's stop request */
        guard_abort_with("two jobs that their callers run have switched fibers between them");
    nesting = outer;
}

void job_run_here(struct executor *executor, struct item item, enum runner runner,
                  struct stop *shared)
{
    if (runner == RUN_BY_CALLER)
        FETCH_ADD(executor->outcomes.caller_ran, 1, RELAXED);
    run_nested(executor, item, runner, shared, 0);
}

void job_deputise(struct executor *executor, skua_future *future, bool is_reserved)
{
    count_waiters(future);
    bool has_deputy = blocking_start_deputy(&executor->sched, future_item(future));
    if (is_reserved) /* first: if the job runs here, its own waits may need that spare */
        blocking_unreserve_deputy(&executor->sched);
    if (!has_deputy)
        job_run_here(executor, future_item(future), RUN_BY_WAITER, NULL);
}

bool job_remove(struct executor *executor, struct item item)
{
    struct job_reference reference;
    job_reference_take(&reference, executor);
    bool removed =
        injector_extract(&executor->injector, SKUA_NORMAL, &item, &(struct erase_cursor){0});
    if (removed)
        job_end(executor, item, SKUA_JOB_CANCELLED, 0);
    job_reference_drop(&reference);
    return removed;
}

/* Claim a waiting job, and take it out of the middle of the queue. If that succeeds, the caller
 * has `reference`. */
static bool withdraw(skua_future *future, bool to_run, struct job_reference *reference)
{
    if (future->process_generation != process_generation || !future_claim(future, to_run))
        return false;
    struct executor *executor = future_executor(future);
    job_reference_take(reference, executor); /* F2 */
    bool queued = !future_is_deferred(future) || !timers_take_out(future);
    if (queued && injector_erase(&executor->injector, future->job.priority, &future->place))
        future_entry_erased(future);

    /* An entry that outlived this run would be taken for the next one's. */
    struct backoff backoff = {0};
    while (to_run && future->kind == JOB_PERIODIC && future_has_entry(future))
        backoff_wait(&backoff);
    return true;
}

bool job_run_if_waiting(skua_future *future, struct stop *shared)
{
    struct job_reference reference;
    if (!withdraw(future, true, &reference))
        return false;
    bool is_older = current && place_precedes(&future->place, &current->place);
    run_nested(future_executor(future), future_item(future), RUN_BY_WAITER, shared,
               is_older ? nesting.older_in_a_row + 1 : 0);
    job_reference_drop(&reference);
    return true;
}

bool job_deputise_if_waiting(skua_future *future, bool is_reserved)
{
    struct job_reference reference;
    if (!withdraw(future, true, &reference))
        return false;
    job_deputise(future_executor(future), future, is_reserved);
    job_reference_drop(&reference);
    return true;
}

void job_run_oldest_like(skua_future *future, struct erase_cursor *cursor)
{
    struct executor *executor = future_executor(future);
    struct item oldest = future_item(future);
    struct job_reference reference;
    job_reference_take(&reference, executor);
    cursor->limit = &future->place;
    if (injector_extract(&executor->injector, future->job.priority, &oldest, cursor))
        job_run_here(executor, oldest, RUN_BY_WAITER, NULL);
    job_reference_drop(&reference);
}

bool job_cancel_if_waiting(skua_future *future)
{
    struct job_reference reference;
    if (!withdraw(future, false, &reference))
        return false;
    job_end(future_executor(future), future_item(future), SKUA_JOB_CANCELLED, 0);
    job_reference_drop(&reference);
    return true;
}
