/* What a pool's config accepts, and how it names what it does not. */
#include "../sched/rig.h"
#include "api/pool.h"

#include <criterion/criterion.h>
#include <string.h>

static void assert_refused(const skua_config *config, const char *cause)
{
    skua_pool *pool = (skua_pool *)&pool;
    cr_assert_eq(skua_pool_create(&pool, config), SKUA_INVALID, "%s", cause);
    cr_assert_null(pool);
    const char *error = skua_config_error(config);
    cr_assert(error && strncmp(error, cause, strlen(cause)) == 0, "\"%s\" does not name %s",
              error ? error : "", cause);
}

#define ASSERT_REFUSES(field, value)           \
    do {                                       \
        skua_config config = SKUA_CONFIG_INIT; \
        config.field = value;                  \
        assert_refused(&config, #field);       \
    } while (0)

static void assert_works(skua_config config)
{
    cr_assert_null(skua_config_error(&config));
    skua_pool *pool = open_pool_with(config);
    unsigned runs = 0;
    run_as_job(pool, count_task, &runs);
    cr_assert_eq(runs, 1);
    check_tree(pool, 100);
    check_loop(pool, 100);
    close_pool(pool);
}

#define ASSERT_ACCEPTS(field, value)           \
    do {                                       \
        skua_config config = SKUA_CONFIG_INIT; \
        config.field = value;                  \
        assert_works(config);                  \
    } while (0)

Test(config, each_bad_field_is_named)
{
    ASSERT_REFUSES(core_threads, SKUA_MAX_THREADS + 1);
    ASSERT_REFUSES(core_threads, SKUA_UNBOUNDED);
    ASSERT_REFUSES(max_threads, 0);
    ASSERT_REFUSES(max_threads, SKUA_MAX_THREADS + 1);
    ASSERT_REFUSES(queue_capacity, ((size_t)1 << 40) + 1);
    ASSERT_REFUSES(keep_alive_ns, -1);
    ASSERT_REFUSES(spin_ns, INT64_MIN);
    ASSERT_REFUSES(stack_size, 0);
    ASSERT_REFUSES(stack_size, 64 * 1024 - 1);
    ASSERT_REFUSES(stack_size, SKUA_UNBOUNDED);
    ASSERT_REFUSES(policy, (skua_policy)99);
    ASSERT_REFUSES(policy, (skua_policy)-1);
    ASSERT_REFUSES(nice, -21);
    ASSERT_REFUSES(nice, 20);
    ASSERT_REFUSES(scheduling, (skua_scheduling)-1);
    ASSERT_REFUSES(realtime_priority, 1);

    skua_config realtime = SKUA_CONFIG_INIT;
    realtime.scheduling = SKUA_SCHED_FIFO;
    assert_refused(&realtime, "realtime_priority");
    realtime.realtime_priority = 100;
    assert_refused(&realtime, "realtime_priority");

    skua_config inverted = fixed_size(4);
    inverted.max_threads = 3;
    assert_refused(&inverted, "max_threads");
    assert_refused(&(skua_config){.size_ = SIZE_MAX}, "config");
    assert_refused(&(skua_config){.core_threads = 1, .max_threads = 1}, "config");
    cr_assert_eq(skua_pool_create(NULL, NULL), SKUA_INVALID);
}

Test(config, the_ends_of_each_range_work)
{
    ASSERT_ACCEPTS(core_threads, 0);
    ASSERT_ACCEPTS(core_threads, SKUA_MAX_THREADS);
    ASSERT_ACCEPTS(max_threads, 1);
    ASSERT_ACCEPTS(max_threads, SKUA_MAX_THREADS);
    ASSERT_ACCEPTS(queue_capacity, 0);
    ASSERT_ACCEPTS(queue_capacity, (size_t)1 << 40);
    ASSERT_ACCEPTS(queue_capacity, SKUA_UNBOUNDED);
    ASSERT_ACCEPTS(keep_alive_ns, 0);
    ASSERT_ACCEPTS(keep_alive_ns, SKUA_FOREVER);
    ASSERT_ACCEPTS(spin_ns, 0);
    ASSERT_ACCEPTS(spin_ns, SKUA_FOREVER);
    ASSERT_ACCEPTS(stack_size, 64 * 1024);
    ASSERT_ACCEPTS(stack_size, 1000001);
    ASSERT_ACCEPTS(name, "");
}

Test(config, leaves_the_spin_to_the_library)
{
    skua_config config = SKUA_CONFIG_INIT;
    cr_assert_eq(config.spin_ns, (int64_t)SKUA_AUTO);
    skua_pool *pool = open_pool_with(config);
    cr_assert_eq(pool_sched(pool)->spin_ns, 50000);
    cr_assert(pool_sched(pool)->stretches_spin);
    close_pool(pool);
    config.spin_ns = 50000;
    pool = open_pool_with(config);
    cr_assert_not(pool_sched(pool)->stretches_spin);
    close_pool(pool);
}

Test(config, automatic_participants_are_the_default)
{
    skua_pool *pool = open_pool_with(fixed_size(3));
    skua_loop_options options = {.grain = SKUA_AUTO, .max_participants = SKUA_AUTO};
    cr_assert_eq(skua_loop_participants(pool, &options), 3);
    close_pool(pool);
}

static size_t width_under(const skua_config *config)
{
    skua_pool *pool = NULL;
    cr_assert_eq(skua_pool_create(&pool, config), SKUA_OK);
    size_t width = skua_loop_participants(pool, NULL);
    close_pool(pool);
    return width;
}

Test(config, skua_threads_sets_the_default_size_and_never_an_explicit_one)
{
    set_skua_threads("5");
    cr_assert_eq(width_under(NULL), 5);
    skua_config config = SKUA_CONFIG_INIT;
    config.max_threads = 3;
    cr_assert_eq(width_under(&config), 3);
    config = fixed_size(9);
    cr_assert_eq(width_under(&config), 9);
    set_skua_threads(NULL);
    cr_assert_eq(width_under(NULL), skua_cpu_count());
}

Test(config, nonsense_in_skua_threads_is_named_unless_the_size_is_explicit)
{
    static const char *const values[] = {
        "", "0", "-2", "two", "2x", "2.5", "0x2", "65537", "4294967298", "18446744073709551618",
    };
    skua_config explicit = fixed_size(2);
    for (size_t i = 0; i < LENGTH(values); i++) {
        set_skua_threads(values[i]);
        assert_refused(NULL, "SKUA_THREADS");
        cr_assert_eq(width_under(&explicit), 2);
    }
}

static void *count_while_cancelled(void *has_returned)
{
    skua_config config = SKUA_CONFIG_INIT;
    config.nice = -20; /* which takes a thread to try */
    CHECK(pthread_cancel(pthread_self()) == 0);
    (void)skua_config_error(&config);
    *(bool *)has_returned = skua_cpu_count() > 0;
    return NULL;
}

Test(config, is_not_checked_halfway_by_a_thread_that_is_cancelled)
{
    bool has_returned = false;
    await(launch(count_while_cancelled, &has_returned));
    cr_assert(has_returned);
}

Test(config, every_status_has_a_text_of_its_own)
{
    for (skua_status status = SKUA_OK; status <= SKUA_DEADLOCK; status++) {
        cr_assert_str_neq(skua_strerror(status), skua_strerror((skua_status)-1));
        for (skua_status other = SKUA_OK; other < status; other++)
            cr_assert_str_neq(skua_strerror(status), skua_strerror(other));
    }
}
