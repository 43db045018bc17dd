#include "os/rcu.h"

#include "os/process.h"
#include "os/race.h"
#include "os/read_counts.h"
#include "os/thread_local.h"

#include <pthread.h>
#include <urcu/urcu-bp.h>

/* liburcu orders readers before the end of a grace period, out of the race detector's sight. */
static char grace_period;

static THREAD_LOCAL bool is_registered;

void rcu_register_worker(void)
{
    if (process_has_lost_threads())
        return;
    process_defer_forks();
    urcu_bp_register_thread();
    process_allow_forks();
    is_registered = true;
}

bool rcu_is_registered(void)
{
    return is_registered;
}

void rcu_enter(void)
{
    if (is_registered)
        urcu_bp_read_lock();
    else
        read_counts_enter();
}

void rcu_leave(void)
{
    if (is_registered) {
        race_release(&grace_period);
        urcu_bp_read_unlock();
    } else {
        read_counts_leave();
    }
}

void rcu_wait_for_readers(void)
{
    read_counts_wait();
    if (process_has_lost_threads())
        return;
    urcu_bp_synchronize_rcu();
    race_acquire(&grace_period);
}

/* A worker that forks is not the child's worker (U2). */
static void forget_registration(void)
{
    is_registered = false;
}

BEFORE_THE_PROGRAM static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_registration);
}
