#include "sched/crew.h"

#include "os/clock.h"
#include "sched/sched.h"
#include "sched/worker.h"

/* A failed start costs some microseconds, and every outermost spawn would try it again. */
#define THIEF_RETRY_INTERVAL (10 * MILLISECOND)

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

void crew_update_max(struct crew *crew)
{
    size_t max = crew->asked_max;
    if (crew->chosen > 0) {
        size_t core = LOAD(crew->core, RELAXED);
        max = crew->chosen = least(crew->chosen > core ? crew->chosen : core, max);
    }
    max = spares_add_to(&crew->spares, max);
    STORE(crew->max, least(max, SKUA_MAX_THREADS), SEQ_CST); /* seq_cst: see crew_can_grow() */
}

void crew_set_sizes(struct crew *crew, size_t core, size_t max)
{
    size_t usable = least(LOAD(crew->cpus, RELAXED), max);
    STORE(crew->core, core, RELAXED);
    crew->asked_max = max;
    crew_update_max(crew);
    /* seq_cst: see crew_width(). */
    STORE(crew->width, usable > core ? usable : core, SEQ_CST);
}

void crew_init(struct crew *crew, const skua_config *config, unsigned cpus)
{
    spares_init(&crew->spares, config);
    wait_queue_init(&crew->idle_waiters);
    crew->chosen = config->self_sizing ? cpus : 0;
    default_size_init(crew, config, cpus);
    STORE(crew->keep_alive_ns, config->keep_alive_ns, RELAXED);
    STORE(crew->core_timeout, config->core_timeout, RELAXED);
    thread_settings_init(&crew->settings, config);
}

void crew_destroy(struct crew *crew)
{
    wait_queue_destroy(&crew->idle_waiters);
    numbers_destroy(&crew->numbers);
    thread_settings_destroy(&crew->settings);
}

static void brief(struct lane *worker, struct item job, bool as_deputy)
{
    worker->first_job = job;
    worker->is_deputy = as_deputy;
    if (job.fn)
        STORE(worker->has_job, true, RELAXED);
    else
        inbox_lend(worker); /* a burst right after a prestart counts on it */
    idle_count_newcomer(worker->sched, !job.fn);
}

static bool start_thread(struct sched *sched, struct item job, bool as_deputy)
{
    struct crew *crew = &sched->crew;
    size_t number;
    if (!numbers_take(&crew->numbers, &number))
        return false;
    struct lane *lane = lane_create(sched);
    if (!lane) {
        numbers_give_back(&crew->numbers, number);
        return false;
    }
    lane->is_worker = true;
    lane->number = number;
    brief(lane, job, as_deputy);
    guests_enter(sched);
    if (thread_start_with(&lane->thread, &crew->settings, WORKER_THREAD(number), worker_main, lane))
        return true;

    if (!job.fn)
        room_default_on_loan(&sched->inbox.room);
    idle_uncount_newcomer(sched, !job.fn);
    guests_leave(sched);
    lane->is_worker = false;
    numbers_give_back(&crew->numbers, number);
    table_remove(&sched->table, lane);
    reaper_add(&sched->reaper, &lane->retired, sizeof *lane);
    return false;
}

/* The new worker must take the lock before it can leave again. */
bool crew_start_worker(struct sched *sched, struct item job, bool as_deputy)
{
    struct crew *crew = &sched->crew;
    struct lane *spare = spares_take(&crew->spares);
    if (spare) {
        crew->leaving--;
        brief(spare, job, as_deputy);
    }
    bool has_started = spare || start_thread(sched, job, as_deputy);
    if (has_started) {
        /* Only now may a producer rely on it. seq_cst: as in crew_release(). */
        size_t threads = FETCH_ADD(crew->threads, 1, SEQ_CST) + 1;
        if (threads > crew->peak_threads)
            crew->peak_threads = threads;
    }
    if (spare)
        spares_recall(spare);
    spares_note_start(sched, has_started);
    return has_started;
}

static bool start_idle_worker(struct sched *sched)
{
    return crew_start_worker(sched, (struct item){0}, false);
}

