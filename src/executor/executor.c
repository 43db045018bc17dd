/* executor.c: a pool's life, from its first job to its termination. */
#include "executor/executor.h"

#include "executor/job.h"
#include "executor/wait.h"
#include "os/backoff.h"
#include "os/hazard.h"
#include "sched/workers/census.h"
#include "sched/workers/resize.h"

/* Shut down, and keep the workers from the jobs that are waiting. empty_queue() must follow. */
static void seal(struct executor *executor)
{
    sched_shut_down(&executor->sched);
    injector_seal(&executor->injector);
}

typedef void (*job_ender)(struct executor *executor, struct item job, void *arg);

static size_t end_claimed(struct executor *executor, skua_future *first, job_ender end, void *arg)
{
    size_t count = 0;
    for (skua_future *next; first; first = next, count++) {
        next = timers_next_claimed(first);
        end(executor, future_item(first), arg);
    }
    return count;
}

/* End each waiting job, timer and follow-up by calling end(). */
static size_t empty_queue(struct executor *executor, job_ender end, void *arg)
{
    struct injector *injector = &executor->injector;
    size_t count = 0;
    /* A follow-up may be on its way into the queue, and so may the job of a producer that got in
     * before the shutdown. */
    for (struct backoff backoff = {0};; backoff_wait(&backoff)) {
        /* First, or the end of a queued job would cancel its follow-ups. */
        skua_future *deferred = timers_claim(executor, true);
        struct item job;
        for (int priority = SKUA_URGENT; priority >= SKUA_LOW; priority--)
            for (; injector_evict(injector, (skua_priority)priority, &job); count++)
                end(executor, job, arg);
        count += end_claimed(executor, deferred, end, arg);
        if (timers_are_empty(&executor->timers) && injector_waiting(injector) == 0)
            return count;
    }
}

static void fail_job(struct executor *executor, struct item job, void *code)
{
    job_end(executor, job, SKUA_JOB_FAILED, *(int *)code);
}

static bool start_worker(struct sched *sched, struct item first_job)
{
    struct executor *executor = executor_of(sched);
    int code = executor->hooks.worker_start(executor->hooks.arg);
    if (code == 0)
        return true;
    int none = 0;
    CAS(executor->start_failure, none, code, RELAXED); /* relaxed: only for the statistics */
    seal(executor);
    empty_queue(executor, fail_job, &code);
    if (first_job.fn)
        fail_job(executor, first_job, &code);
    return false;
}

static void stop_worker(struct sched *sched)
{
    const skua_hooks *hooks = &executor_of(sched)->hooks;
    if (hooks->worker_stop)
        hooks->worker_stop(hooks->arg);
}

static void worker_has_left(struct sched *sched)
{
    termination_check(executor_of(sched));
}

const struct sched_client executor_client = {job_run_on_worker, start_worker, stop_worker,
                                             worker_has_left, NULL};

static struct place *place_of(struct item job)
{
    return future_of(job) ? &future_of(job)->place : NULL;
}

bool executor_init(struct executor *executor, skua_pool *pool, const skua_config *config,
                   unsigned cpus, struct sched_client client)
{
    executor->pool = pool;
    executor->hooks = config->hooks;
    executor->block_timeout_ns = config->block_timeout_ns;
    executor->spin_ns = config->spin_ns;
    executor->spin_us = config->spin_ns < (UINT16_MAX - 1) * MICROSECOND
                            ? (uint16_t)((config->spin_ns + MICROSECOND - 1) / MICROSECOND)
                            : UINT16_MAX;
    executor->grow_first = config->grow_first;
    executor->hands_off = config->queue_capacity == 0;
    STORE(executor->policy, config->policy, RELAXED); /* relaxed: not shared yet */
    executor->failures = failures_create(config);
    if (!executor->failures)
        return false;

    if (!config->hooks.worker_start)
        client.start_worker = NULL;
    struct record_type records = {future_claim_entry, place_of};
    if (sched_init(&executor->sched, config, cpus, &client, &executor->injector, records)) {
        timers_init(&executor->timers);
        pthread_mutex_init(&executor->blocked.lock, NULL);
        return true;
    }
    failures_release(executor->failures);
    return false;
}

void executor_change_like(struct executor *executor, struct executor *inherited)
{
    resize_like(&executor->sched, &inherited->sched);
    executor_set_policy(executor, LOAD(inherited->policy, RELAXED)); /* nobody writes there */
}

void executor_drop_terminated_hook(struct executor *executor)
{
    executor->hooks.terminated = NULL;
}

void executor_set_policy(struct executor *executor, skua_policy policy)
{
    STORE(executor->policy, policy, RELAXED); /* relaxed: see reject() */
}

/* relaxed: they are exact only of a quiet pool, and order nothing. */
size_t executor_read_stats(struct executor *executor, skua_stats *stats)
{
    struct outcomes *outcomes = &executor->outcomes;
    stats->policy = LOAD(executor->policy, RELAXED);
    stats->start_failure = LOAD(executor->start_failure, RELAXED);
    stats->cancelled = LOAD(outcomes->cancelled, RELAXED);
    stats->dropped = LOAD(outcomes->dropped, RELAXED);
    stats->handed_back = LOAD(outcomes->handed_back, RELAXED);
    stats->refused = LOAD(outcomes->refused, RELAXED);
    stats->caller_ran = LOAD(outcomes->caller_ran, RELAXED);
    stats->unread_failures = failures_count(executor->failures);

    struct counters counters = {0};
    counters_add(&counters, &outcomes->counters, 0);
    size_t size = census_take(&executor->sched, stats, &counters);
    stats->completed = counters.completed;
    stats->done = counters.done;
    stats->failed = counters.failed;
    stats->tasks = counters.tasks;
    stats->steals = counters.steals;
    stats->joins = counters.joins;
    stats->parks = counters.parks;
    stats->wakeups = counters.wakeups;
    stats->busy_ns = counters.busy_clock;
    return size;
}

