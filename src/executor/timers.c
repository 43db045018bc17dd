#include "executor/timers.h"

#include "executor/executor.h"
#include "os/clock.h"
#include "sync/tuning.h"

static struct item item_of(struct deferred_job *deferred)
{
    return future_item(&deferred->future);
}

static struct deferred_job *earliest(const struct timers *timers)
{
    return CONTAINER_OF(timers->heap.entries[0].position, struct deferred_job, position);
}

static bool ends_at_shutdown(const struct deferred_job *deferred)
{
    return deferred->timer.at_shutdown == SKUA_CANCEL_TIMER ||
           (deferred->timer.at_shutdown == SKUA_KEEP_IF_ONE_SHOT && deferred->timer.period_ns > 0);
}

/* Move a job that is out of the heap into the queue. False if that failed. Under the lock. */
static bool enqueue(struct executor *executor, struct deferred_job *deferred)
{
    skua_future *future = &deferred->future;
    future_set_due(future, true);
    struct sched *sched = &executor->sched;
    struct offer offer = {PERMIT_IDLE, future->job.priority, 0};
    if (sched_offer(sched, item_of(deferred), &offer) == SKUA_OK)
        return true;
    /* No worker is idle. Start one where a submit would have. */
    bool up_to_max = executor->grow_first || executor->hands_off;
    if (up_to_max ? sched_can_grow(sched) : sched_is_below_core(sched))
        workers_grow(sched, up_to_max ? UP_TO_MAX : UP_TO_CORE, NO_JOB);
    offer.kind = PERMIT_OVERDRAWN;
    if (sched_offer(sched, item_of(deferred), &offer) == SKUA_OK)
        return true;
    future_set_due(future, false);
    return false;
}

static void *keep_time(void *arg)
{
    struct executor *executor = arg;
    struct timers *timers = &executor->timers;
    for (;;) {
        uint32_t epoch = event_count_epoch(&timers->event_count);
        pthread_mutex_lock(&timers->lock);
        bool finished = timers->finished;
        int64_t now = clock_now();
        int64_t due = timers->heap.count > 0 ? timers->heap.entries[0].due : NEVER;
        if (due <= now) {
            struct deferred_job *deferred = earliest(timers);
            heap_remove(&timers->heap, &deferred->position);
            if (!enqueue(executor, deferred))
                heap_insert(&timers->heap, &deferred->position, now + SCARCITY_RETRY_DELAY);
        }
        pthread_mutex_unlock(&timers->lock);
        if (finished)
            return NULL;
        if (due > now)
            event_count_wait(&timers->event_count, epoch, due);
    }
}

void timers_init(struct timers *timers)
{
    pthread_mutex_init(&timers->lock, NULL);
}

void timers_destroy(struct timers *timers)
{
    pthread_mutex_lock(&timers->lock);
    timers->finished = true;
    pthread_mutex_unlock(&timers->lock);
    event_count_notify(&timers->event_count);
    if (timers->has_thread)
        thread_join(timers->thread);
    free(timers->heap.entries);
    pthread_mutex_destroy(&timers->lock);
}

static bool ensure_thread(struct executor *executor)
{
    struct timers *timers = &executor->timers;
    if (!timers->has_thread)
        timers->has_thread =
            workers_start_service(&executor->sched, &timers->thread, "timer", keep_time, executor);
    return timers->has_thread;
}

static void insert(struct timers *timers, struct deferred_job *deferred)
{
    heap_insert(&timers->heap, &deferred->position, deferred->due);
    if (deferred->position == 0 && deferred->due != NEVER)
        event_count_notify(&timers->event_count);
}

static bool remove_if_in_heap(struct timers *timers, struct deferred_job *deferred)
{
    bool is_in_heap = deferred->position != NOT_IN_HEAP;
    if (is_in_heap)
        heap_remove(&timers->heap, &deferred->position);
    return is_in_heap;
}

