#include "sched/workers/workers.h"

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
    numbers_destroy(&workers->numbers);
    thread_settings_destroy(&workers->settings);
}

void workers_set_sizes(struct workers *workers, size_t core, size_t max)
{
    size_t usable = least(LOAD(workers->cpus, RELAXED), max);
    STORE(workers->core, core, RELAXED);
    workers->asked_max = max;
    spares_update_max(workers);
    STORE(workers->width, usable > core ? usable : core, SEQ_CST); /* seq_cst: see sched_width() */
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
    if (job.fn)
        STORE(worker->consumer.has_job, true, RELAXED);
    else /* a burst right after a prestart counts on it */
        injector_add_idle_permit(sched->injector, &worker->consumer);
    idle_add(&sched->idle, counts_of_newcomer(job));
}

static void retire(struct worker *worker)
{
    context_remove(&worker->context);
    numbers_give_back(&worker_sched(worker)->workers.numbers, worker->number);
}

static bool start_thread(struct sched *sched, struct item job, bool as_deputy)
{
    struct workers *workers = &sched->workers;
    size_t number;
    if (!numbers_take(&workers->numbers, &number))
        return false;
    struct thread_context *context = context_create(sched, sizeof(struct worker));
    if (!context) {
        numbers_give_back(&workers->numbers, number);
        return false;
    }
    context->is_worker = true;
    struct worker *worker = worker_of(context);
    worker->number = number;
    assign(worker, job, as_deputy);
    references_add(sched);
    if (thread_start_with(&worker->thread, &workers->settings, WORKER_THREAD(number), workers->main,
                          worker))
        return true;

    injector_revoke_idle_permit(sched->injector, &worker->consumer);
    idle_uncount(&sched->idle, counts_of_newcomer(job));
    references_drop(sched);
    retire(worker);
    reaper_add(&sched->reaper, &context->retired, sizeof *worker);
    return false;
}

/* The new worker must take the lock before it can leave again. */
bool workers_start(struct sched *sched, struct item job, bool as_deputy)
{
    struct workers *workers = &sched->workers;
    struct worker *spare = workers->standby.newest;
    if (spare) {
        standby_remove(&workers->standby, spare);
        workers->leaving--;
        assign(spare, job, as_deputy);
    }
    bool has_started = spare || start_thread(sched, job, as_deputy);
    if (has_started) {
        /* Only now may a producer rely on it. seq_cst: as in workers_release(). */
        size_t threads = FETCH_ADD(workers->threads, 1, SEQ_CST) + 1;
        if (threads > workers->peak_threads)
            workers->peak_threads = threads;
    }
    if (spare)
        standby_recall(spare);
    spares_note_start(sched, has_started);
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
    pthread_mutex_lock(&sched->lock);
    bool has_one = sched_threads(sched) > 0 || workers_start(sched, NO_JOB, false);
    pthread_mutex_unlock(&sched->lock);
    return has_one;
}

bool workers_start_service(struct sched *sched, pthread_t *thread, const char *role,
                           void *(*main)(void *arg), void *arg)
{
    return thread_start_with(thread, &sched->workers.settings, SERVICE_THREAD(role), main, arg);
}

void workers_start_thief(struct sched *sched)
{
    int64_t now = clock_now();
    if (now < sched->workers.next_thief_start)
        spares_note_start(sched, false);
    else if (!workers_start(sched, NO_JOB, false))
        sched->workers.next_thief_start = now + THIEF_RETRY_INTERVAL;
}

int64_t workers_deadline(struct sched *sched, int64_t idle_since)
{
    struct workers *workers = &sched->workers;
    /* seq_cst: pairs with sched_shut_down(). */
    if (LOAD(workers->closing, SEQ_CST) || sched_is_above_max(sched))
        return idle_since;
    if (sched_threads(sched) <= LOAD(workers->core, RELAXED) &&
        !LOAD(workers->core_timeout, RELAXED))
        return NEVER;
    return clock_after(idle_since, LOAD(workers->keep_alive_ns, RELAXED));
}

enum release workers_release(struct worker *worker, int64_t idle_since)
{
    struct sched *sched = worker_sched(worker);
    struct workers *workers = &sched->workers;
    pthread_mutex_lock(&sched->lock);
    bool surplus = sched_is_above_max(sched);
    bool leaves = clock_now() >= workers_deadline(sched, idle_since);
    if (leaves) {
        /* seq_cst: pairs with workers_ensure_one() and sched_can_grow(). */
        FETCH_SUB(workers->threads, 1, SEQ_CST);
        bool needless = surplus || injector_is_sealed(sched->injector);
        leaves = (needless || injector_waiting(sched->injector) == 0) &&
                 injector_recall_idle_permit(sched->injector, &worker->consumer);
        if (!leaves)
            FETCH_ADD(workers->threads, 1, SEQ_CST);
    }
    if (!leaves) {
        pthread_mutex_unlock(&sched->lock);
        return WORKER_STAYS;
    }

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
        idle_add(&sched->idle, counts_of_newcomer(NO_JOB));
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
