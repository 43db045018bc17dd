#include "executor/admission.h"

#include "executor/await.h"
#include "executor/job.h"
#include "executor/wait.h"
#include "inject/backpressure.h"
#include "os/guard.h"
#include "os/inlining.h"
#include "sync/tuning.h"

static NOT_INLINED skua_status give_to_new_worker(struct sched *sched, struct item item,
                                                  enum workers_bound bound)
{
    if (future_of(item))
        future_prepare(future_of(item), false);
    return workers_grow(sched, bound, item);
}

static skua_status enqueue(struct executor *executor, struct item item, skua_priority priority,
                           enum permit_kind kind, size_t reserved)
{
    skua_future *future = future_of(item);
    if (future)
        future_prepare(future, true);
    struct offer offer = {kind, priority, reserved};
    skua_status status = sched_offer(&executor->sched, item, &offer);
    if (injector_gave_permit_back(&executor->injector, status))
        termination_check(executor);
    return status;
}

/* The permits that a newcomer must leave to waiting producers, if it would wait behind them. */
static size_t permits_to_leave(struct executor *executor, enum manner manner)
{
    size_t waiting = wait_queue_length(injector_producers(&executor->injector));
    /* relaxed: see reject(). */
    bool blocks =
        waiting > 0 && manner != ONLY_TRY && LOAD(executor->policy, RELAXED) == SKUA_BLOCK;
    return blocks ? waiting : 0;
}

static bool prefers_new_worker(struct executor *executor)
{
    struct sched *sched = &executor->sched;
    return executor->grow_first ? sched_can_grow(sched) : sched_is_below_core(sched);
}

/* Java's order is a core thread, the queue, an extra thread. Python's, under `grow_first`, is an
 * idle thread, any new thread, the queue. */
static skua_status admit(struct executor *executor, struct item item, skua_priority priority,
                         size_t reserved)
{
    struct sched *sched = &executor->sched;
    if (prefers_new_worker(executor)) {
        if (executor->grow_first && enqueue(executor, item, priority, PERMIT_IDLE, 0) == SKUA_OK)
            return SKUA_OK;
        if (give_to_new_worker(sched, item, executor->grow_first ? UP_TO_MAX : UP_TO_CORE) ==
            SKUA_OK)
            return SKUA_OK;
    }
    skua_status status = enqueue(executor, item, priority, PERMIT_ANY, reserved);
    if (status != SKUA_FULL || !sched_can_grow(sched))
        return status;
    status = give_to_new_worker(sched, item, UP_TO_MAX);
    /* A pool that has workers and can start no more is simply full. */
    return status == SKUA_NO_RESOURCES && workers_exist(sched) ? SKUA_FULL : status;
}

static skua_status run_here(struct executor *executor, struct item item, enum runner runner,
                            struct stop *owner)
{
    struct job_reference reference;
    bool accepts = job_accept(executor, item, &reference);
    if (accepts)
        wait_run_new_job(executor, item, runner, owner);
    job_reference_drop(&reference);
    return accepts ? SKUA_OK : SKUA_SHUTDOWN;
}

static skua_status discard(struct executor *executor, struct item item)
{
    struct job_reference reference;
    bool accepts = job_accept(executor, item, &reference);
    if (accepts)
        job_end(executor, item, SKUA_JOB_DROPPED, 0);
    job_reference_drop(&reference);
    return accepts ? SKUA_OK : SKUA_SHUTDOWN;
}

/* The producer waits for the deputy, so that it never has more than one. */
static skua_status deputise(struct executor *executor, struct item item, const skua_job *job,
                            int64_t deadline)
{
    skua_future *future =
        future_of(item) ? future_of(item) : job_record(executor, job, sizeof *future, false);
    if (!future)
        return SKUA_NO_RESOURCES;
    struct job_reference reference;
    bool accepts = job_accept(executor, future_item(future), &reference);
    if (accepts)
        job_deputise(executor, future_add_handle(future), false);
    job_reference_drop(&reference);
    if (!accepts) {
        if (!future_of(item))
            free(future);
        return SKUA_SHUTDOWN;
    }
    await_all(&future, 1, deadline, NULL);
    skua_future_release(future);
    return SKUA_OK;
}

/* A producer that waits for a permit. */
struct attempt {
    struct executor *executor;
    struct item item;
    skua_priority priority;
    skua_status status;
    enum remedy remedy;
    struct waiter waiter;
    struct wait wait;
    pthread_mutex_t lock;     /* guards the job, `status` and `remedy` during the wait */
    ATOMIC(uint64_t) parkers; /* for the job's adoption */
};

