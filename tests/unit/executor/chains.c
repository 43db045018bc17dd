/* chains.c: long chains of jobs that wait for each other use bounded stack (P11). */
#include "probe.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#define SMALL_STACK ((size_t)256 << 10)

static size_t length;
static skua_future **futures;
static atomic_size_t links_run;

static int get_previous(void *number)
{
    if ((size_t)number > 0)
        CHECK(skua_future_get(futures[(size_t)number - 1], SKUA_FOREVER, NULL) == SKUA_OK);
    CHECK(links_run++ == (size_t)number);
    return 0;
}

static int get_previous_too(void *number)
{
    return get_previous(number);
}

static int get_last(void *unused)
{
    (void)unused;
    return skua_future_get(futures[length - 1], SKUA_FOREVER, NULL) != SKUA_OK;
}

static int build_chain_of_gets(void *alternates)
{
    for (size_t i = 0; i < length; i++)
        CHECK(skua_submit(NULL, alternates && i % 2 ? get_previous_too : get_previous, (void *)i,
                          &futures[i]) == SKUA_OK);
    return get_last(NULL);
}

static int build_chain_of_follow_ups(void *unused)
{
    CHECK(skua_submit(NULL, get_previous, NULL, &futures[0]) == SKUA_OK);
    for (size_t i = 1; i < length; i++) {
        skua_job job = {.fn = get_previous, .arg = (void *)i};
        CHECK(skua_future_then(futures[i - 1], NULL, &job, &futures[i]) == SKUA_OK);
    }
    return get_last(unused);
}

static skua_pool *begin(size_t max_threads)
{
    length = test_size(50000, 1000000);
    links_run = 0;
    futures = calloc(length, sizeof(skua_future *));
    CHECK(futures);
    skua_config config = shape(1, max_threads, SKUA_UNBOUNDED);
    config.stack_size = SMALL_STACK;
    return open_pool_with(config);
}

static void end(skua_pool *pool, size_t most_threads)
{
    CHECK(links_run == length && skua_pool_stats(pool).peak_threads <= most_threads);
    close_pool(pool);
    for (size_t i = 0; i < length; i++)
        skua_future_release(futures[i]);
    free(futures);
}

static void run_chain(int (*build)(void *), void *arg)
{
    skua_pool *pool = begin(1);
    in_job(pool, build, arg);
    end(pool, 1);
    pool = begin(SKUA_AUTO);
    in_job(pool, build, arg);
    end(pool, 100);
}

Test(chain, of_gets_finishes_on_a_pool_of_one)
{
    run_chain(build_chain_of_gets, NULL);
    run_chain(build_chain_of_gets, &length);
}

Test(chain, of_follow_ups_finishes_on_a_pool_of_one)
{
    run_chain(build_chain_of_follow_ups, NULL);
}

static int get_last_once_built(void *unused)
{
    POLL_UNTIL(links_run == length);
    return get_last(unused);
}

static int build_behind_a_stranger(void *stranger)
{
    CHECK(skua_submit(NULL, get_last_once_built, NULL, stranger) == SKUA_OK);
    return build_chain_of_gets(NULL);
}

/* Were the waiter to run the stranger, that would wait for a job lower on its own stack. */
Test(chain, is_run_without_the_strangers_ahead_of_it)
{
    skua_pool *pool = begin(1);
    skua_future *stranger;
    in_job(pool, build_behind_a_stranger, &stranger);
    CHECK(skua_future_get(stranger, SKUA_FOREVER, NULL) == SKUA_OK);
    skua_future_release(stranger);
    end(pool, 1);
}

static int descend(void *levels)
{
    if ((size_t)levels > 0)
        in_job(NULL, descend, (void *)((size_t)levels - 1));
    return 0;
}

Test(chain, a_recursion_deeper_than_a_stack_goes_on_in_a_fresh_one)
{
    const size_t maximums[] = {1, SKUA_AUTO};
    for (size_t i = 0; i < LENGTH(maximums); i++) {
        skua_config config = shape(1, maximums[i], 4);
        config.stack_size = SMALL_STACK;
        skua_pool *pool = open_pool_with(config);
        in_job(pool, descend, (void *)3000);
        POLL_UNTIL(skua_pool_stats(pool).threads == 1);
        close_pool(pool);
    }
}
