#include "sched/workers/workers.h"

#include "os/backoff.h"
#include "os/inlining.h"
#include "sched/sched.h"

/* A failed start costs some microseconds, and every outermost spawn would try it again. */
#define THIEF_RETRY_INTERVAL (10 * MILLISECOND)

void workers_init(struct workers *workers, const skua_config *config, unsigned cpus,
                  void *(*main)(void *worker))
{
    spares_init(&workers->spares, config);
    wait_queue_init(&workers->idle_waiters);
    workers->chosen = config->self_sizing ? cpus : 0;
    STORE(workers->keep_alive_ns, config->keep_alive_ns, RELAXED);
    STORE(workers->core_timeout, config->core_timeout, RELAXED);
    thread_settings_init(&workers->settings, config);
    workers->main = main;
}

void workers_destroy(struct workers *workers)
{
    wait_queue_destroy(&workers->idle_waiters);
    thread_settings_destroy(&workers->settings);
}

void workers_set_sizes(struct workers *workers, size_t core, size_t max)
{
    size_t usable = least(LOAD(workers->cpus, RELAXED), max);
    STORE(workers->core, core, SEQ_CST); /* seq_cst: pairs with workers_deadline() */
    workers->asked_max = max;
    spares_update_max(workers);
    STORE(workers->width, usable > core ? usable : core, SEQ_CST); /* seq_cst: see sched_width() */
}

void workers_lock_settled(struct sched *sched)
{
    struct backoff backoff = {0};
    pthread_mutex_lock(&sched->lock);
    while (LOAD(sched->workers.promised, RELAXED) != sched_threads(sched)) {
        pthread_mutex_unlock(&sched->lock);
        backoff_wait(&backoff);
        pthread_mutex_lock(&sched->lock);
    }
}

size_t workers_count_active(struct sched *sched)
{
    size_t active = 0;
    struct roster_scan scan = {.block = &sched->idle.roster};
    /* seq_cst: pairs with put_job_down(), for the worker's writes and for our sleep. */
    for (struct worker *worker; (worker = roster_next(&scan));)
        active += LOAD(worker->consumer.has_job, SEQ_CST);
    return active;
}

static uint64_t counts_of_newcomer(struct item job)
{
    return IDLE_AWAKE + (job.fn ? 0 : IDLE_SEARCHING);
}

static void assign(struct worker *worker, struct item job, bool as_deputy)
{
    struct sched *sched = worker_sched(worker);
    worker->first_job = job;
    worker->is_deputy = as_deputy;
    if (job.fn) {
        STORE(worker->consumer.has_job, true, RELAXED);
        recruitment_show(&worker->recruitment, WORKER_BUSY);
    } else { /* a burst right after a prestart counts on it */
        injector_hold_idle_permit(sched->injector, &worker->consumer);
    }
    idle_add(&sched->idle, counts_of_newcomer(job));
}

static void retire(struct worker *worker)
{
    context_remove(&worker->context);
    roster_remove(worker);
}

/* NULL if memory has run out. */
static struct worker *create_worker(struct sched *sched)
{
    struct thread_context *context = context_create(sched, sizeof(struct worker));
    if (!context)
        return NULL;
    context->is_worker = true;
    if (roster_add(&sched->idle.roster, worker_of(context))) {
        STORE(context->victim.worker_number, (uint32_t)worker_of(context)->number, RELAXED);
        return worker_of(context);
    }
    context_remove(context);
    reaper_add(&sched->reaper, &context->retired, sizeof(struct worker));
    return NULL;
}