static bool is_undecided(const struct attempt *attempt)
{
    return attempt->status == SKUA_FULL && attempt->remedy == REMEDY_NONE;
}

/* Where the stack is too deep to run it. A deputy each would never do for a chain of jobs. */
static skua_status enqueue_in_excess(const struct attempt *attempt)
{
    return enqueue(attempt->executor, attempt->item, attempt->priority, PERMIT_EXCESS, 0);
}

/* A thread of the full pool waits for this producer. It treats the job as one of its own. */
static bool offer_job(struct wait *wait, struct wait *searcher, struct parker *parker)
{
    struct attempt *attempt = CONTAINER_OF(wait, struct attempt, wait);
    if (!thread_is_inside(&attempt->executor->sched))
        return false;
    pthread_mutex_lock(&attempt->lock);
    enum remedy remedy =
        is_undecided(attempt) ? remedy_for_new_job(attempt->executor, parker) : REMEDY_NONE;
    bool is_adopted =
        remedy == REMEDY_RUN && remedy_adopt(searcher, attempt->executor, attempt->item);
    if (is_adopted)
        attempt->status = SKUA_OK;
    else if (remedy == REMEDY_FRESH_STACK)
        attempt->status = enqueue_in_excess(attempt);
    pthread_mutex_unlock(&attempt->lock);
    if (remedy != REMEDY_NONE)
        parkers_notify(&attempt->parkers);
    return is_adopted;
}

static bool try_in_turn(struct wait *wait, struct parker *parker)
{
    struct attempt *attempt = CONTAINER_OF(wait, struct attempt, wait);
    struct executor *executor = attempt->executor;
    parkers_register(&attempt->parkers, parker);
    pthread_mutex_lock(&attempt->lock);
    if (is_undecided(attempt) &&
        wait_queue_is_first(injector_producers(&executor->injector), &attempt->waiter, parker))
        attempt->status = admit(executor, attempt->item, attempt->priority, 0);
    if (attempt->status == SKUA_FULL)
        attempt->remedy = remedy_for_new_job(executor, parker);
    bool is_over = !is_undecided(attempt);
    pthread_mutex_unlock(&attempt->lock);
    return is_over;
}

static void wait_for_permit(struct attempt *attempt, enum manner manner, int64_t deadline)
{
    struct executor *executor = attempt->executor;
    struct injector *injector = &executor->injector;
    struct wait_queue *producers = injector_producers(injector);
    struct spin spin = spin_begin();
    int64_t nap_ns;
    while ((nap_ns = backpressure_watch(injector, &spin, executor->spin_ns, deadline,
                                        thread_stop())) == 0) {
        size_t reserved = permits_to_leave(executor, manner);
        attempt->status = admit(executor, attempt->item, attempt->priority, reserved);
        if (attempt->status != SKUA_FULL)
            return;
        if (reserved > 0)
            break;
    }

    continuations_catch_up(); /* a release callback that it calls must not queue behind us */
    wait_queue_join(producers, &attempt->waiter);
    if (nap_ns > 0 && attempt->priority <= SKUA_NORMAL) {
        int64_t until = clock_now() + nap_ns;
        park_until(backpressure_ends_nap, injector,
                   (struct timeout){until < deadline ? until : deadline, .stoppable = true});
    }
    attempt->wait = (struct wait){
        .is_over = try_in_turn,
        .reveal = offer_job,
        .timeout = {deadline, .stoppable = true},
    };
    pthread_mutex_init(&attempt->lock, NULL);
    skua_status status = wait_until_over(&attempt->wait);
    pthread_mutex_destroy(&attempt->lock);
    if (is_undecided(attempt))
        attempt->status = status;
    if (wait_queue_leave(producers, &attempt->waiter) &&
        (injector_would_answer(injector) || sched_can_grow(&executor->sched)))
        wait_queue_notify(producers);
}

static skua_status block(struct executor *executor, struct item item,
                         const struct submission *submission, int64_t deadline)
{
    skua_priority priority = submission->job->priority;
    struct stop *own = thread_stop();
    if (submission->owner)
        thread_set_stop(submission->owner);
    struct attempt attempt = {executor, item, priority, SKUA_FULL,
                              .remedy = remedy_for_new_job(executor, NULL)};
    if (attempt.remedy == REMEDY_NONE)
        wait_for_permit(&attempt, submission->manner, deadline);
    if (attempt.remedy == REMEDY_DEPUTY)
        attempt.status = deputise(executor, item, submission->job, deadline);
    thread_set_stop(own);

    if (attempt.remedy == REMEDY_RUN)
        return run_here(executor, item, RUN_BY_WAITER, submission->owner);
    return attempt.remedy == REMEDY_FRESH_STACK ? enqueue_in_excess(&attempt) : attempt.status;
}

