#include "executor/timers.h"

#include "executor/dependency.h"
#include "executor/job.h"
#include "os/clock.h"

/* How soon a due job tries again if there is no thread or memory for it. */
#define RETRY_DELAY (10 * MILLISECOND)

struct booking {
    skua_future future; /* first, so that freeing it frees all */
    skua_timer timer;
    skua_priority priority; /* as given: see timers_spare() */
    int64_t due;
    size_t position;
    struct continuation continuation; /* of a follow-up's leader */
    struct booking *next_claimed;
    ATOMIC(uint64_t) mark; /* relaxed: it only saves a search some steps */
};

static struct booking *booking_of(skua_future *future)
{
    return CONTAINER_OF(future, struct booking, future);
}

static struct item item_of(struct booking *booking)
{
    return future_item(&booking->future);
}

static struct booking *earliest(const struct timers *timers)
{
    return CONTAINER_OF(timers->heap.entries[0].position, struct booking, position);
}

static bool ends_at_shutdown(const struct booking *booking)
{
    return booking->timer.at_shutdown == SKUA_CANCEL_TIMER ||
           (booking->timer.at_shutdown == SKUA_KEEP_IF_ONE_SHOT && booking->timer.period_ns > 0);
}

/* Move a job that is out of the heap into the queue. False if that failed. Under the lock. */
static bool enqueue(struct executor *executor, struct booking *booking)
{
    skua_future *future = &booking->future;
    future_set_due(future, true);
    struct sched *sched = &executor->sched;
    struct offer offer = {PERMIT_IDLE, future->job.priority, &future->place, 0};
    if (injector_offer(sched, item_of(booking), &offer) == SKUA_OK)
        return true;
    /* No worker is idle. Start one where a submit would have. */
    bool up_to_max = executor->grow_first || executor->hands_off;
    if (up_to_max ? workers_can_grow(&sched->workers) : workers_is_below_core(&sched->workers))
        workers_grow(sched, up_to_max ? UP_TO_MAX : UP_TO_CORE, (struct item){0});
    offer.limit = PERMIT_OVERDRAWN;
    if (injector_offer(sched, item_of(booking), &offer) == SKUA_OK)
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
            struct booking *booking = earliest(timers);
            heap_remove(&timers->heap, &booking->position);
            if (!enqueue(executor, booking))
                heap_insert(&timers->heap, &booking->position, now + RETRY_DELAY);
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
        timers->has_thread = thread_start_with(&timers->thread, &executor->sched.workers.settings,
                                               SERVICE_THREAD("timer"), keep_time, executor);
    return timers->has_thread;
}

static void insert(struct timers *timers, struct booking *booking)
{
    heap_insert(&timers->heap, &booking->position, booking->due);
    if (booking->position == 0 && booking->due != NEVER)
        event_count_notify(&timers->event_count);
}

static bool remove_if_in_heap(struct timers *timers, struct booking *booking)
{
    bool is_in_heap = booking->position != NOT_IN_HEAP;
    if (is_in_heap)
        heap_remove(&timers->heap, &booking->position);
    return is_in_heap;
}

/* Give a claimed job up again, to wait for its due time, or else end it. */
static void put_back(struct booking *booking, bool is_due)
{
    skua_future *future = &booking->future;
    struct executor *executor = future_executor(future);
    struct injector *injector = &executor->sched.injector;
    skua_job_state outcome = SKUA_JOB_CANCELLED;
    pthread_mutex_lock(&executor->timers.lock);
    bool was_in_heap = remove_if_in_heap(&executor->timers, booking);
    future_unclaim(future);
    /* Each of these comes before a look for the job, which either finds it or is seen here. A drain
     * is still waiting for one that was in the heap (A3). */
    bool called_off = stop_is_raised(&future->stop) ||
                      (LOAD(injector->sealed, RELAXED) && !was_in_heap) ||
                      (permits_are_closed(&injector->permits) && ends_at_shutdown(booking));
    bool placed = !called_off;
    if (placed && !is_due) {
        insert(&executor->timers, booking);
    } else if (placed && !enqueue(executor, booking)) {
        booking->due = clock_now() + RETRY_DELAY;
        outcome = SKUA_JOB_DROPPED;
        placed = ensure_thread(executor);
        if (placed)
            insert(&executor->timers, booking);
    }
    bool ours = !placed && future_claim(future, false);
    if (!placed && !ours)
        heap_insert(&executor->timers.heap, &booking->position, NEVER); /* for its canceller */
    pthread_mutex_unlock(&executor->timers.lock);
    if (ours)
        job_end(executor, item_of(booking), outcome, 0);
}

void timers_repeat(skua_future *future)
{
    struct booking *booking = booking_of(future);
    int64_t period = booking->timer.period_ns;
    int64_t now = clock_now();
    int64_t last = booking->due;
    if (booking->timer.spacing == SKUA_FIXED_DELAY)
        last = now;
    else if (booking->timer.spacing == SKUA_FIXED_RATE)
        last = now - (now - last) % period;
    booking->due = clock_after(last, period);
    future->job.priority = booking->priority;
    put_back(booking, false);
}

void timers_spare(skua_future *future)
{
    /* It was next in line, and eviction comes to this level last. */
    future->job.priority = SKUA_URGENT;
    put_back(booking_of(future), true);
}

