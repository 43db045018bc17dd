/* P10: skua_execute() keeps order, and its capacity to the job. */
#include "rig.h"
#include "shims.h"

#include <criterion/criterion.h>
#include <sched.h>

static skua_pool *open_bounded(size_t workers, size_t capacity, skua_policy policy)
{
    skua_config config = fixed_size(workers);
    config.queue_capacity = capacity;
    config.policy = policy;
    return open_pool_with(config);
}

Test(execute, capacity_is_exact_each_time_the_queue_fills)
{
    static const size_t capacities[] = {0, 1, 3, 64, 1000, 70001};
    FOR_EACH_WORKER_COUNT (workers) {
        for (size_t i = 0; i < LENGTH(capacities); i++) {
            size_t capacity = capacities[i];
            skua_pool *pool = open_bounded(workers, capacity, SKUA_ABORT);
            struct gate gates[2] = {GATE_INIT, GATE_INIT};
            unsigned runs = 0;
            for (size_t round = 0; round < LENGTH(gates); round++) {
                occupy(pool, workers, &gates[round]);
                size_t accepted = 0;
                while (accepted <= capacity && skua_execute(pool, count_job, &runs) == SKUA_OK)
                    accepted++;
                cr_assert_eq(accepted, capacity, "%zu of %zu", accepted, capacity);
                cr_assert_eq(skua_execute(pool, count_job, &runs), SKUA_FULL);
                gate_open(&gates[round]);
                POLL_UNTIL(__atomic_load_n(&runs, __ATOMIC_RELAXED) == (round + 1) * capacity &&
                           sound_sleepers == workers);
            }
            close_pool(pool);
            cr_assert_eq(runs, 2 * capacity);
        }
    }
}

Test(execute, a_hand_off_reaches_every_worker_that_parked_after_stealing)
{
    skua_config config = fixed_size(3);
    config.queue_capacity = 0;
    config.spin_ns = 0;
    skua_pool *pool = open_pool_with(config);
    struct gate gate;
    for (size_t round = test_size(200, 20000); round > 0; round--) {
        gate = (struct gate)GATE_INIT;
        occupy(pool, 3, &gate);
        gate_open(&gate);
        check_tree(pool, 1000);
        POLL_UNTIL(sound_sleepers == 3);
    }
    close_pool(pool);
}

Test(execute, a_pool_grows_past_its_core_only_when_the_queue_is_full)
{
    skua_config config = fixed_size(3);
    config.core_threads = 1;
    config.queue_capacity = 5;
    skua_pool *pool = open_pool_with(config);
    struct gate gate = GATE_INIT;
    unsigned runs = 0;
    occupy(pool, 1, &gate);
    for (int i = 0; i < 5; i++)
        give_job(pool, count_job, &runs);
    cr_assert_eq(thread_supply.requests, 1);
    occupy(pool, 2, &gate);
    cr_assert_eq(skua_execute(pool, count_job, &runs), SKUA_FULL);
    gate_open(&gate);
    close_pool(pool);
    cr_assert_eq(runs, 5);
}

enum {
    PRODUCERS = 4,
    JOBS_EACH = 2000
};

static skua_pool *shared_pool;
static atomic_size_t producer_count;
static size_t next_expected[PRODUCERS];

static void offer_until_accepted(int (*fn)(void *), void *arg)
{
    skua_status status;
    while ((status = skua_execute(shared_pool, fn, arg)) == SKUA_FULL)
        sched_yield();
    CHECK(status == SKUA_OK);
}

static int check_turn(void *ticket)
{
    size_t number = (uintptr_t)ticket;
    CHECK(next_expected[number % PRODUCERS]++ == number / PRODUCERS);
    return 0;
}

static void *produce_in_order(void *unused)
{
    size_t producer = producer_count++ % PRODUCERS;
    next_expected[producer] = 0;
    for (size_t i = 0; i < JOBS_EACH; i++)
        offer_until_accepted(check_turn, (void *)(i * PRODUCERS + producer));
    return unused;
}

Test(execute, one_free_worker_runs_each_producers_jobs_in_order)
{
    FOR_EACH_WORKER_COUNT (workers) {
        shared_pool = open_bounded(workers, workers == 2 ? SKUA_UNBOUNDED : 50, SKUA_BLOCK);
        struct gate gate = GATE_INIT;
        occupy(shared_pool, workers - 1, &gate);
        on_threads(PRODUCERS, produce_in_order, NULL);
        unsigned runs = 0;
        run_as_job(shared_pool, count_task, &runs);
        for (size_t i = 0; i < PRODUCERS; i++)
            cr_assert_eq(next_expected[i], JOBS_EACH);
        gate_open(&gate);
        close_pool(shared_pool);
    }
}

static void *produce_counted(void *counters)
{
    unsigned *own = (unsigned *)counters + producer_count++ % PRODUCERS * JOBS_EACH;
    for (size_t i = 0; i < JOBS_EACH; i++)
        offer_until_accepted(count_job, &own[i]);
    return NULL;
}

static void run_producers(size_t workers, size_t capacity, skua_policy policy)
{
    shared_pool = open_bounded(workers, capacity, policy);
    unsigned *counters = new_counters(PRODUCERS * JOBS_EACH);
    on_threads(PRODUCERS, produce_counted, counters);
    close_pool(shared_pool);
    check_counters(counters, PRODUCERS * JOBS_EACH);
}

Test(execute, every_accepted_job_runs_once_and_no_refused_one)
{
    FOR_EACH_WORKER_COUNT (workers) {
        run_producers(workers, 64, SKUA_ABORT);
        run_producers(workers, workers % 2, SKUA_BLOCK);
    }
}

static void *produce_one(void *runs)
{
    give_job(shared_pool, count_job, runs);
    producer_count++;
    return NULL;
}

Test(execute, block_holds_every_producer_until_there_is_room)
{
    FOR_EACH_WORKER_COUNT (workers) {
        shared_pool = open_bounded(workers, 1, SKUA_BLOCK);
        struct gate gate = GATE_INIT;
        occupy(shared_pool, workers, &gate);
        unsigned runs = 0;
        producer_count = 0;
        pthread_t producers[PRODUCERS];
        for (size_t i = 0; i < PRODUCERS; i++)
            producers[i] = launch(produce_one, &runs);
        POLL_UNTIL(sound_sleepers == PRODUCERS - 1 && producer_count == 1);
        cr_assert_eq(runs, 0);
        gate_open(&gate);
        for (size_t i = 0; i < PRODUCERS; i++)
            await(producers[i]);
        close_pool(shared_pool);
        cr_assert_eq(runs, PRODUCERS);
    }
}

Test(execute, a_null_function_is_invalid)
{
    cr_assert_eq(skua_execute(NULL, NULL, NULL), SKUA_INVALID);
}