/* Drop the oldest of the least urgent jobs, up to `limit`. Timers and follow-ups are spared. */
static bool drop_oldest(struct executor *executor, skua_priority limit)
{
    for (int priority = SKUA_LOW; priority <= (int)limit;) {
        struct item oldest;
        if (!injector_evict(&executor->injector, (skua_priority)priority, &oldest)) {
            priority++;
        } else if (future_of(oldest) && future_is_deferred(future_of(oldest))) {
            /* It was next in line, and urgent jobs are the last to be evicted. */
            future_of(oldest)->job.priority = SKUA_URGENT;
            job_end_unless_waiting(future_of(oldest), timers_queue(future_of(oldest)));
            if (priority == SKUA_URGENT)
                break;
        } else {
            job_end(executor, oldest, SKUA_JOB_DROPPED, 0);
            return true;
        }
    }
    return false;
}

/* Whether due timers have taken the queue so far past its capacity that no drop would free a
 * permit. */
static bool is_overdrawn(struct executor *executor)
{
    return references_count_jobs(&executor->sched, JOB_DEFERRED) > 0 &&
           injector_waiting(&executor->injector) > injector_capacity(&executor->injector);
}

static skua_status replace_oldest(struct executor *executor, struct item item,
                                  skua_priority priority)
{
    struct job_reference reference;
    job_reference_take(&reference, executor);
    skua_status status = SKUA_FULL;
    /* What lies in the queue of a hand-off pool has been handed to a worker already. */
    for (bool progress = !executor->hands_off; progress && status == SKUA_FULL;) {
        progress = drop_oldest(executor, priority);
        status = progress && is_overdrawn(executor)
                     ? enqueue(executor, item, priority, PERMIT_EXCESS, 0)
                     : admit(executor, item, priority, 0);
    }
    job_reference_drop(&reference);
    return status == SKUA_FULL ? discard(executor, item) : status;
}

static skua_status apply_policy(struct executor *executor, struct item item, skua_policy policy,
                                const struct submission *submission)
{
    bool in_bulk = submission->manner == IN_BULK;
    if (in_bulk && submission->deadline == NEVER && (policy == SKUA_ABORT || policy == SKUA_BLOCK))
        return block(executor, item, submission, NEVER);

    switch (policy) {
    case SKUA_CALLER_RUNS:
        return run_here(executor, item, RUN_BY_CALLER, submission->owner);
    case SKUA_DISCARD:
        return discard(executor, item);
    case SKUA_DISCARD_OLDEST:
        return replace_oldest(executor, item, submission->job->priority);
    case SKUA_BLOCK: {
        int64_t deadline = deadline_after(executor->block_timeout_ns);
        return block(executor, item, submission,
                     in_bulk && submission->deadline < deadline ? submission->deadline : deadline);
    }
    case SKUA_ABORT:
    case SKUA_CUSTOM: /* whose handler reject() calls */
        break;
    }
    return SKUA_FULL;
}

static skua_status call_handler(struct executor *executor, skua_status reason,
                                const struct submission *submission)
{
    skua_future *supplied = NULL;
    skua_status status;
    GUARDED(status = executor->hooks.on_reject(executor->pool, reason, submission->job,
                                               submission->future ? &supplied : NULL,
                                               executor->hooks.arg));
    if (status == SKUA_OK && submission->future)
        *submission->future = supplied ? supplied : future_dropped();
    return status;
}

/* The record of an accepted job becomes its future, and that of a refused one is freed. */
static skua_status keep_or_free(skua_status status, skua_future *record,
                                const struct submission *submission)
{
    if (status != SKUA_OK)
        free(record);
    else if (submission->future)
        *submission->future = record;
    return status;
}

/* After admission has failed with `reason`. */
static NOT_INLINED skua_status reject(struct executor *executor, struct item item,
                                      skua_status reason, const struct submission *submission)
{
    /* relaxed: a new policy applies from whichever rejection first sees it. */
    skua_policy policy =
        submission->manner == ONLY_TRY ? SKUA_ABORT : LOAD(executor->policy, RELAXED);
    references_add(&executor->sched); /* a job that we place may lead to the pool's destruction */
    skua_status status =
        reason == SKUA_FULL ? apply_policy(executor, item, policy, submission) : reason;
    if (status != SKUA_OK)
        FETCH_ADD(executor->outcomes.refused, 1, RELAXED);
    references_drop(&executor->sched);
    keep_or_free(status, future_of(item), submission);
    return policy == SKUA_CUSTOM && status != SKUA_OK ? call_handler(executor, reason, submission)
                                                      : status;
}

