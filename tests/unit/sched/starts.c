/* A thread starts outside the scheduler's lock, so the pool goes on meanwhile. These tests hold the
 * starter at the end of pthread_create(), where it has yet to count the new worker. */
#include "rig.h"
#include "shims.h"

#include "sched/sched.h"
#include "sched/this_thread.h"

#include <criterion/criterion.h>

static struct gate start_gate = GATE_INIT;

struct starter {
    skua_pool *pool;
    int (*fn)(void *);
    void *arg;
    skua_status status;
};

static void wait_at_start_gate(void)
{
    gate_wait(&start_gate);
}

static void *submit(void *arg)
{
    struct starter *starter = arg;
    starter->status = skua_execute(starter->pool, starter->fn, starter->arg);
    return NULL;
}

static void *submit_and_be_held(void *starter)
{
    after_starting = wait_at_start_gate;
    return submit(starter);
}

static pthread_t hold_a_start(struct starter *starter)
{
    pthread_t thread = launch(submit_and_be_held, starter);
    gate_await_arrivals(&start_gate, 1);
    return thread;
}

/* Whether a thread has been waiting for the start since `locks_before`. It keeps taking the lock.
 */
static bool start_is_awaited(size_t locks_before)
{
    return locks_taken > locks_before + 20;
}

static int wait_at_gate(void *gate)
{
    gate_wait(gate);
    return 0;
}

Test(starts, a_failure_lets_go_a_producer_that_counted_on_it)
{
    skua_config config = fixed_size(1);
    config.queue_capacity = 0;
    config.policy = SKUA_BLOCK;
    config.spin_ns = 0;
    unsigned runs = 0;
    struct starter first = {open_pool_with(config), count_job, &runs, SKUA_OK};
    struct starter second = first;

    supply_limit(&thread_supply, 1); /* for the test's own thread */
    pthread_t first_thread = hold_a_start(&first);
    supply_limit(&thread_supply, 1);
    pthread_t second_thread = launch(submit, &second);
    POLL_UNTIL(sound_sleepers == 1);
    gate_open(&start_gate);
    await(first_thread);
    await(second_thread);
    close_pool(first.pool);
    cr_assert(first.status == SKUA_NO_RESOURCES && second.status == SKUA_NO_RESOURCES);
    cr_assert_eq(runs, 0);
}

Test(starts, a_worker_that_is_not_yet_counted_keeps_to_a_lowered_maximum)
{
    skua_pool *pool = open_pool(2);
    struct gate old_job = GATE_INIT;
    struct gate new_job = GATE_INIT;
    struct gate queued_job = GATE_INIT;
    occupy(pool, 1, &old_job);
    struct starter starter = {pool, wait_at_gate, &new_job, SKUA_OK};
    pthread_t thread = hold_a_start(&starter);
    gate_await_arrivals(&new_job, 1);
    CHECK(skua_pool_resize(pool, 1, 1) == SKUA_OK);
    give_job(pool, wait_at_gate, &queued_job);

    size_t locks_before = locks_taken;
    gate_open(&new_job);
    POLL_UNTIL(gate_arrivals(&queued_job) > 0 || start_is_awaited(locks_before));
    gate_open(&start_gate);
    await(thread);
    cr_assert_eq(gate_arrivals(&queued_job), 0);
    gate_open(&old_job);
    gate_open(&queued_job);
    close_pool(pool);
}

static struct gate inner_job_is_over = GATE_INIT;

static int submit_without_a_thread(void *status)
{
    static unsigned runs;
    supply_limit(&thread_supply, 0);
    *(skua_status *)status = skua_execute(NULL, count_job, &runs);
    gate_arrive(&inner_job_is_over);
    return 0;
}

Test(starts, a_pool_whose_first_worker_is_not_yet_counted_is_full_and_not_threadless)
{
    skua_config config = fixed_size(2);
    config.queue_capacity = 0;
    skua_status inner = SKUA_OK;
    struct starter starter = {open_pool_with(config), submit_without_a_thread, &inner, SKUA_OK};
    size_t locks_before = locks_taken;
    pthread_t thread = hold_a_start(&starter);
    POLL_UNTIL(gate_arrivals(&inner_job_is_over) > 0 || start_is_awaited(locks_before));
    gate_open(&start_gate);
    await(thread);
    gate_await_arrivals(&inner_job_is_over, 1);
    close_pool(starter.pool);
    cr_assert_eq(inner, SKUA_FULL);
}

static struct sched *watched;

static int block_with_a_job_queued(void *gate)
{
    static unsigned runs;
    watched = this_thread.current->sched;
    supply_limit(&thread_supply, 0);
    give_job(NULL, count_job, &runs);
    return skua_blocking(wait_at_gate, gate);
}

static int block_at_gate(void *gate)
{
    return skua_blocking(wait_at_gate, gate);
}

/* Nobody would try for that stand-in again, so waiters must go on running jobs themselves. */
Test(starts, a_success_does_not_hide_a_failure_that_came_while_it_was_under_way)
{
    skua_config config = skua_config_cpu();
    config.core_threads = 2;
    struct gate gate = GATE_INIT;
    struct starter starter = {open_pool_with(config), block_with_a_job_queued, &gate, SKUA_OK};
    give_job(starter.pool, block_at_gate, &gate);
    gate_await_arrivals(&gate, 1);
    pthread_t thread = hold_a_start(&starter);
    gate_await_arrivals(&gate, 2);
    CHECK(spares_is_saturated(watched, NULL));
    gate_open(&start_gate);
    await(thread);
    cr_assert(spares_is_saturated(watched, NULL));
    gate_open(&gate);
    close_pool(starter.pool);
}

static size_t starts_seen;

/* It would wait for ever for a lock that this thread holds. */
static void take_the_lock(void)
{
    pthread_mutex_lock(&watched->lock);
    pthread_mutex_unlock(&watched->lock);
    starts_seen++;
}

static void start_workers_in_each_way(void *pool)
{
    watched = this_thread.current->sched;
    after_starting = take_the_lock;
    struct gate gate = GATE_INIT;
    occupy(pool, 1, &gate);
    unsigned runs = 0;
    skua_task task;
    skua_spawn(&task, count_task, &runs);
    skua_sync(&task);
    CHECK(starts_seen == 2 && skua_pool_prestart(pool, 1) == 1 && starts_seen == 3);
    after_starting = NULL;
    gate_open(&gate);
    POLL_UNTIL(skua_pool_stats(pool).active_jobs == 0);
}

Test(starts, hold_no_lock)
{
    skua_pool *pool = open_pool(MOST_WORKERS);
    skua_run(pool, start_workers_in_each_way, pool);
    close_pool(pool);
}

static atomic_size_t hook_calls;

static int fail_after_the_first(void *unused)
{
    (void)unused;
    return hook_calls++ > 0;
}

static int outlast_a_failed_worker(void *pool)
{
    POLL_UNTIL(skua_pool_get_state(pool) != SKUA_POOL_RUNNING);
    check_tree(NULL, 2);
    POLL_UNTIL(hook_calls > 1 && skua_pool_stats(pool).threads == 1);
    return 0;
}

Test(starts, a_worker_whose_hook_fails_does_not_linger_in_a_closing_pool)
{
    skua_config config = fixed_size(2);
    config.hooks.worker_start = fail_after_the_first;
    skua_pool *pool = open_pool_with(config);
    give_job(pool, outlast_a_failed_worker, pool);
    close_pool(pool);
}
