#include "sched/crew.h"

#include "os/clock.h"
#include "sched/sched.h"
#include "sched/worker.h"

#include <string.h>

/* A failed start costs some microseconds, and every outermost spawn would try it again. */
#define THIEF_RETRY_INTERVAL (10 * MILLISECOND)

void crew_init(struct crew *crew, const skua_config *config, unsigned cpus)
{
    size_t usable = cpus < config->max_threads ? cpus : config->max_threads;
    STORE(crew->core, config->core_threads, RELAXED);
    STORE(crew->max, config->max_threads, RELAXED);
    STORE(crew->width, usable > config->core_threads ? usable : config->core_threads, RELAXED);
    STORE(crew->keep_alive_ns, config->keep_alive_ns, RELAXED);
    crew->stack_size = config->stack_size;
    memcpy(crew->name, config->name, strnlen(config->name, sizeof crew->name - 1));
}

/* Under the lock, which the new worker must take before it can leave again. */
static bool start_worker(struct sched *sched, struct item job)
{
    struct crew *crew = &sched->crew;
    struct lane *lane = lane_create(sched);
    if (!lane)
        return false;
    lane->is_worker = true;
    lane->number = crew->ever_started;
    lane->first_job = job;

    guests_enter(sched);
    idle_count_newcomer(sched, !job.fn);
    if (thread_start(&lane->thread, crew->stack_size, worker_main, lane)) {
        crew->ever_started++;
        /* Only now may a producer rely on it. seq_cst: as in crew_release(). */
        FETCH_ADD(crew->threads, 1, SEQ_CST);
        return true;
    }

    idle_uncount_newcomer(sched, !job.fn);
    guests_leave(sched);
    lane->is_worker = false;
    table_remove(&sched->table, lane);
    reaper_add(&sched->reaper, &lane->retired, sizeof *lane);
    return false;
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
        status = start_worker(sched, job) ? SKUA_OK : SKUA_NO_RESOURCES;
    pthread_mutex_unlock(&sched->lock);
    guests_leave(sched);
    return status;
}

bool crew_ensure_worker(struct sched *sched)
{
    /* seq_cst: pairs with crew_release(). Either we see it go, or it sees the room we hold. */
    if (LOAD(sched->crew.threads, SEQ_CST) > 0)
        return true;
    pthread_mutex_lock(&sched->lock);
    bool staffed = LOAD(sched->crew.threads, RELAXED) > 0 || start_worker(sched, (struct item){0});
    pthread_mutex_unlock(&sched->lock);
    return staffed;
}

void crew_start_thief(struct sched *sched)
{
    int64_t now = clock_now();
    if (now >= sched->crew.next_thief_start && !start_worker(sched, (struct item){0}))
        sched->crew.next_thief_start = now + THIEF_RETRY_INTERVAL;
}

int64_t crew_deadline(struct crew *crew, int64_t idle_since)
{
    /* seq_cst: pairs with sched_shut_down(). */
    if (LOAD(crew->closing, SEQ_CST) || crew_is_above_max(crew))
        return idle_since;
    if (LOAD(crew->threads, RELAXED) <= LOAD(crew->core, RELAXED))
        return NEVER;
    return clock_after(idle_since, LOAD(crew->keep_alive_ns, RELAXED));
}

static bool jobs_remain(struct inbox *inbox)
{
    return room_waiting(&inbox->room) > 0 || queue_has_items(&inbox->queue);
}

bool crew_release(struct lane *worker, int64_t idle_since)
{
    struct sched *sched = worker->sched;
    struct crew *crew = &sched->crew;
    pthread_mutex_lock(&sched->lock);
    bool surplus = crew_is_above_max(crew);
    bool leaves = clock_now() >= crew_deadline(crew, idle_since);
    if (leaves) {
        /* seq_cst: pairs with crew_ensure_worker() and crew_can_grow(). */
        FETCH_SUB(crew->threads, 1, SEQ_CST);
        leaves = (surplus || !jobs_remain(&sched->inbox)) && inbox_recall(worker);
        if (leaves)
            table_remove(&sched->table, worker);
        else
            FETCH_ADD(crew->threads, 1, SEQ_CST);
    }
    pthread_mutex_unlock(&sched->lock);
    return leaves;
}

void crew_check_end(struct sched *sched)
{
    struct crew *crew = &sched->crew;
    pthread_mutex_lock(&sched->lock);
    bool ends = LOAD(crew->closing, RELAXED) && !LOAD(crew->ended, RELAXED) &&
                LOAD(crew->threads, RELAXED) == 0 && room_waiting(&sched->inbox.room) == 0;
    if (ends)
        STORE(crew->ended, true, RELAXED);
    pthread_mutex_unlock(&sched->lock);
    if (ends)
        sched->client->ended(sched);
}
