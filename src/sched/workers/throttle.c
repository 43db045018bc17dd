#include "sched/workers/throttle.h"

#include "inject/backpressure.h"
#include "sched/sched.h"

/* A pause only adds delay to a producer that waits for each result. So it is tried now and then,
 * and kept up only while it leads to long streaks. */
#define WORTHWHILE_STREAK 12
#define IDLES_PER_TRIAL 64

/* A pool that is told to spin this long does so even on a shared CPU. */
#define DELIBERATE_SPIN MILLISECOND

/* About what it costs to take a job from under another core. */
#define TINY_JOB_NS 150
#define BATCHES_TO_SIT_OUT 8

bool throttle_pause(struct worker *worker, struct spin *spin)
{
    struct sched *sched = worker_sched(worker);
    size_t streak = worker->streak;
    worker->streak = 0;
    if (streak == 0)
        return true;
    if (streak < WORTHWHILE_STREAK && worker->until_pause-- > 0)
        return !spin_shares_cpu() || sched->spin_ns >= DELIBERATE_SPIN;
    worker->until_pause = IDLES_PER_TRIAL;
    injector_add_idle_permit(sched->injector, &worker->consumer);
    spin_for(spin, backpressure_batch_ns(sched->injector, sched->spin_ns));
    return true;
}

void throttle_after_contended_job(struct worker *worker, int64_t start)
{
    struct sched *sched = worker_sched(worker);
    struct spin spin = spin_begin();
    if (spin.now - start >= TINY_JOB_NS || !injector_has_jobs(sched->injector))
        return;
    /* Somebody has to stay. relaxed: it only picks who. */
    if (FETCH_ADD(sched->sitting_out, 1, RELAXED) + 1 < idle_awake(idle_word(&sched->idle)))
        spin_for(&spin,
                 BATCHES_TO_SIT_OUT * backpressure_batch_ns(sched->injector, sched->spin_ns));
    FETCH_SUB(sched->sitting_out, 1, RELAXED);
    worker->streak = 0; /* the next take is overtaken in any case */
}
