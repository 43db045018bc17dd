#include "sched/sched.h"

#include "os/barrier.h"
#include "os/process.h"

bool sched_init(struct sched *sched, const skua_config *config, unsigned cpus,
                const struct sched_client *client)
{
    if (!injector_init(&sched->injector, config->queue_capacity, config->timing, client->place_of))
        return false;
    barrier_setup();
    sched->client = *client;
    sched->spin_ns = config->spin_ns;
    sched->process_generation = process_generation;
    pthread_mutex_init(&sched->lock, NULL);
    workers_init(&sched->workers, config, cpus);
    reaper_init(&sched->reaper, &sched->workers.settings);
    return true;
}

void sched_shut_down(struct sched *sched)
{
    guests_enter(sched); /* once the pool has ended, another thread may destroy it */
    pthread_mutex_lock(&sched->lock);
    injector_close(&sched->injector);
    /* seq_cst: pairs with workers_deadline(). A worker that parks after the notification below sees
     * it. */
    STORE(sched->workers.closing, true, SEQ_CST);
    idle_notify_sleepers(sched);
    spares_notify_standby(&sched->workers.spares);
    pthread_mutex_unlock(&sched->lock);
    workers_check_end(sched);
    guests_leave(sched);
}

void sched_destroy(struct sched *sched)
{
    injector_destroy(&sched->injector);
    reaper_destroy(&sched->reaper);
    visitors_destroy(&sched->visitors);
    table_destroy(&sched->table);
    workers_destroy(&sched->workers);
    pthread_mutex_destroy(&sched->lock);
}
