#include "os/rcu.h"

#include "os/process.h"
#include "os/race.h"

#include <urcu/urcu-bp.h>

/* liburcu orders readers before the end of a grace period, out of the race detector's sight. */
static char grace_period;

bool rcu_can_wait(void)
{
    return process_generation == 0;
}

void rcu_enter(void)
{
    if (rcu_can_wait())
        urcu_bp_read_lock();
}

void rcu_leave(void)
{
    if (rcu_can_wait()) {
        race_release(&grace_period);
        urcu_bp_read_unlock();
    }
}

void rcu_wait_for_readers(void)
{
    urcu_bp_synchronize_rcu();
    race_acquire(&grace_period);
}