/* The new worker cannot leave again until its start has been settled. */
static bool start_thread(struct sched *sched, struct item job, bool as_deputy)
{
    struct workers *workers = &sched->workers;
    struct worker *worker = create_worker(sched);
    if (!worker)
        return false;
    assign(worker, job, as_deputy);
    references_add(sched);
    pthread_mutex_unlock(&sched->lock);
    bool has_started = thread_start_with(&worker->thread, &workers->settings,
                                         WORKER_THREAD(worker->number), workers->main, worker);
    pthread_mutex_lock(&sched->lock);
    if (has_started)
        return true;

    recruitment_close(&worker->recruitment);
    injector_revoke_idle_permit(sched->injector, &worker->consumer);
    idle_uncount(&sched->idle, counts_of_newcomer(job));
    references_drop(sched);
    retire(worker);
    reaper_add(&sched->reaper, &worker->context.retired, sizeof *worker);
    wait_queue_notify(&workers->idle_waiters); /* it may have seemed to have a job */
    return false;
}

NOT_INLINED bool workers_start(struct sched *sched, struct item job, bool as_deputy)
{
    struct workers *workers = &sched->workers;
    FETCH_ADD(workers->promised, 1, SEQ_CST); /* seq_cst, all three: as in count_threads() */
    size_t failed_before = workers->spares.failed_starts;
    struct worker *spare = workers->standby.newest;
    if (spare) {
        standby_remove(&workers->standby, spare);
        workers->leaving--;
        assign(spare, job, as_deputy);
    }
    bool has_started = spare || start_thread(sched, job, as_deputy);
    if (has_started) { /* only now may a producer rely on it */
        size_t threads = FETCH_ADD(workers->threads, 1, SEQ_CST) + 1;
        if (threads > workers->peak_threads)
            workers->peak_threads = threads;
    } else if (FETCH_SUB(workers->promised, 1, SEQ_CST) == 1) {
        injector_wake_producers(sched->injector); /* no worker will make room for them */
    }
    if (spare)
        standby_recall(spare);
    if (has_started)
        spares_note_start(sched, failed_before);
    else
        spares_note_failed_start(sched);
    return has_started;
}

skua_status workers_grow(struct sched *sched, enum workers_bound bound, struct item job)
{
    skua_status status = SKUA_FULL;
    references_add(sched); /* the job may end, and the pool be destroyed, before we have unlocked */
    pthread_mutex_lock(&sched->lock);
    if (LOAD(sched->workers.closing, RELAXED))
        status = SKUA_SHUTDOWN;
    else if (bound == UP_TO_CORE ? sched_is_below_core(sched) : sched_can_grow(sched))
        status = workers_start(sched, job, false) ? SKUA_OK : SKUA_NO_RESOURCES;
    pthread_mutex_unlock(&sched->lock);
    references_drop(sched);
    return status;
}

bool workers_ensure_one(struct sched *sched)
{
    /* seq_cst: pairs with workers_release(). Either we see it go, or it sees our permit. */
    if (LOAD(sched->workers.threads, SEQ_CST) > 0)
        return true;
    workers_lock_settled(sched);
    bool has_one = sched_threads(sched) > 0 || workers_start(sched, NO_JOB, false);
    pthread_mutex_unlock(&sched->lock);
    return has_one;
}

bool workers_exist(struct sched *sched)
{
    if (sched_threads(sched) > 0)
        return true;
    workers_lock_settled(sched);
    bool exist = sched_threads(sched) > 0;
    pthread_mutex_unlock(&sched->lock);
    return exist;
}

bool workers_start_extra(struct sched *sched, pthread_t *thread, size_t least_stack,
                         void *(*main)(void *arg), void *arg)
{
    return thread_start_with(thread, &sched->workers.settings, EXTRA_THREAD(least_stack), main,
                             arg);
}

bool workers_start_service(struct sched *sched, pthread_t *thread, const char *role,
                           void *(*main)(void *arg), void *arg)
{
    return thread_start_with(thread, &sched->workers.settings, SERVICE_THREAD(role), main, arg);
}

void workers_start_thief(struct sched *sched)
{
    int64_t now = clock_now();
    sched->workers.may_linger |= LOAD(sched->workers.closing, RELAXED);
    if (now < sched->workers.next_thief_start)
        spares_note_failed_start(sched);
    else if (!workers_start(sched, NO_JOB, false))
        sched->workers.next_thief_start = now + THIEF_RETRY_INTERVAL;
}

