/* P3: a thread that is frozen at a random instruction stops nobody else.
 *
 * Waking and parking may block, so the workers here never park. A signal does the freezing.
 */
#include "rig.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>

enum {
    WORKERS = 3,
    PRODUCERS = 2,
    CAPACITY = 16,
    CHILDREN = 8
};

static skua_pool *pool;
static int (*job)(void *);
static pthread_t threads[WORKERS + PRODUCERS];
static struct gate enlisted = GATE_INIT;
static sem_t thaw;
static atomic_bool is_frozen;
static atomic_bool is_over;
static atomic_size_t accepted;
static atomic_size_t finished;

static void freeze(int signal_number)
{
    (void)signal_number;
    is_frozen = true;
    while (sem_wait(&thaw) != 0)
        continue;
    is_frozen = false;
}

static int enlist_worker(void *thread)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    CHECK(pthread_sigmask(SIG_UNBLOCK, &signals, NULL) == 0);
    *(pthread_t *)thread = pthread_self();
    gate_meet(&enlisted, WORKERS + 1);
    return 0;
}

static void *produce(void *unused)
{
    while (!is_over) {
        if (skua_execute(pool, job, NULL) == SKUA_OK)
            accepted++;
        else
            sched_yield();
    }
    return unused;
}

static void await_progress(void)
{
    size_t target = finished + 3 * CAPACITY;
    POLL_UNTIL(finished >= target);
}

static void freeze_each_thread_in_turn(void)
{
    CHECK(sem_init(&thaw, 0, 0) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = freeze}, NULL) == 0);
    skua_config config = fixed_size(WORKERS);
    config.queue_capacity = CAPACITY;
    config.spin_ns = SKUA_FOREVER;
    pool = open_pool_with(config);
    for (size_t i = 0; i < WORKERS; i++)
        give_job(pool, enlist_worker, &threads[i]);
    gate_meet(&enlisted, WORKERS + 1);
    for (size_t i = WORKERS; i < LENGTH(threads); i++)
        threads[i] = launch(produce, NULL);

    await_progress();
    for (size_t round = test_size(50, 10000); round > 0; round--) {
        CHECK(pthread_kill(threads[round % LENGTH(threads)], SIGUSR1) == 0);
        POLL_UNTIL(is_frozen);
        await_progress();
        CHECK(sem_post(&thaw) == 0);
        POLL_UNTIL(!is_frozen);
    }

    is_over = true;
    for (size_t i = WORKERS; i < LENGTH(threads); i++)
        await(threads[i]);
    close_pool(pool);
    cr_assert_eq(finished, accepted);
}

static int plain_job(void *unused)
{
    (void)unused;
    finished++;
    return 0;
}

Test(frozen, in_execute_or_take)
{
    job = plain_job;
    freeze_each_thread_in_turn();
}

/* One level only: a frozen thief then holds up one owner, and the third worker is free. */
static int forking_job(void *unused)
{
    unsigned counters[CHILDREN] = {0};
    skua_task tasks[CHILDREN];
    for (size_t i = 0; i < CHILDREN; i++)
        skua_spawn(&tasks[i], count_task, &counters[i]);
    for (size_t i = CHILDREN; i-- > 0;) {
        skua_sync(&tasks[i]);
        CHECK(counters[i] == 1);
    }
    return plain_job(unused);
}

Test(frozen, in_spawn_sync_or_steal)
{
    job = forking_job;
    freeze_each_thread_in_turn();
}