skua_status crew_grow(struct sched *sched, enum crew_bound bound, struct item job)
{
    struct crew *crew = &sched->crew;
    skua_status status = SKUA_FULL;
    guests_enter(sched); /* the job may end, and the pool be destroyed, before we have unlocked */
    pthread_mutex_lock(&sched->lock);
    if (LOAD(crew->closing, RELAXED))
        status = SKUA_SHUTDOWN;
    else if (bound == UP_TO_CORE ? crew_is_below_core(crew) : crew_can_grow(crew))
        status = crew_start_worker(sched, job, false) ? SKUA_OK : SKUA_NO_RESOURCES;
    pthread_mutex_unlock(&sched->lock);
    guests_leave(sched);
    return status;
}

void crew_unlock_resized(struct sched *sched, size_t old_core)
{
    struct crew *crew = &sched->crew;
    size_t core = LOAD(crew->core, RELAXED);
    idle_ring_sleepers(sched);
    uint64_t waiting = room_waiting(&sched->inbox.room);
    for (size_t added = 0; old_core + added < core && added < waiting; added++)
        if (!crew_is_below_core(crew) || !start_idle_worker(sched))
            break;
    spares_reconsider(sched);
    pthread_mutex_unlock(&sched->lock);
    inbox_wake_producers(&sched->inbox);
    idle_look_again(sched);
}

bool crew_resize(struct sched *sched, size_t core, size_t max)
{
    struct crew *crew = &sched->crew;
    pthread_mutex_lock(&sched->lock);
    size_t old_core = LOAD(crew->core, RELAXED);
    core = core == SKUA_AUTO ? old_core : core;
    bool states_max = max != SKUA_AUTO;
    max = max == SKUA_AUTO ? crew->asked_max : max;
    bool valid = max >= 1 && core <= max && max <= SKUA_MAX_THREADS;
    if (valid) {
        default_size_end(&crew->default_size);
        spares_note_resize(&crew->spares, states_max);
        crew_set_sizes(crew, core, max);
    }
    crew_unlock_resized(sched, old_core);
    return valid;
}

void crew_choose_size(struct sched *sched, size_t size)
{
    struct crew *crew = &sched->crew;
    pthread_mutex_lock(&sched->lock);
    crew->chosen = size;
    crew_update_max(crew);
    if (crew_is_above_max(crew))
        idle_ring_sleepers(sched);
    uint64_t waiting = room_waiting(&sched->inbox.room);
    while (waiting > 0 && crew_can_grow(crew) && start_idle_worker(sched))
        waiting--;
    pthread_mutex_unlock(&sched->lock);
    inbox_wake_producers(&sched->inbox);
}

void crew_set_keep_alive(struct sched *sched, int64_t keep_alive_ns, bool core_timeout)
{
    pthread_mutex_lock(&sched->lock);
    STORE(sched->crew.keep_alive_ns, keep_alive_ns, RELAXED);
    STORE(sched->crew.core_timeout, core_timeout, RELAXED);
    idle_ring_sleepers(sched);
    pthread_mutex_unlock(&sched->lock);
}

bool crew_ensure_worker(struct sched *sched)
{
    /* seq_cst: pairs with crew_release(). Either we see it go, or it sees the room we hold. */
    if (LOAD(sched->crew.threads, SEQ_CST) > 0)
        return true;
    pthread_mutex_lock(&sched->lock);
    bool staffed = LOAD(sched->crew.threads, RELAXED) > 0 || start_idle_worker(sched);
    pthread_mutex_unlock(&sched->lock);
    return staffed;
}

void crew_start_thief(struct sched *sched)
{
    int64_t now = clock_now();
    if (now < sched->crew.next_thief_start)
        spares_note_start(sched, false);
    else if (!start_idle_worker(sched))
        sched->crew.next_thief_start = now + THIEF_RETRY_INTERVAL;
}

int64_t crew_deadline(struct crew *crew, int64_t idle_since)
{
    /* seq_cst: pairs with sched_shut_down(). */
    if (LOAD(crew->closing, SEQ_CST) || crew_is_above_max(crew))
        return idle_since;
    if (LOAD(crew->threads, RELAXED) <= LOAD(crew->core, RELAXED) &&
        !LOAD(crew->core_timeout, RELAXED))
        return NEVER;
    return clock_after(idle_since, LOAD(crew->keep_alive_ns, RELAXED));
}

