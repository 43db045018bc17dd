#include "sched/workers/throttle.h"

#include "inject/backpressure.h"
#include "sched/sched.h"
#include "sync/tuning.h"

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
