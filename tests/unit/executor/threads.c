/* threads.c: how workers are set up, and what happens when none can start. */
#include "probe.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <signal.h>

static int read_signal_mask(void *mask)
{
    return pthread_sigmask(SIG_BLOCK, NULL, mask);
}

Test(threads, leave_open_only_fault_signals_and_those_asked_for)
{
    skua_config config = shape(1, 1, 1);
    config.open_signals = SKUA_SIGNAL(SIGPROF) | SKUA_SIGNAL(SIGRTMAX);
    skua_pool *pool = open_pool_with(config);
    sigset_t mask;
    in_job(pool, read_signal_mask, &mask);
    CHECK(!sigismember(&mask, SIGPROF) && !sigismember(&mask, SIGRTMAX));
    CHECK(!sigismember(&mask, SIGSEGV) && sigismember(&mask, SIGINT));
    CHECK(read_signal_mask(&mask) == 0 && !sigismember(&mask, SIGINT));
    close_pool(pool);
}

static int read_affinity(void *set)
{
    return sched_getaffinity(0, sizeof(cpu_set_t), set);
}

Test(threads, stay_on_the_listed_cpus)
{
    cpu_set_t set;
    CHECK(read_affinity(&set) == 0);
    unsigned last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &set))
        last--;
    unsigned cpus[] = {last};
    skua_config config = shape(1, 1, 1);
    config.cpus = cpus;
    config.cpu_count = 1;
    skua_pool *pool = open_pool_with(config);
    cpus[0]++; /* the list was copied */
    in_job(pool, read_affinity, &set);
    CHECK(CPU_COUNT(&set) == 1 && CPU_ISSET(last, &set));
    CHECK(skua_config_error(&config));
    close_pool(pool);
}

Test(threads, are_pinned_in_turn)
{
    cpu_set_t allowed;
    CHECK(read_affinity(&allowed) == 0);
    size_t count = (size_t)CPU_COUNT(&allowed);
    skua_config config = shape(count, count, 1);
    config.pin_workers = true;
    skua_pool *pool = open_pool_with(config);
    for (size_t i = 0; i < count; i++) {
        cpu_set_t own;
        in_job(pool, read_affinity, &own);
        CHECK(CPU_COUNT(&own) == 1);
        CPU_XOR(&allowed, &allowed, &own);
    }
    CHECK(CPU_COUNT(&allowed) == 0);
    close_pool(pool);
}

Test(no_thread, a_pool_without_workers_refuses_and_recovers)
{
    skua_config configs[] = {shape(1, 1, 1), shape(0, 1, 1), shape(0, 1, 0), skua_config_io(2),
                             skua_config_single()};
    for (size_t i = 0; i < LENGTH(configs); i++) {
        skua_pool *pool = open_pool_with(configs[i]);
        struct probe probe = {0};
        supply_limit(&thread_supply, 0);
        CHECK(offer(pool, &probe) == SKUA_NO_RESOURCES);
        CHECK(skua_pool_prestart(pool, 1) == 0);
        check_load(pool, 0, 0);
        CHECK(skua_await_idle(pool, 0) == SKUA_OK);
        supply_restore(&thread_supply);
        give(pool, &probe);
        expect(&probe, SKUA_OK);
        close_pool(pool);
    }
}

Test(no_thread, a_pool_with_a_worker_queues_and_then_is_full)
{
    struct full full;
    supply_limit(&thread_supply, 1);
    fill_with(&full, shape(2, 4, 1));
    struct probe extra = {0};
    CHECK(offer(full.pool, &extra) == SKUA_FULL);
    CHECK(skua_pool_resize(full.pool, 4, 4) == SKUA_OK);
    CHECK(offer(full.pool, &extra) == SKUA_FULL);
    check_load(full.pool, 1, 1);
    finish(&full, SKUA_OK);
}
