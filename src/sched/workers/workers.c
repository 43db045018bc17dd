#include "sched/workers/workers.h"

#include "os/clock.h"
#include "sched/sched.h"
#include "sched/workers/worker.h"

/* A failed start costs some microseconds, and every outermost spawn would try it again. */
#define THIEF_RETRY_INTERVAL (10 * MILLISECOND)

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

void workers_update_max(struct workers *workers)
{
    size_t max = workers->asked_max;
    if (workers->chosen > 0) {
        size_t core = LOAD(workers->core, RELAXED);
        max = workers->chosen = least(workers->chosen > core ? workers->chosen : core, max);
    }
    max = spares_add_to(&workers->spares, max);
    STORE(workers->max, least(max, SKUA_MAX_THREADS),
          SEQ_CST); /* seq_cst: see workers_can_grow() */
}

void workers_set_sizes(struct workers *workers, size_t core, size_t max)
{
    size_t usable = least(LOAD(workers->cpus, RELAXED), max);
    STORE(workers->core, core, RELAXED);
    workers->asked_max = max;
    workers_update_max(workers);
    /* seq_cst: see workers_width(). */
    STORE(workers->width, usable > core ? usable : core, SEQ_CST);
}

void workers_init(struct workers *workers, const skua_config *config, unsigned cpus)
{
    spares_init(&workers->spares, config);
    wait_queue_init(&workers->idle_waiters);
    workers->chosen = config->self_sizing ? cpus : 0;
    default_size_init(workers, config, cpus);
    STORE(workers->keep_alive_ns, config->keep_alive_ns, RELAXED);
    STORE(workers->core_timeout, config->core_timeout, RELAXED);
    thread_settings_init(&workers->settings, config);
}

void workers_destroy(struct workers *workers)
{
    wait_queue_destroy(&workers->idle_waiters);
    numbers_destroy(&workers->numbers);
    thread_settings_destroy(&workers->settings);
}

static void brief(struct thread_context *worker, struct item job, bool as_deputy)
{
    worker->first_job = job;
    worker->is_deputy = as_deputy;
    if (job.fn)
        STORE(worker->has_job, true, RELAXED);
    else
        injector_add_idle_permit(worker); /* a burst right after a prestart counts on it */
    idle_count_newcomer(worker->sched, !job.fn);
}

static bool start_thread(struct sched *sched, struct item job, bool as_deputy)
{
    struct workers *workers = &sched->workers;
    size_t number;
    if (!numbers_take(&workers->numbers, &number))
        return false;
    struct thread_context *context = context_create(sched);
    if (!context) {
        numbers_give_back(&workers->numbers, number);
        return false;
    }
    context->is_worker = true;
    context->number = number;
    brief(context, job, as_deputy);
    guests_enter(sched);
    if (thread_start_with(&context->thread, &workers->settings, WORKER_THREAD(number), worker_main,
                          context))
        return true;

    if (!job.fn)
        permits_revoke_idle(&sched->injector.permits);
    idle_uncount_newcomer(sched, !job.fn);
    guests_leave(sched);
    context->is_worker = false;
    numbers_give_back(&workers->numbers, number);
    table_remove(&sched->table, context);
    reaper_add(&sched->reaper, &context->retired, sizeof *context);
    return false;
}

/* The new worker must take the lock before it can leave again. */
bool workers_start_worker(struct sched *sched, struct item job, bool as_deputy)
{
    struct workers *workers = &sched->workers;
    struct thread_context *spare = spares_take(&workers->spares);
    if (spare) {
        workers->leaving--;
        brief(spare, job, as_deputy);
    }
    bool has_started = spare || start_thread(sched, job, as_deputy);
    if (has_started) {
        /* Only now may a producer rely on it. seq_cst: as in workers_release(). */
        size_t threads = FETCH_ADD(workers->threads, 1, SEQ_CST) + 1;
        if (threads > workers->peak_threads)
            workers->peak_threads = threads;
    }
    if (spare)
        spares_recall(spare);
    spares_note_start(sched, has_started);
    return has_started;
}

static bool start_idle_worker(struct sched *sched)
{
    return workers_start_worker(sched, (struct item){0}, false);
}