void crew_retire(struct lane *worker)
{
    struct sched *sched = worker->sched;
    table_remove(&sched->table, worker);
    tally_add(&sched->crew.departed, &worker->tally, 0);
    numbers_give_back(&sched->crew.numbers, worker->number);
}

enum release crew_release(struct lane *worker, int64_t idle_since)
{
    struct sched *sched = worker->sched;
    struct crew *crew = &sched->crew;
    pthread_mutex_lock(&sched->lock);
    bool surplus = crew_is_above_max(crew);
    bool leaves = clock_now() >= crew_deadline(crew, idle_since);
    if (leaves) {
        /* seq_cst: pairs with crew_ensure_worker() and crew_can_grow(). */
        FETCH_SUB(crew->threads, 1, SEQ_CST);
        bool needless = surplus || LOAD(sched->inbox.sealed, RELAXED);
        leaves = (needless || room_waiting(&sched->inbox.room) == 0) && inbox_recall(worker);
        if (!leaves)
            FETCH_ADD(crew->threads, 1, SEQ_CST);
    }
    enum release release = WORKER_STAYS;
    if (leaves) {
        release = surplus && spares_keep(worker) ? WORKER_STANDS_BY : WORKER_EXITS;
        crew->leaving++;
    }
    if (release == WORKER_EXITS)
        crew_retire(worker);
    /* One job can end the need for several spares, and the others may be asleep. */
    if (leaves && crew_is_above_max(crew))
        idle_ring_sleepers(sched);
    pthread_mutex_unlock(&sched->lock);
    if (leaves)
        inbox_wake_producers(&sched->inbox); /* they may start a thread again */
    return release;
}

void crew_depart(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    sched->crew.leaving--;
    pthread_mutex_unlock(&sched->lock);
    crew_check_end(sched);
}

void crew_check_end(struct sched *sched)
{
    struct crew *crew = &sched->crew;
    /* seq_cst: pairs with sched_shut_down() and errand_end(), which both come here afterwards. */
    if (!LOAD(crew->closing, SEQ_CST))
        return;
    pthread_mutex_lock(&sched->lock);
    bool ends = !LOAD(crew->ended, RELAXED) && LOAD(crew->threads, RELAXED) == 0 &&
                crew->leaving == 0 && room_waiting(&sched->inbox.room) == 0 &&
                LOAD(sched->guests.bookings, SEQ_CST) == 0 &&
                LOAD(sched->guests.errands, SEQ_CST) == 0;
    if (ends)
        STORE(crew->ended, true, RELAXED);
    pthread_mutex_unlock(&sched->lock);
    if (ends)
        sched->client.ended(sched);
}

size_t crew_count_active(struct sched *sched)
{
    size_t active = 0;
    struct table_scan scan = table_scan(&sched->table, ALL_MARKS, 0);
    /* seq_cst: pairs with the worker's put_job_down(), for its writes and for our sleep. */
    for (struct lane *lane; (lane = table_next(&scan));)
        active += LOAD(lane->has_job, SEQ_CST);
    return active;
}

bool crew_is_idle(struct sched *sched, struct listener *listener)
{
    struct room *room = &sched->inbox.room;
    for (bool has_doubted = false;; has_doubted = true) {
        /* In the order in which a job moves on, so that it cannot slip between two looks. */
        pthread_mutex_lock(&sched->lock);
        uint64_t epoch = room_epoch(room);
        bool waiting = room_waiting(room) > 0;
        bool running = crew_count_active(sched) > 0 || LOAD(sched->guests.errands, SEQ_CST) > 0;
        bool steady = room_epoch(room) == epoch;
        pthread_mutex_unlock(&sched->lock);
        if (running || (waiting && has_doubted))
            return false;
        if (!waiting && steady)
            return true;
        /* The room may be for no job, and be given back without one having ended. */
        listeners_join(&sched->crew.room_doubters, listener);
    }
}