/* Give a claimed job up again. Returns as timers_queue() does. */
static skua_job_state put_back(struct deferred_job *deferred, bool is_due)
{
    skua_future *future = &deferred->future;
    struct executor *executor = future_executor(future);
    struct injector *injector = &executor->injector;
    skua_job_state outcome = SKUA_JOB_CANCELLED;
    pthread_mutex_lock(&executor->timers.lock);
    bool was_in_heap = remove_if_in_heap(&executor->timers, deferred);
    future_unclaim(future);
    /* Each of these comes before a look for the job, which either finds it or is seen here. A drain
     * is still waiting for one that was in the heap (A3). */
    bool called_off = stop_is_raised(&future->stop) ||
                      (injector_is_sealed(injector) && !was_in_heap) ||
                      (injector_is_closed(injector) && ends_at_shutdown(deferred));
    bool placed = !called_off;
    if (placed && !is_due) {
        insert(&executor->timers, deferred);
    } else if (placed && !enqueue(executor, deferred)) {
        deferred->due = clock_now() + SCARCITY_RETRY_DELAY;
        outcome = SKUA_JOB_DROPPED;
        placed = ensure_thread(executor);
        if (placed)
            insert(&executor->timers, deferred);
    }
    bool ours = !placed && future_claim(future, false);
    if (!placed && !ours)
        heap_insert(&executor->timers.heap, &deferred->position, NEVER); /* for its canceller */
    pthread_mutex_unlock(&executor->timers.lock);
    return ours ? outcome : SKUA_JOB_WAITING;
}

skua_job_state timers_repeat(skua_future *future)
{
    struct deferred_job *deferred = deferred_job_of(future);
    int64_t period = deferred->timer.period_ns;
    int64_t now = clock_now();
    int64_t last = deferred->due;
    if (deferred->timer.spacing == SKUA_FIXED_DELAY)
        last = now;
    else if (deferred->timer.spacing == SKUA_FIXED_RATE)
        last = now - (now - last) % period;
    deferred->due = clock_after(last, period);
    future->job.priority = deferred->priority;
    return put_back(deferred, false);
}

skua_job_state timers_queue(skua_future *future)
{
    return put_back(deferred_job_of(future), true);
}

skua_status timers_add(struct deferred_job *deferred)
{
    struct executor *executor = future_executor(&deferred->future);
    struct timers *timers = &executor->timers;
    skua_status status = SKUA_OK;
    pthread_mutex_lock(&timers->lock);
    references_add_job(&executor->sched, JOB_DEFERRED); /* first, or the pool could end meanwhile */
    if (injector_is_closed(&executor->injector))
        status = SKUA_SHUTDOWN;
    else if (!heap_reserve(&timers->heap, references_count_jobs(&executor->sched, JOB_DEFERRED)) ||
             !injector_provide(&executor->injector, deferred->priority) ||
             (deferred->due != NEVER && !ensure_thread(executor)))
        status = SKUA_NO_RESOURCES;
    if (status == SKUA_OK)
        insert(timers, deferred);
    else
        references_drop_job(&executor->sched, JOB_DEFERRED);
    pthread_mutex_unlock(&timers->lock);
    return status;
}

bool timers_take_out(skua_future *future)
{
    struct timers *timers = &future_executor(future)->timers;
    pthread_mutex_lock(&timers->lock);
    bool was_in_heap = remove_if_in_heap(timers, deferred_job_of(future));
    pthread_mutex_unlock(&timers->lock);
    return was_in_heap;
}

void timers_forget(skua_future *future)
{
    struct executor *executor = future_executor(future);
    pthread_mutex_lock(&executor->timers.lock);
    heap_reserve(&executor->timers.heap, references_drop_job(&executor->sched, JOB_DEFERRED) + 1);
    pthread_mutex_unlock(&executor->timers.lock);
}

skua_future *timers_claim(struct executor *executor, bool all)
{
    struct timers *timers = &executor->timers;
    struct deferred_job *claimed = NULL;
    struct deferred_job *kept = NULL;
    struct deferred_job **ends[] = {&kept, &claimed};
    pthread_mutex_lock(&timers->lock);
    while (timers->heap.count > 0) {
        struct deferred_job *deferred = earliest(timers);
        heap_remove(&timers->heap, &deferred->position);
        bool is_ours =
            (all || ends_at_shutdown(deferred)) && future_claim(&deferred->future, false);
        deferred->next_claimed = NULL;
        *ends[is_ours] = deferred;
        ends[is_ours] = &deferred->next_claimed;
    }
    for (; kept; kept = kept->next_claimed)
        insert(timers, kept);
    pthread_mutex_unlock(&timers->lock);
    return claimed ? &claimed->future : NULL;
}

skua_future *timers_next_claimed(skua_future *future)
{
    struct deferred_job *next = deferred_job_of(future)->next_claimed;
    return next ? &next->future : NULL;
}

bool timers_are_empty(struct timers *timers)
{
    pthread_mutex_lock(&timers->lock);
    bool is_empty = timers->heap.count == 0;
    pthread_mutex_unlock(&timers->lock);
    return is_empty;
}
