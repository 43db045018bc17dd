#include "sched/sched.h"

#include "os/barrier.h"
#include "os/process.h"

bool sched_init(struct sched *sched, const skua_config *config, unsigned cpus,
                const struct sched_client *client)
{
    if (!inbox_init(&sched->inbox, config->queue_capacity, config->timing, client->place_of))
        return false;
    barrier_setup();
    sched->client = *client;
    sched->spin_ns = config->spin_ns;
    sched->process_generation = process_generation;
    pthread_mutex_init(&sched->lock, NULL);
    crew_init(&sched->crew, config, cpus);
    reaper_init(&sched->reaper, &sched->crew.settings);
    return true;
}

void sched_shut_down(struct sched *sched)
{
    guests_enter(sched); /* once the pool has ended, another thread may destroy it */
    pthread_mutex_lock(&sched->lock);
    inbox_close(&sched->inbox);
    /* seq_cst: pairs with crew_deadline(). A worker that parks after the ring below sees it. */
    STORE(sched->crew.closing, true, SEQ_CST);
    idle_ring_sleepers(sched);
    spares_ring_standby(&sched->crew.spares);
    pthread_mutex_unlock(&sched->lock);
    crew_check_end(sched);
    guests_leave(sched);
}

void sched_destroy(struct sched *sched)
{
    inbox_destroy(&sched->inbox);
    reaper_destroy(&sched->reaper);
    visitors_destroy(&sched->visitors);
    table_destroy(&sched->table);
    crew_destroy(&sched->crew);
    pthread_mutex_destroy(&sched->lock);
}