/* seq_cst: pairs with whoever changes these and then calls idle_notify_sleepers(). */
int64_t workers_deadline(struct sched *sched, int64_t idle_since)
{
    struct workers *workers = &sched->workers;
    size_t threads = LOAD(workers->promised, SEQ_CST); /* the caller may not be counted yet */
    if (threads > LOAD(workers->max, SEQ_CST) ||
        (LOAD(workers->closing, SEQ_CST) && !LOAD(workers->lingering, SEQ_CST)))
        return idle_since;
    if (threads <= LOAD(workers->core, SEQ_CST) && !LOAD(workers->core_timeout, SEQ_CST))
        return NEVER;
    return clock_after(idle_since, LOAD(workers->keep_alive_ns, SEQ_CST));
}

/* A job that forks after the shutdown would start new workers for each loop. */
static void linger_if_needed(struct sched *sched)
{
    struct workers *workers = &sched->workers;
    if (!workers->may_linger || !LOAD(workers->closing, RELAXED) ||
        LOAD(workers->lingering, RELAXED))
        return;
    /* seq_cst: pairs with put_job_down(). Either it sees the flag, or we see that its job is over.
     */
    STORE(workers->lingering, true, SEQ_CST);
    if (workers_count_active(sched) == 0)
        workers_stop_lingering(sched);
}

void workers_stop_lingering(struct sched *sched)
{
    STORE(sched->workers.lingering, false, SEQ_CST);
    idle_notify_sleepers(&sched->idle);
}

static void count_threads(struct workers *workers, size_t change)
{
    FETCH_ADD(workers->threads, change, SEQ_CST);  /* seq_cst: pairs with workers_ensure_one() */
    FETCH_ADD(workers->promised, change, SEQ_CST); /* seq_cst: pairs with sched_can_grow() */
}

enum release workers_release(struct worker *worker, int64_t idle_since)
{
    struct sched *sched = worker_sched(worker);
    struct workers *workers = &sched->workers;
    workers_lock_settled(sched);
    linger_if_needed(sched);
    bool surplus = sched_is_above_max(sched);
    bool leaves =
        idle_since == UNFIT_FOR_WORK || clock_now() >= workers_deadline(sched, idle_since);
    if (leaves) {
        /* First, so that a producer that misses our idle permit may start a thread instead. */
        count_threads(workers, SIZE_MAX);
        bool needless = surplus || injector_is_sealed(sched->injector);
        leaves = (needless || injector_waiting(sched->injector) == 0) &&
                 injector_recall_idle_permit(sched->injector, &worker->consumer);
        if (!leaves)
            count_threads(workers, 1);
    }
    if (!leaves) {
        pthread_mutex_unlock(&sched->lock);
        return WORKER_STAYS;
    }

    injector_post_held_permit(sched->injector, &worker->consumer);
    workers->leaving++;
    bool stands_by = surplus && workers->spares.were_needed && !LOAD(workers->closing, RELAXED);
    if (stands_by)
        standby_add(&workers->standby, worker);
    else
        retire(worker);
    /* One job can end the need for several spares, and the others may be asleep. */
    if (sched_is_above_max(sched))
        idle_notify_sleepers(&sched->idle);
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(sched->injector); /* they may start a thread again */
    return stands_by ? WORKER_STANDS_BY : WORKER_EXITS;
}

enum release workers_end_standby(struct worker *worker)
{
    struct sched *sched = worker_sched(worker);
    pthread_mutex_lock(&sched->lock);
    bool is_recalled = LOAD(worker->unparked, RELAXED); /* relaxed: written under the lock */
    if (!is_recalled) {
        standby_remove(&sched->workers.standby, worker);
        idle_add(&sched->idle, IDLE_AWAKE);
        retire(worker);
    }
    pthread_mutex_unlock(&sched->lock);
    return is_recalled ? WORKER_STAYS : WORKER_EXITS;
}

void workers_depart(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    sched->workers.leaving--;
    pthread_mutex_unlock(&sched->lock);
}
