#include "sched/sched.h"

#include "os/barrier.h"
#include "os/inlining.h"
#include "sched/park.h"
#include "sched/workers/wake.h"
#include "sched/workers/worker_loop.h"

bool sched_init(struct sched *sched, const skua_config *config, unsigned cpus,
                const struct sched_client *client, struct injector *injector,
                struct record_type records)
{
    if (!injector_init(injector, config, &sched->reaper, records))
        return false;
    barrier_setup();
    sched->client = *client;
    sched->injector = injector;
    sched->spin_ns = config->spin_ns;
    sched->stretches_spin = config->flags_ & CONFIG_STRETCHES_SPIN;
    sched->visitors.are_timed = config->timing;
    sched->process_generation = process_generation;
    pthread_mutex_init(&sched->lock, NULL);
    workers_init(&sched->workers, config, cpus, worker_main);
    default_size_init(&sched->workers, config, cpus);
    reaper_init(&sched->reaper, &sched->workers.settings);
    return true;
}

/* Post the idle permits that workers are holding, and try again. */
static NOT_INLINED skua_status take_held_permits(struct sched *sched, const struct offer *offer,
                                                 size_t *count)
{
    struct roster_scan scan = {.block = &sched->idle.roster};
    injector_begin_collection(sched->injector, &scan);
    rcu_enter();
    for (struct worker *worker; (worker = roster_next(&scan));)
        injector_post_held_permit(sched->injector, &worker->consumer);
    rcu_leave();
    injector_end_collection(sched->injector, &scan);
    return injector_take_permits(sched->injector, offer, count);
}

static skua_status take_permits(struct sched *sched, const struct offer *offer, size_t *count)
{
    struct injector *injector = sched->injector;
    bool may_be_held = injector_permits_may_be_held(injector); /* first: they move the other way */
    skua_status status = injector_take_permits(injector, offer, count);
    return status == SKUA_FULL && may_be_held ? take_held_permits(sched, offer, count) : status;
}

static skua_status offer_some(struct sched *sched, const struct item *jobs, size_t *count,
                              const struct offer *offer)
{
    size_t permits = *count;
    skua_status status = take_permits(sched, offer, &permits);
    *count = 0;
    if (status != SKUA_OK)
        return status;
    /* No worker leaves while we hold a permit, so a job is queued only when it is sure to run. */
    if (workers_ensure_one(sched))
        *count = injector_push(sched->injector, jobs, permits, offer);
    if (*count > 0)
        wake_for_job(sched); /* which wakes more, while there is work for them */
    injector_depart(sched->injector, offer, permits, *count);
    return *count == permits ? SKUA_OK : SKUA_NO_RESOURCES;
}

FLATTENED skua_status sched_offer(struct sched *sched, struct item job, const struct offer *offer)
{
    size_t count = 1;
    return offer_some(sched, &job, &count, offer);
}

FLATTENED skua_status sched_offer_some(struct sched *sched, const struct item *jobs, size_t *count,
                                       const struct offer *offer)
{
    return offer_some(sched, jobs, count, offer);
}

void sched_shut_down(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    injector_close(sched->injector);
    /* seq_cst: pairs with workers_deadline(), so that a worker that parks after the notification
     * below sees it; and with sched_try_end(). */
    STORE(sched->workers.closing, true, SEQ_CST);
    idle_notify_sleepers(&sched->idle);
    standby_notify(&sched->workers.standby);
    pthread_mutex_unlock(&sched->lock);
}

void sched_keep_workers(struct sched *sched)
{
    pthread_mutex_lock(&sched->lock);
    sched->workers.may_linger = true;
    pthread_mutex_unlock(&sched->lock);
}

bool sched_try_end(struct sched *sched)
{
    struct workers *workers = &sched->workers;
    if (!LOAD(workers->closing, SEQ_CST))
        return false;
    workers_lock_settled(sched);
    /* In the order in which a job moves on, so that it cannot slip between two looks. */
    bool ends = !LOAD(workers->ended, RELAXED) && sched_threads(sched) + workers->leaving == 0 &&
                injector_waiting(sched->injector) == 0 &&
                references_count_jobs(sched, JOB_DEFERRED) == 0 &&
                references_count_jobs(sched, JOB_IN_HAND) == 0;
    if (ends)
        STORE(workers->ended, true, RELAXED);
    pthread_mutex_unlock(&sched->lock);
    return ends;
}

void sched_await_references(struct sched *sched)
{
    park_until(references_are_gone, sched, (struct timeout){.deadline = NEVER});
}

void sched_destroy(struct sched *sched)
{
    injector_destroy(sched->injector);
    reaper_destroy(&sched->reaper);
    visitors_destroy(&sched->visitors);
    table_destroy(&sched->table);
    roster_destroy(&sched->idle.roster);
    workers_destroy(&sched->workers);
    pthread_mutex_destroy(&sched->lock);
}