skua_status workers_grow(struct sched *sched, enum workers_bound bound, struct item job)
{
    struct workers *workers = &sched->workers;
    skua_status status = SKUA_FULL;
    guests_enter(sched); /* the job may end, and the pool be destroyed, before we have unlocked */
    pthread_mutex_lock(&sched->lock);
    if (LOAD(workers->closing, RELAXED))
        status = SKUA_SHUTDOWN;
    else if (bound == UP_TO_CORE ? workers_is_below_core(workers) : workers_can_grow(workers))
        status = workers_start_worker(sched, job, false) ? SKUA_OK : SKUA_NO_RESOURCES;
    pthread_mutex_unlock(&sched->lock);
    guests_leave(sched);
    return status;
}

void workers_unlock_resized(struct sched *sched, size_t old_core)
{
    struct workers *workers = &sched->workers;
    size_t core = LOAD(workers->core, RELAXED);
    idle_notify_sleepers(sched);
    uint64_t waiting = permits_waiting(&sched->injector.permits);
    for (size_t added = 0; old_core + added < core && added < waiting; added++)
        if (!workers_is_below_core(workers) || !start_idle_worker(sched))
            break;
    spares_reconsider(sched);
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(&sched->injector);
    idle_look_again(sched);
}

bool workers_resize(struct sched *sched, size_t core, size_t max)
{
    struct workers *workers = &sched->workers;
    pthread_mutex_lock(&sched->lock);
    size_t old_core = LOAD(workers->core, RELAXED);
    core = core == SKUA_AUTO ? old_core : core;
    bool states_max = max != SKUA_AUTO;
    max = max == SKUA_AUTO ? workers->asked_max : max;
    bool valid = max >= 1 && core <= max && max <= SKUA_MAX_THREADS;
    if (valid) {
        default_size_end(&workers->default_size);
        spares_note_resize(&workers->spares, states_max);
        workers_set_sizes(workers, core, max);
    }
    workers_unlock_resized(sched, old_core);
    return valid;
}

void workers_choose_size(struct sched *sched, size_t size)
{
    struct workers *workers = &sched->workers;
    pthread_mutex_lock(&sched->lock);
    workers->chosen = size;
    workers_update_max(workers);
    if (workers_is_above_max(workers))
        idle_notify_sleepers(sched);
    uint64_t waiting = permits_waiting(&sched->injector.permits);
    while (waiting > 0 && workers_can_grow(workers) && start_idle_worker(sched))
        waiting--;
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(&sched->injector);
}

void workers_set_keep_alive(struct sched *sched, int64_t keep_alive_ns, bool core_timeout)
{
    pthread_mutex_lock(&sched->lock);
    STORE(sched->workers.keep_alive_ns, keep_alive_ns, RELAXED);
    STORE(sched->workers.core_timeout, core_timeout, RELAXED);
    idle_notify_sleepers(sched);
    pthread_mutex_unlock(&sched->lock);
}

bool workers_ensure_worker(struct sched *sched)
{
    /* seq_cst: pairs with workers_release(). Either we see it go, or it sees the permit that we
     * hold. */
    if (LOAD(sched->workers.threads, SEQ_CST) > 0)
        return true;
    pthread_mutex_lock(&sched->lock);
    bool staffed = LOAD(sched->workers.threads, RELAXED) > 0 || start_idle_worker(sched);
    pthread_mutex_unlock(&sched->lock);
    return staffed;
}

void workers_start_thief(struct sched *sched)
{
    int64_t now = clock_now();
    if (now < sched->workers.next_thief_start)
        spares_note_start(sched, false);
    else if (!start_idle_worker(sched))
        sched->workers.next_thief_start = now + THIEF_RETRY_INTERVAL;
}

int64_t workers_deadline(struct workers *workers, int64_t idle_since)
{
    /* seq_cst: pairs with sched_shut_down(). */
    if (LOAD(workers->closing, SEQ_CST) || workers_is_above_max(workers))
        return idle_since;
    if (LOAD(workers->threads, RELAXED) <= LOAD(workers->core, RELAXED) &&
        !LOAD(workers->core_timeout, RELAXED))
        return NEVER;
    return clock_after(idle_since, LOAD(workers->keep_alive_ns, RELAXED));
}

