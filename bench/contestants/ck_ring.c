/* ck_ring.c: a pool on Concurrency Kit's ring for many producers and consumers. Threads that find
 * it empty or full spin briefly, and then sleep on an event count. */
#include "harness/contestant.h"
#include "harness/support.h"

#include <ck_ec.h>
#include <ck_ring.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS_BEFORE_SLEEP = 500,
    SPINS_BEFORE_YIELD = 50,
    /* Producers that met a full ring sleep until it is this empty, so one wake-up buys many jobs.
     */
    LOW_WATER = QUEUE_CAPACITY / 2
};

struct job {
    job_fn *fn;
    void *arg;
};

CK_RING_PROTOTYPE(job, job)

static struct {
    alignas(CACHE_LINE) struct ck_ring ring;
    alignas(CACHE_LINE) struct job slots[QUEUE_CAPACITY];
    alignas(CACHE_LINE) struct ck_ec32 arrivals;
    alignas(CACHE_LINE) struct ck_ec32 room;
    atomic_bool room_wanted;
} pool;

static int read_clock(const struct ck_ec_ops *ops, struct timespec *now)
{
    (void)ops;
    return clock_gettime(CLOCK_MONOTONIC, now);
}

static void sleep_on(const struct ck_ec_wait_state *state, const uint32_t *word, uint32_t expected,
                     const struct timespec *deadline)
{
    (void)state;
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, deadline, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

static void wake_all(const struct ck_ec_ops *ops, const uint32_t *word)
{
    (void)ops;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static const struct ck_ec_mode mode = {
    .ops = &(const struct ck_ec_ops){.gettime = read_clock,
                                     .wait32 = sleep_on,
                                     .wake32 = wake_all,
                                     .busy_loop_iter = SPINS_BEFORE_SLEEP},
};

static void await_room(void)
{
    uint32_t seen = ck_ec32_value(&pool.room);
    atomic_store(&pool.room_wanted, true);
    /* seq_cst: pairs with the fence in offer_room(). Either we see a worker's dequeue, or it sees
     * our wish. */
    atomic_thread_fence(memory_order_seq_cst);
    if (ck_ring_size(&pool.ring) > LOW_WATER)
        ck_ec32_wait(&pool.room, &mode, seen, NULL);
}

static void offer_room(void)
{
    /* Pairs with the fence in await_room(). It is free where the dequeue's CAS is a fence. */
    ck_pr_fence_atomic_load();
    if (atomic_load(&pool.room_wanted) && ck_ring_size(&pool.ring) <= LOW_WATER &&
        atomic_exchange(&pool.room_wanted, false))
        ck_ec32_inc(&pool.room, &mode);
}

static struct job take_job(void)
{
    struct job job;
    while (!ck_ring_dequeue_mpmc_job(&pool.ring, pool.slots, &job)) {
        uint32_t seen = ck_ec32_value(&pool.arrivals);
        if (ck_ring_dequeue_mpmc_job(&pool.ring, pool.slots, &job))
            break;
        ck_ec32_wait(&pool.arrivals, &mode, seen, NULL);
    }
    offer_room();
    return job;
}

static void *work(void *unused)
{
    for (;;) {
        struct job job = take_job();
        job.fn(job.arg);
    }
    return unused;
}

static void start(const struct trial *trial)
{
    ck_ring_init(&pool.ring, QUEUE_CAPACITY);
    for (unsigned i = 0; i < trial->threads; i++)
        pthread_detach(start_thread(work, NULL));
}

/* Producers commit in the order in which they reserved. The ring's own wait for that only spins,
 * which costs a time slice for each job once producers outnumber the CPUs. */
static void await_turn(unsigned ticket)
{
    for (unsigned spins = 0; ck_pr_load_uint(&pool.ring.p_tail) != ticket; spins++) {
        if (spins < SPINS_BEFORE_YIELD)
            ck_pr_stall();
        else
            sched_yield();
    }
}

static void execute(job_fn *job, void *arg)
{
    unsigned ticket;
    struct job *slot;
    while (!(slot = ck_ring_enqueue_reserve_mpmc_job(&pool.ring, pool.slots, &ticket)))
        await_room();
    *slot = (struct job){job, arg};
    await_turn(ticket);
    ck_ring_enqueue_commit_mpmc(&pool.ring, ticket);
    ck_ec32_inc(&pool.arrivals, &mode);
}

struct contestant this_contestant(void)
{
    return (struct contestant){.start = start, .execute = execute};
}