size_t executor_count_blocked(struct executor *executor)
{
    return wait_queue_length(injector_producers(&executor->injector));
}

static skua_status await_termination(struct executor *executor, struct timeout timeout)
{
    return wait_for(termination_has_come, executor, timeout);
}

struct idle_waiter {
    struct executor *executor;
    uint64_t number;
    struct waiter waiter;
};

/* The first in the queue looks for all. Every access to the numbers is seq_cst, so that a look
 * begins after the calls that it serves, and they see what it saw. */
static bool has_been_idle(void *arg, struct parker *parker)
{
    struct idle_waiter *self = arg;
    struct executor *executor = self->executor;
    if (!wait_queue_is_first(census_idle_waiters(&executor->sched), &self->waiter, parker) &&
        parker)
        return false;
    uint64_t served = LOAD(executor->idle_served, SEQ_CST);
    if (self->number < served)
        return true;
    uint64_t drawn = LOAD(executor->idle_numbers, SEQ_CST);
    if (!census_is_idle(&executor->sched, parker))
        return false;
    while (served < drawn && !CAS(executor->idle_served, served, drawn, SEQ_CST))
        continue;
    return true;
}

static skua_status await_idle(struct executor *executor, struct timeout timeout)
{
    struct wait_queue *queue = census_idle_waiters(&executor->sched);
    struct idle_waiter self = {executor, FETCH_ADD(executor->idle_numbers, 1, SEQ_CST), {0}};
    continuations_catch_up(); /* a release callback that it calls must not queue behind us */
    wait_queue_join(queue, &self.waiter);
    skua_status status = wait_for(has_been_idle, &self, timeout);
    if (wait_queue_leave(queue, &self.waiter))
        wait_queue_notify(queue);
    return status;
}

static skua_status await(struct executor *executor,
                         skua_status (*wait)(struct executor *, struct timeout), int64_t timeout_ns)
{
    if (termination_needs_caller(executor))
        return SKUA_DEADLOCK;
    references_add(&executor->sched);
    skua_status status =
        wait(executor, (struct timeout){deadline_after(timeout_ns), .stoppable = true});
    references_drop(&executor->sched);
    return status;
}

skua_status executor_await_termination(struct executor *executor, int64_t timeout_ns)
{
    return await(executor, await_termination, timeout_ns);
}

skua_status executor_await_idle(struct executor *executor, int64_t timeout_ns)
{
    return await(executor, await_idle, timeout_ns);
}

skua_pool_state executor_state(struct executor *executor)
{
    if (termination_has_come(executor, NULL))
        return SKUA_POOL_TERMINATED;
    if (stop_is_own_raised(&executor->stop))
        return SKUA_POOL_STOPPING;
    return injector_is_closed(&executor->injector) ? SKUA_POOL_SHUT_DOWN : SKUA_POOL_RUNNING;
}

struct receiver {
    void (*receive)(const skua_job *job, void *arg);
    void *arg;
};

static void hand_back(struct executor *executor, struct item job, void *arg)
{
    const struct receiver *receiver = arg;
    if (receiver->receive)
        job_hand_back(executor, job, receiver->receive, receiver->arg);
    else
        job_end(executor, job, SKUA_JOB_CANCELLED, 0);
}

static size_t drain(struct executor *executor, struct receiver receiver, bool stop)
{
    struct job_reference reference;
    job_reference_take(&reference, executor);
    seal(executor); /* first, or a job that heeds the request would free its worker for the next */
    if (stop)
        stop_raise(&executor->stop);
    size_t count = empty_queue(executor, hand_back, &receiver);
    job_reference_drop(&reference);
    return count;
}

void executor_shut_down(struct executor *executor)
{
    struct job_reference reference;
    job_reference_take(&reference, executor);
    sched_shut_down(&executor->sched);
    end_claimed(executor, timers_claim(executor, false), hand_back, &(struct receiver){0});
    job_reference_drop(&reference);
}

size_t executor_drain(struct executor *executor, void (*receive)(const skua_job *, void *),
                      void *arg)
{
    return drain(executor, (struct receiver){receive, arg}, false);
}

size_t executor_shut_down_now(struct executor *executor)
{
    return drain(executor, (struct receiver){0}, true);
}

void executor_end(struct executor *executor)
{
    sched_keep_workers(&executor->sched);
    executor_shut_down(executor);
    if (executor_await_termination(executor, SKUA_FOREVER) == SKUA_STOPPED) {
        executor_shut_down_now(executor);
        await_termination(executor, (struct timeout){.deadline = NEVER});
    }
    sched_await_references(&executor->sched);
}

void executor_destroy(struct executor *executor)
{
    hazard_wait(executor); /* for waiters of other pools, which saw a job of this one pending */
    pthread_mutex_destroy(&executor->blocked.lock);
    timers_destroy(&executor->timers);
    sched_destroy(&executor->sched);
    failures_release(executor->failures);
}