void workers_retire(struct thread_context *worker)
{
    struct sched *sched = worker->sched;
    table_remove(&sched->table, worker);
    counters_add(&sched->workers.departed, &worker->counters, 0);
    numbers_give_back(&sched->workers.numbers, worker->number);
}

enum release workers_release(struct thread_context *worker, int64_t idle_since)
{
    struct sched *sched = worker->sched;
    struct workers *workers = &sched->workers;
    pthread_mutex_lock(&sched->lock);
    bool surplus = workers_is_above_max(workers);
    bool leaves = clock_now() >= workers_deadline(workers, idle_since);
    if (leaves) {
        /* seq_cst: pairs with workers_ensure_worker() and workers_can_grow(). */
        FETCH_SUB(workers->threads, 1, SEQ_CST);
        bool needless = surplus || LOAD(sched->injector.sealed, RELAXED);
        leaves = (needless || permits_waiting(&sched->injector.permits) == 0) &&
                 injector_recall_idle_permit(worker);
        if (!leaves)
            FETCH_ADD(workers->threads, 1, SEQ_CST);
    }
    enum release release = WORKER_STAYS;
    if (leaves) {
        release = surplus && spares_keep(worker) ? WORKER_STANDS_BY : WORKER_EXITS;
        workers->leaving++;
    }
    if (release == WORKER_EXITS)
        workers_retire(worker);
    /* One job can end the need for several spares, and the others may be asleep. */
    if (leaves && workers_is_above_max(workers))
        idle_notify_sleepers(sched);
    pthread_mutex_unlock(&sched->lock);
    if (leaves)
        injector_wake_producers(&sched->injector); /* they may start a thread again */
    return release;
}

void workers_depart(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    sched->workers.leaving--;
    pthread_mutex_unlock(&sched->lock);
    workers_check_end(sched);
}

void workers_check_end(struct sched *sched)
{
    struct workers *workers = &sched->workers;
    /* seq_cst: pairs with sched_shut_down() and errand_end(), which both come here afterwards. */
    if (!LOAD(workers->closing, SEQ_CST))
        return;
    pthread_mutex_lock(&sched->lock);
    bool ends = !LOAD(workers->ended, RELAXED) && LOAD(workers->threads, RELAXED) == 0 &&
                workers->leaving == 0 && permits_waiting(&sched->injector.permits) == 0 &&
                LOAD(sched->guests.bookings, SEQ_CST) == 0 &&
                LOAD(sched->guests.errands, SEQ_CST) == 0;
    if (ends)
        STORE(workers->ended, true, RELAXED);
    pthread_mutex_unlock(&sched->lock);
    if (ends)
        sched->client.ended(sched);
}

size_t workers_count_active(struct sched *sched)
{
    size_t active = 0;
    struct table_scan scan = table_scan(&sched->table, ALL_ACTIVE_BITS, 0);
    /* seq_cst: pairs with the worker's put_job_down(), for its writes and for our sleep. */
    for (struct thread_context *context; (context = table_next(&scan));)
        active += LOAD(context->has_job, SEQ_CST);
    return active;
}

bool workers_is_idle(struct sched *sched, struct parker *parker)
{
    struct permits *permits = &sched->injector.permits;
    for (bool has_doubted = false;; has_doubted = true) {
        /* In the order in which a job moves on, so that it cannot slip between two looks. */
        pthread_mutex_lock(&sched->lock);
        uint64_t epoch = permits_epoch(permits);
        bool waiting = permits_waiting(permits) > 0;
        bool running = workers_count_active(sched) > 0 || LOAD(sched->guests.errands, SEQ_CST) > 0;
        bool steady = permits_epoch(permits) == epoch;
        pthread_mutex_unlock(&sched->lock);
        if (running || (waiting && has_doubted))
            return false;
        if (!waiting && steady)
            return true;
        /* The permit may be for no job, and be given back without one having ended. */
        parkers_register(&sched->workers.permits_doubters, parker);
    }
}
