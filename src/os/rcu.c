#include "os/rcu.h"

#include "os/atomics.h"
#include "os/barrier.h"
#include "os/clock.h"
#include "os/event_count.h"
#include "os/process.h"
#include "os/race.h"
#include "os/read_counts.h"
#include "os/thread_local.h"

#include <pthread.h>
#include <sys/mman.h>
#include <urcu/urcu-bp.h>

/* Enough for liburcu to double its records of some thousands of threads. */
#define ROOM_TO_REGISTER ((size_t)1 << 20)

/* Far longer than any processor keeps a store to itself. */
#define STORES_DRAIN (10 * MILLISECOND)

/* liburcu's readers test this, inline, so it is part of its ABI. A build that insists on
 * membarrier has none. */
extern int urcu_bp_has_sys_membarrier __attribute__((weak));

/* liburcu orders readers before the end of a grace period, out of the race detector's sight. */
static char grace_period;

static THREAD_LOCAL enum {
    COUNTS,
    WILL_REGISTER, /* at its first read section, which one that only runs jobs may never have */
    REGISTERED
} reader;

void rcu_mark_worker(void)
{
    if (!process_has_lost_threads())
        reader = WILL_REGISTER;
}

void rcu_unmark_worker(void)
{
    reader = COUNTS;
}

bool rcu_is_registered(void)
{
    return reader == REGISTERED;
}

/* liburcu aborts if it cannot map a thread's record, so a worker that is short of memory counts. */
__attribute__((cold)) static void try_to_register(void)
{
    reader = COUNTS;
    void *room =
        mmap(NULL, ROOM_TO_REGISTER, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return;
    process_defer_forks();
    munmap(room, ROOM_TO_REGISTER);
    urcu_bp_register_thread();
    process_allow_forks();
    reader = REGISTERED;
}

void rcu_enter(void)
{
    if (reader == WILL_REGISTER)
        try_to_register();
    if (reader == REGISTERED)
        urcu_bp_read_lock();
    else
        read_counts_enter();
}

void rcu_leave(void)
{
    if (reader == REGISTERED) {
        race_release(&grace_period);
        urcu_bp_read_unlock();
    } else {
        read_counts_leave();
    }
}

/* liburcu asks for membarrier only when it is loaded, and aborts if a sandbox refuses it later. So
 * give it the mode that it would have chosen, and outwait the sections that began with no fence. */
static void make_readers_fence(void)
{
    if (!&urcu_bp_has_sys_membarrier || !urcu_bp_has_sys_membarrier)
        return;
    STORE(urcu_bp_has_sys_membarrier, 0, SEQ_CST); /* seq_cst: before the wait begins */
    struct event_count silent = {0};
    event_count_wait(&silent, event_count_epoch(&silent), clock_now() + STORES_DRAIN);
}

void rcu_wait_for_readers(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    read_counts_wait();
    if (process_has_lost_threads())
        return;
    if (!barrier_available() || !barrier_all_threads())
        pthread_once(&once, make_readers_fence);
    urcu_bp_synchronize_rcu();
    race_acquire(&grace_period);
}

/* A worker that forks is not the child's worker (U2). */
IN_FORKED_CHILD(rcu_unmark_worker)
