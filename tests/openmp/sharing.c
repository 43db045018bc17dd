/* sharing.c: regions share a process, and its threads, with Skua and with each other. */
#include "harness.h"

#include "support/gate.h"
#include "support/poll.h"
#include "support/sizes.h"
#include "support/threads.h"

#include <omp.h>
#include <pthread.h>
#include <skua.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    LEADERS = 4,
    JOBS = 12
};

static _Thread_local bool is_worker;

static int own_number;
#pragma omp threadprivate(own_number)

static void run_region(int size)
{
    atomic_int arrivals = 0;
#pragma omp parallel num_threads(size)
    {
        arrivals++;
#pragma omp barrier
        CHECK(arrivals == size);
    }
}

static void mark_worker(void *unused)
{
    (void)unused;
    is_worker = true;
}

/* A worker that is slow to come is passed over, so the caller tries again with a new leader. */
static void *count_workers_in_region(void *count)
{
#pragma omp parallel num_threads(WORKERS)
    *(atomic_int *)count += is_worker;
    return NULL;
}

static void on_new_thread(void *(*fn)(void *), void *arg)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, fn, arg) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static bool members_are_workers(void)
{
    atomic_int count = 0;
    on_new_thread(count_workers_in_region, &count);
    return count == WORKERS - 1;
}

static void regions_run_on_the_default_pools_workers(void)
{
    CHECK(skua_pool_prestart(NULL, WORKERS) == WORKERS);
    CHECK(skua_on_each_worker(NULL, mark_worker, NULL) == SKUA_OK);
    POLL_UNTIL(members_are_workers());
}

static void *lead_wide_region(void *threads)
{
    run_region(4 * WORKERS);
    *(size_t *)threads = thread_count();
    return NULL;
}

static void an_exiting_thread_frees_its_threads(void)
{
    size_t before = thread_count();
    for (int round = 0; round < 5; round++) {
        size_t during;
        on_new_thread(lead_wide_region, &during);
        CHECK(during >= before + 2 * WORKERS);
        POLL_UNTIL(thread_count() <= before);
    }
}

/* All the leaders' regions are under way at once, and each keeps its own threadprivate values. */
static void *lead_beside_others(void *gate)
{
    static atomic_int leaders;
    int first = 1000 * ++leaders;
#pragma omp parallel
    {
        own_number = first + omp_get_thread_num();
        gate_meet(gate, LEADERS * (size_t)omp_get_num_threads());
    }
    for (size_t round = test_size(50, 2000); round > 0; round--) {
#pragma omp parallel
        CHECK(own_number == first + omp_get_thread_num());
    }
    return NULL;
}

static void application_threads_lead_at_once(void)
{
    struct gate gate = GATE_INIT;
    pthread_t threads[LEADERS];
    for (int i = 0; i < LEADERS; i++)
        CHECK(pthread_create(&threads[i], NULL, lead_beside_others, &gate) == 0);
    for (int i = 0; i < LEADERS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* While the target runs, threads 2 and 3 are idle, but are not for the taking. */
static void *lead_around_target(void *had_workers)
{
    atomic_int workers = 0;
#pragma omp parallel num_threads(1 + WORKERS)
    workers += is_worker;
    pid_t outer[1 + WORKERS];
#pragma omp parallel num_threads(1 + WORKERS)
    outer[omp_get_thread_num()] = gettid();
    pid_t inner = 0;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
#pragma omp target map(from : inner)
#pragma omp parallel num_threads(2)
        if (omp_get_thread_num() == 1)
            inner = gettid();
    }
    CHECK(inner != 0 && inner != outer[2] && inner != outer[3]);
    *(bool *)had_workers = workers == WORKERS;
    return NULL;
}

static bool has_led_workers_around_target(void)
{
    bool had_workers;
    on_new_thread(lead_around_target, &had_workers);
    return had_workers;
}

static void a_region_in_a_target_takes_no_thread_of_another(void)
{
    for (int round = 0; round < 5; round++)
        POLL_UNTIL(has_led_workers_around_target());
}

static int lead_as_job(void *gate)
{
    gate_meet(gate, WORKERS);
    run_region(omp_get_max_threads());
    return 0;
}

static void await(skua_future *future)
{
    int code = -1;
    CHECK(skua_future_get(future, SKUA_FOREVER, &code) == SKUA_OK && code == 0);
    skua_future_release(future);
}

static void jobs_lead_while_no_worker_is_free(void)
{
    struct gate gate = GATE_INIT;
    skua_future *futures[JOBS];
    for (int i = 0; i < JOBS; i++)
        CHECK(skua_submit(NULL, lead_as_job, &gate, &futures[i]) == SKUA_OK);
    for (int i = 0; i < JOBS; i++)
        await(futures[i]);
}

static void lead_as_loop_body(size_t begin, size_t end, void *count)
{
    run_region(2);
    *(atomic_size_t *)count += end - begin;
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static void members_use_skua(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel
    {
        atomic_size_t count = 0;
        skua_for(NULL, 0, 20, lead_as_loop_body, &count);
        CHECK(count == 20);
        skua_future *future;
        CHECK(skua_submit(NULL, do_nothing, NULL, &future) == SKUA_OK);
        await(future);
    }
}

int main(void)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.core_threads = WORKERS;
    CHECK(skua_default_pool_configure(&config) == SKUA_OK);
    RUN(regions_run_on_the_default_pools_workers);
    RUN(an_exiting_thread_frees_its_threads);
    RUN(application_threads_lead_at_once);
    RUN(a_region_in_a_target_takes_no_thread_of_another);
    RUN(jobs_lead_while_no_worker_is_free);
    RUN(members_use_skua);
}