FLATTENED skua_status admission_execute(struct executor *executor, struct item item)
{
    skua_status status = admit(executor, item, SKUA_NORMAL, permits_to_leave(executor, BY_POLICY));
    if (status == SKUA_OK)
        return SKUA_OK;
    skua_job job = {.fn = item.fn, .arg = item.arg};
    return reject(executor, item, status, &(struct submission){.job = &job});
}

/* False if the job needs a record and memory has run out. It is then left as a plain job. */
static inline bool make_item(struct executor *executor, const skua_job *job, bool has_future,
                             struct item *item)
{
    *item = (struct item){job->fn, job->arg};
    if (!has_future && !job->release && job->priority == SKUA_NORMAL)
        return true;
    skua_future *record = job_record(executor, job, sizeof *record, has_future);
    if (record)
        *item = future_item(record);
    return record != NULL;
}

static inline skua_status submit_item(struct executor *executor, struct item item,
                                      const struct submission *submission)
{
    skua_status status = admit(executor, item, submission->job->priority,
                               permits_to_leave(executor, submission->manner));
    return status == SKUA_OK ? keep_or_free(status, future_of(item), submission)
                             : reject(executor, item, status, submission);
}

FLATTENED skua_status admission_submit(struct executor *executor,
                                       const struct submission *submission)
{
    struct item item;
    return make_item(executor, submission->job, submission->future != NULL, &item)
               ? submit_item(executor, item, submission)
               : reject(executor, item, SKUA_NO_RESOURCES, submission);
}

/* Queue as many of the items as fit at once. None do while a job should start a thread instead. */
static size_t enqueue_some(struct executor *executor, const struct item *items, size_t count,
                           skua_priority priority)
{
    if (prefers_new_worker(executor))
        return 0;
    struct offer offer = {PERMIT_ANY, priority, permits_to_leave(executor, BY_POLICY)};
    skua_status status = sched_offer_some(&executor->sched, items, &count, &offer);
    if (injector_gave_permit_back(&executor->injector, status))
        termination_check(executor);
    return count;
}

/* Make the items of the first jobs that share a priority. Returns how many, which may be none. */
static size_t make_run(struct executor *executor, const skua_job *jobs, size_t count,
                       bool has_futures, struct item items[JOBS_PER_OFFER])
{
    size_t made = 0;
    for (; made < count && made < JOBS_PER_OFFER && jobs[made].priority == jobs->priority; made++) {
        if (!make_item(executor, &jobs[made], has_futures, &items[made]))
            break;
        if (future_of(items[made]))
            future_prepare(future_of(items[made]), true);
    }
    return made;
}

/* Submit one run of the jobs, and set `*count` to how many of it were accepted. */
static skua_status submit_run(struct executor *executor, const skua_job *jobs, size_t *count,
                              skua_future **futures)
{
    struct item items[JOBS_PER_OFFER];
    size_t made = make_run(executor, jobs, *count, futures != NULL, items);
    if (made == 0) {
        skua_status status =
            admission_submit(executor, &(struct submission){.job = jobs, .future = futures});
        *count = status == SKUA_OK;
        return status;
    }
    size_t done = 0;
    skua_status status = SKUA_OK;
    while (done < made && status == SKUA_OK) {
        size_t end = done + enqueue_some(executor, &items[done], made - done, jobs->priority);
        if (end == done) {
            struct submission submission = {.job = &jobs[done],
                                            .future = futures ? &futures[done] : NULL};
            status = submit_item(executor, items[done], &submission);
            done += status == SKUA_OK;
        }
        for (; done < end; done++)
            if (futures)
                futures[done] = future_of(items[done]);
    }
    for (size_t unused = done + 1; unused < made; unused++) /* the refused one is gone already */
        free(future_of(items[unused]));
    *count = done;
    return status;
}

skua_status admission_submit_all(struct executor *executor, const skua_job *jobs, size_t count,
                                 skua_future **futures, size_t *accepted)
{
    references_add(&executor->sched); /* an early job may lead to the pool's destruction */
    skua_status status = SKUA_OK;
    while (*accepted < count && status == SKUA_OK) {
        size_t run = count - *accepted;
        status = submit_run(executor, &jobs[*accepted], &run, futures ? &futures[*accepted] : NULL);
        *accepted += run;
    }
    references_drop(&executor->sched);
    return status;
}
