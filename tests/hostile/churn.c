/* Pools and visiting threads that come and go, and counters that wrap, leave nothing behind. */
#include "tour.h"

#include "api/pool.h"
#include "support/check.h"
#include "support/deques.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/threads.h"

#include <criterion/criterion.h>
#include <malloc.h>
#include <pthread.h>

enum {
    CROWD = 50, /* more visitors than a pool keeps contexts for */
    ALLOWED_GROWTH_BYTES = 4 << 20
};

static size_t heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static skua_pool *open_pool(size_t workers)
{
    skua_config config = skua_config_fixed(workers);
    config.stack_size = 256 << 10;
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static void count_task(void *count)
{
    ++*(atomic_size_t *)count;
}

static int count_job(void *count)
{
    count_task(count);
    return 0;
}

static void count_twice(void *count)
{
    skua_join(count_task, count, count_task, count);
}

/* Destroy meets workers that are starting, searching, parking and asleep. */
Test(churn, pools_are_created_and_destroyed)
{
    size_t threads = thread_count();
    for (size_t round = 0; round < test_size(2000, 100000); round++) {
        size_t workers = round % 100 == 0 ? 64 : 1 + round % 2 * 3;
        skua_pool *pool = open_pool(workers);
        atomic_size_t count = 0;
        if (round % 5 == 0)
            CHECK(skua_pool_prestart(pool, workers) == workers);
        CHECK(skua_execute(pool, count_job, &count) == SKUA_OK);
        skua_run(pool, count_twice, &count);
        if (round % 3 == 0)
            CHECK(skua_await_idle(pool, SKUA_FOREVER) == SKUA_OK);
        CHECK(skua_pool_destroy(pool) == SKUA_OK);
        CHECK(count == 3);
    }
    POLL_UNTIL(thread_count() <= threads);
}

Test(churn, a_pool_outlives_its_neighbour)
{
    skua_pool *first = open_pool(2);
    skua_pool *second = open_pool(2);
    tour_jobs(first);
    tour_jobs(second);
    CHECK(skua_pool_destroy(first) == SKUA_OK);
    tour_jobs(second);
    tour_tasks(second);
    cr_assert_eq(skua_pool_destroy(second), SKUA_OK);
}

/* --- Visitors --- */

static pthread_barrier_t all_inside;
static atomic_size_t visits;

static void meet_inside(void *unused)
{
    skua_task task;
    skua_spawn(&task, count_twice, &visits);
    pthread_barrier_wait(&all_inside);
    skua_sync(&task);
    (void)unused;
}

static void *visit(void *pool)
{
    skua_run(pool, meet_inside, NULL);
    return NULL;
}

static void send_a_crowd(skua_pool *pool)
{
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, 256 << 10) == 0);
    pthread_t threads[CROWD];
    for (size_t i = 0; i < CROWD; i++)
        CHECK(pthread_create(&threads[i], &attributes, visit, pool) == 0);
    for (size_t i = 0; i < CROWD; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(pthread_attr_destroy(&attributes) == 0);
}

Test(churn, visitors_come_and_go_by_the_thousand)
{
    CHECK(pthread_barrier_init(&all_inside, NULL, CROWD) == 0);
    skua_pool *pool = open_pool(3);
    send_a_crowd(pool);
    size_t bytes = heap_bytes();
    size_t crowds = test_size(60, 4000);
    for (size_t i = 1; i < crowds; i++)
        send_a_crowd(pool);
    POLL_UNTIL(heap_bytes() <= bytes + ALLOWED_GROWTH_BYTES);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    cr_assert_eq(visits, 2 * CROWD * crowds);
}

/* --- A whole pool across the wrap of its indices --- */

static uint64_t wrap;

static void move_deque_below_the_wrap(void *unused)
{
    (void)unused;
    struct deque *deque = &this_thread.current->victim.deque;
    start_deque_at(deque, wrap - CHUNK_SLOTS);
    /* An event count keeps 31 bits. */
    ck_ec32_init(&this_thread.current->victim.event_count.count, INT32_MAX - 1);
}

static void move_queue_below_the_wrap(struct injector *injector)
{
    struct queue *queue = &injector->priorities.normal;
    uint64_t size = queue->oldest->size;
    free(queue->oldest);
    queue->first = queue->oldest = queue->newest = ring_create(size, wrap / size - 1);
    CHECK(queue->first);

    uint64_t shift = wrap - 100 * PERMIT;
    injector->permits.taken += shift;
    injector->permits.granted += shift;
    injector->permits.granted_seen += shift;
    injector->permits.departed[0].count += shift;
}

/* Where a counter changes sign or wraps, whole or as a cell or a slot holds it. */
Test(churn, indices_wrap_under_a_whole_pool)
{
    static const unsigned wrap_bits[] = {32, 59, 60, 61, 62, 63, 64};
    for (size_t i = 0; i < sizeof wrap_bits / sizeof *wrap_bits; i++) {
        wrap = UINT64_C(2) << (wrap_bits[i] - 1);
        skua_config config = skua_config_fixed(3);
        config.queue_capacity = 64;
        skua_pool *pool;
        CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
        move_queue_below_the_wrap(&pool->executor.injector);
        skua_run(pool, move_deque_below_the_wrap, NULL);
        for (int round = 0; round < 5; round++)
            tour_tasks(pool);
        for (int round = 0; round < 60; round++)
            tour_jobs(pool);
        cr_assert(
            precedes(wrap, LOAD(pool->executor.injector.priorities.normal.first->tail, RELAXED)));
        CHECK(skua_pool_destroy(pool) == SKUA_OK);
    }
}
