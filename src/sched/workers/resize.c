#include "sched/workers/resize.h"

#include "sched/workers/wake.h"

bool resize_pool(struct sched *sched, size_t core, size_t max)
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
        workers->was_resized = true;
    }
    wake_after_resize(sched, old_core);
    return valid;
}

void resize_within_bounds(struct sched *sched, size_t size)
{
    pthread_mutex_lock(&sched->lock);
    sched->workers.chosen = size;
    spares_update_max(&sched->workers);
    if (sched_is_above_max(sched))
        idle_notify_sleepers(&sched->idle);
    uint64_t waiting = injector_waiting(sched->injector);
    while (waiting > 0 && sched_can_grow(sched) && workers_start(sched, NO_JOB, false))
        waiting--;
    pthread_mutex_unlock(&sched->lock);
    injector_wake_producers(sched->injector);
}

void resize_keep_alive(struct sched *sched, int64_t keep_alive_ns, bool core_timeout)
{
    pthread_mutex_lock(&sched->lock);
    /* seq_cst: pairs with workers_deadline(). */
    STORE(sched->workers.keep_alive_ns, keep_alive_ns, SEQ_CST);
    STORE(sched->workers.core_timeout, core_timeout, SEQ_CST);
    idle_notify_sleepers(&sched->idle);
    pthread_mutex_unlock(&sched->lock);
}

/* relaxed: nobody writes to an inherited pool. */
void resize_like(struct sched *sched, const struct sched *inherited)
{
    const struct workers *old = &inherited->workers;
    size_t core = LOAD(old->core, RELAXED);
    /* A resize that states the maximum ends the elastic spares, so it is stated only if the
     * parent's was. A fork in mid-resize may show the new core size with the old maximum. */
    if (old->was_resized &&
        !(LOAD(old->spares.is_elastic, RELAXED) && resize_pool(sched, core, SKUA_AUTO)))
        resize_pool(sched, core, core > old->asked_max ? core : old->asked_max);
    resize_keep_alive(sched, LOAD(old->keep_alive_ns, RELAXED), LOAD(old->core_timeout, RELAXED));
}