static void follow(struct continuation *continuation, skua_future *leader)
{
    struct booking *booking = CONTAINER_OF(continuation, struct booking, continuation);
    skua_future *future = &booking->future;
    dependency_set(future, NULL);
    if (future_claim(future, false)) { /* or else its pool may be gone */
        struct executor *executor = future_executor(future);
        struct errand errand;
        errand_begin(&errand, &executor->sched);
        int code;
        if (future_read(leader, &code) == SKUA_OK) {
            put_back(booking, true);
        } else {
            timers_take_out(future);
            job_end(executor, item_of(booking), skua_future_state(leader), code);
        }
        errand_end(&errand);
    }
    skua_future_release(leader);
    skua_future_release(future);
}

/* A follow-up that ends before its leader would otherwise stay in memory for as long as that. */
static void stop_following(struct booking *booking)
{
    skua_future *future = &booking->future;
    skua_future *leader = dependency_get(future);
    if (leader && continuation_remove(leader, &booking->continuation)) {
        dependency_set(future, NULL);
        skua_future_release(leader); /* as follow() would have */
        skua_future_release(future);
    }
    skua_future_release(leader);
}

static skua_status book(struct executor *executor, struct booking *booking)
{
    struct timers *timers = &executor->timers;
    struct sched *sched = &executor->sched;
    skua_status status = SKUA_OK;
    pthread_mutex_lock(&timers->lock);
    /* seq_cst: pairs with workers_check_end(). Either we see the shutdown, or it sees the
     * booking. */
    size_t booked = FETCH_ADD(sched->guests.bookings, 1, SEQ_CST) + 1;
    if (permits_are_closed(&sched->injector.permits))
        status = SKUA_SHUTDOWN;
    else if (!heap_reserve(&timers->heap, booked) ||
             !priorities_provide(&sched->injector.priorities, booking->priority) ||
             (booking->due != NEVER && !ensure_thread(executor)))
        status = SKUA_NO_RESOURCES;
    if (status == SKUA_OK)
        insert(timers, booking);
    else
        FETCH_SUB(sched->guests.bookings, 1, SEQ_CST);
    pthread_mutex_unlock(&timers->lock);
    return status;
}

skua_status timers_add(struct executor *executor, const skua_job *job, const skua_timer *timer,
                       skua_future *leader, skua_future **future)
{
    if (leader && future_is_orphaned(leader))
        return SKUA_SHUTDOWN;
    skua_future *record = job_record(executor, job, sizeof(struct booking), true);
    if (!record)
        return SKUA_NO_RESOURCES;
    struct booking *booking = booking_of(record);
    booking->timer = timer ? *timer : (skua_timer){0};
    booking->due = timer ? clock_after(clock_now(), timer->delay_ns) : NEVER;
    booking->priority = job->priority;
    booking->continuation = (struct continuation){.notify = follow, .kind = CONTINUATION_FOLLOW_UP};
    STORE(booking->mark, 0, RELAXED);
    record->kind = !timer ? JOB_FOLLOW_UP : timer->period_ns > 0 ? JOB_PERIODIC : JOB_TIMER;
    dependency_set(record, leader);
    future_unclaim(record);

    struct errand errand; /* its end sees to a pool that a refused booking kept from ending */
    errand_begin(&errand, &executor->sched);
    skua_status status = book(executor, booking);
    if (status != SKUA_OK)
        FETCH_ADD(executor->outcomes.refused, 1, RELAXED);
    errand_end(&errand);
    if (status != SKUA_OK) {
        free(booking);
        return status;
    }

    if (leader) {
        future_retain(record); /* for follow() */
        continuation_add(leader, &booking->continuation);
    }
    if (future)
        *future = record;
    else
        skua_future_release(record);
    return SKUA_OK;
}

bool timers_note_search(skua_future *future, uint64_t mark)
{
    return EXCHANGE(booking_of(future)->mark, mark, RELAXED) != mark;
}

bool timers_take_out(skua_future *future)
{
    struct timers *timers = &future_executor(future)->timers;
    pthread_mutex_lock(&timers->lock);
    bool was_in_heap = remove_if_in_heap(timers, booking_of(future));
    pthread_mutex_unlock(&timers->lock);
    return was_in_heap;
}

void timers_unbook(skua_future *future)
{
    struct executor *executor = future_executor(future);
    stop_following(booking_of(future));
    pthread_mutex_lock(&executor->timers.lock);
    /* seq_cst: pairs with workers_check_end(), which the caller's leaving will reach. */
    heap_reserve(&executor->timers.heap, FETCH_SUB(executor->sched.guests.bookings, 1, SEQ_CST));
    pthread_mutex_unlock(&executor->timers.lock);
}

skua_future *timers_claim(struct executor *executor, bool all)
{
    struct timers *timers = &executor->timers;
    struct booking *claimed = NULL;
    struct booking *kept = NULL;
    struct booking **ends[] = {&kept, &claimed};
    pthread_mutex_lock(&timers->lock);
    while (timers->heap.count > 0) {
        struct booking *booking = earliest(timers);
        heap_remove(&timers->heap, &booking->position);
        bool is_ours = (all || ends_at_shutdown(booking)) && future_claim(&booking->future, false);
        booking->next_claimed = NULL;
        *ends[is_ours] = booking;
        ends[is_ours] = &booking->next_claimed;
    }
    for (; kept; kept = kept->next_claimed)
        insert(timers, kept);
    pthread_mutex_unlock(&timers->lock);
    return claimed ? &claimed->future : NULL;
}

skua_future *timers_next_claimed(skua_future *future)
{
    struct booking *next = booking_of(future)->next_claimed;
    return next ? &next->future : NULL;
}

bool timers_are_empty(struct timers *timers)
{
    pthread_mutex_lock(&timers->lock);
    bool is_empty = timers->heap.count == 0;
    pthread_mutex_unlock(&timers->lock);
    return is_empty;
}
