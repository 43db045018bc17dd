/* P5: the pool of callers that name none. Each test is a new process, with none made yet. */
#include "../sched/rig.h"

#include <criterion/criterion.h>
#include <sched.h>

static size_t default_width(void)
{
    return skua_loop_participants(NULL, NULL);
}

static void forget_environment(void)
{
    set_skua_threads(NULL);
}

TestSuite(default_pool, .init = forget_environment);

Test(default_pool, is_as_wide_as_the_cpus)
{
    cr_assert_eq(default_width(), skua_cpu_count());
}

Test(default_pool, takes_a_spawn_from_outside_any_pool)
{
    skua_config config = fixed_size(8);
    config.name = "mine";
    cr_assert_eq(skua_default_pool_configure(&config), SKUA_OK);
    for (int round = 0; round < 5; round++)
        meet_children(&(size_t){8});
    cr_assert_geq(thread_count_named("mine-"), 7);
    cr_assert_eq(pool_threads(), 0);
}

Test(default_pool, can_be_configured_once_and_only_before_use)
{
    skua_config config = fixed_size(3);
    config.spin_ns = -1;
    cr_assert_eq(skua_default_pool_configure(&config), SKUA_INVALID);
    config.spin_ns = 0;
    cr_assert_eq(skua_default_pool_configure(&config), SKUA_OK);
    config = fixed_size(5);
    cr_assert_eq(skua_default_pool_configure(&config), SKUA_INVALID);
    cr_assert_eq(default_width(), 3);
}

Test(default_pool, a_first_spawn_settles_it)
{
    unsigned runs = 0;
    skua_join(count_task, &runs, count_task, &runs);
    cr_assert_eq(skua_default_pool_configure(NULL), SKUA_INVALID);
}

Test(default_pool, survives_a_destroy_of_null)
{
    check_tree(NULL, 1000);
    cr_assert_eq(skua_pool_destroy(NULL), SKUA_OK);
    unsigned runs = 0;
    run_as_job(NULL, count_task, &runs);
    cr_assert_eq(runs, 1);
}

static atomic_int configured;

static void *race_to_configure(void *gate)
{
    skua_config config = fixed_size(3);
    gate_meet(gate, 16);
    configured += skua_default_pool_configure(&config) == SKUA_OK;
    check_tree(NULL, 1000);
    return NULL;
}

Test(default_pool, one_of_many_racing_configurations_wins)
{
    on_threads(16, race_to_configure, &(struct gate)GATE_INIT);
    cr_assert_eq(configured, 1);
}

static void sync_in_a_destructor(void *runs)
{
    skua_join(count_task, runs, count_task, runs);
}

static void *spawn_and_exit(void *key)
{
    static unsigned runs;
    skua_join(count_task, &runs, count_task, &runs);
    CHECK(pthread_setspecific(*(pthread_key_t *)key, &runs) == 0);
    return &runs;
}

Test(default_pool, serves_threads_that_come_and_go_to_their_last_destructor)
{
    check_tree(NULL, 10); /* so that the library's key is the older, and its destructor first */
    pthread_key_t key;
    cr_assert_eq(pthread_key_create(&key, sync_in_a_destructor), 0);
    void *runs = NULL;
    for (int round = 0; round < 200; round++)
        cr_assert_eq(pthread_join(launch(spawn_and_exit, &key), &runs), 0);
    cr_assert_eq(*(unsigned *)runs, 4 * 200);
}

Test(default_pool, has_a_worker_on_a_single_cpu)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    cr_assert_eq(sched_setaffinity(0, sizeof cpus, &cpus), 0);
    unsigned runs = 0;
    run_as_job(NULL, count_task, &runs);
    cr_assert_eq(runs, 1);
    cr_assert_eq(default_width(), 1);
}

Test(default_pool, follows_skua_threads)
{
    set_skua_threads("7");
    cr_assert_eq(default_width(), 7);
}

Test(default_pool, ignores_nonsense_in_skua_threads)
{
    set_skua_threads("7 threads");
    cr_assert_eq(default_width(), skua_cpu_count());
    check_tree(NULL, 1000);
}
