/* A debug build of the library names a mistake at the call that shows it. */
#include "child.h"

#include "support/check.h"
#include "support/gate.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <skua.h>
#include <string.h>
#include <sys/wait.h>

static void nothing(void *unused)
{
    (void)unused;
}

static void (*mistake)(void *unused);

/* A visitor fills a pool of one, so no thief comes to change what the mistake looks like. */
static skua_pool *open_pool_of_one(void)
{
    skua_config config = skua_config_single();
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    return pool;
}

static void in_a_run(void)
{
    skua_run(open_pool_of_one(), mistake, NULL);
}

static void outside_any_pool(void)
{
    mistake(NULL);
}

static int err_as_a_job(void *unused)
{
    mistake(unused);
    return 0;
}

static void in_a_job(void)
{
    skua_pool *pool = open_pool_of_one();
    CHECK(skua_execute(pool, err_as_a_job, NULL) == SKUA_OK);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
}

static void err_as_a_body(size_t begin, size_t end, void *unused)
{
    for (size_t i = begin; i < end; i++)
        mistake(unused);
}

static void in_a_loop(void)
{
    skua_for(open_pool_of_one(), 0, 100, err_as_a_body, NULL);
}

static void *err_as_a_thread(void *unused)
{
    mistake(unused);
    return NULL;
}

static void in_a_thread(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, err_as_a_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void expect(void (*made)(void *), void (*place)(void), const char *words)
{
    mistake = made;
    struct ending ending = child_run(place);
    cr_expect(WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGABRT &&
                  strstr(ending.errors, words),
              "expected \"%s\", but the status was %#x: %s", words, (unsigned)ending.status,
              ending.errors);
}

/* --- Syncing twice --- */

static skua_task tasks[4];

static void spawn_and_sync_one_twice(size_t count, size_t which)
{
    for (size_t i = 0; i < count; i++)
        skua_spawn(&tasks[i], nothing, NULL);
    skua_sync(&tasks[which]);
    skua_sync(&tasks[which]);
    FAIL("the mistake went unnoticed");
}

static void sync_the_only_task_twice(void *unused)
{
    (void)unused;
    spawn_and_sync_one_twice(1, 0);
}

static void sync_the_newest_twice(void *unused)
{
    (void)unused;
    spawn_and_sync_one_twice(4, 3);
}

static void sync_a_buried_task_twice(void *unused)
{
    (void)unused;
    spawn_and_sync_one_twice(4, 1);
}

static void arrive(void *gate)
{
    gate_arrive(gate);
}

static void sync_a_stolen_task_twice(void *unused)
{
    (void)unused;
    struct gate stolen = GATE_INIT;
    skua_spawn(&tasks[2], arrive, &stolen);
    gate_await_arrivals(&stolen, 1);
    spawn_and_sync_one_twice(1, 2);
}

static void in_a_run_with_a_thief(void)
{
    skua_config config = skua_config_fixed(2);
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK);
    skua_run(pool, mistake, NULL);
}

Test(misuse, a_second_sync)
{
    expect(sync_the_only_task_twice, outside_any_pool, "a second sync");
    expect(sync_the_only_task_twice, in_a_run, "a second sync");
    expect(sync_the_newest_twice, in_a_run, "a second sync");
    expect(sync_a_buried_task_twice, in_a_job, "a second sync");
    expect(sync_a_stolen_task_twice, in_a_run_with_a_thief, "a second sync");
}

/* --- Syncing in the wrong place --- */

static void sync_the_first(void *unused)
{
    (void)unused;
    skua_sync(&tasks[0]);
    FAIL("the mistake went unnoticed");
}

static void spawn_and_sync_the_first(void *unused)
{
    skua_spawn(&tasks[1], nothing, NULL);
    sync_the_first(unused);
}

static void spawn_and_let_a_thread(void (*sync)(void *))
{
    skua_config config = skua_config_single();
    CHECK(skua_default_pool_configure(&config) == SKUA_OK);
    skua_spawn(&tasks[0], nothing, NULL);
    mistake = sync;
    in_a_thread();
}

static void sync_on_an_idle_thread(void *unused)
{
    (void)unused;
    spawn_and_let_a_thread(sync_the_first);
}

static void sync_on_a_busy_thread(void *unused)
{
    (void)unused;
    spawn_and_let_a_thread(spawn_and_sync_the_first);
}

Test(misuse, a_sync_in_the_wrong_place)
{
    expect(sync_on_an_idle_thread, outside_any_pool, "the wrong thread");
    expect(sync_on_a_busy_thread, in_a_run, "the wrong thread");
}

/* --- Leaving something behind --- */

static void forget_to_sync(void *unused)
{
    skua_task task;
    skua_spawn(&task, nothing, unused);
}

static void forget_to_destroy_a_group(void *unused)
{
    (void)unused;
    skua_group *group;
    CHECK(skua_group_create(&group, NULL, NULL) == SKUA_OK);
}

Test(misuse, a_missing_sync)
{
    expect(forget_to_sync, in_a_run, "missing skua_sync");
    expect(forget_to_sync, in_a_job, "missing skua_sync");
    expect(forget_to_sync, in_a_loop, "missing skua_sync");
    expect(forget_to_sync, in_a_thread, "missing skua_sync");
}

Test(misuse, a_group_that_outlives_its_job)
{
    expect(forget_to_destroy_a_group, in_a_job, "skua_group_destroy");
}

static void run_no_function(void *unused)
{
    skua_run(NULL, NULL, unused);
}

static void loop_over_no_body(void *unused)
{
    skua_for(NULL, 0, 1, NULL, unused);
}

static void block_in_no_function(void *unused)
{
    skua_blocking(NULL, unused);
}

static void find_with_no_search(void *unused)
{
    skua_find(NULL, 0, 1, NULL, unused);
}

static void filter_with_no_test(void *unused)
{
    skua_filter(NULL, NULL, 0, 1, NULL, NULL, unused);
}

static void partition_with_no_test(void *unused)
{
    skua_partition(NULL, NULL, 0, 1, NULL, unused);
}

Test(misuse, a_null_function)
{
    expect(find_with_no_search, outside_any_pool, "skua_find: search is NULL");
    expect(filter_with_no_test, outside_any_pool, "skua_filter: test is NULL");
    expect(partition_with_no_test, outside_any_pool, "skua_partition: test is NULL");
    expect(run_no_function, outside_any_pool, "skua_run: fn is NULL");
    expect(loop_over_no_body, outside_any_pool, "skua_for: body is NULL");
    expect(block_in_no_function, outside_any_pool, "skua_blocking: fn is NULL");
}

static void pass_newer_options(void *unused)
{
    (void)unused;
    skua_loop_participants(NULL, &(skua_loop_options){.reserved_ = {1}});
}

Test(misuse, loop_options_from_newer_headers)
{
    expect(pass_newer_options, outside_any_pool, "newer headers");
}

static void pass_designated_options(void)
{
    CHECK(skua_loop_participants(NULL, &(skua_loop_options){.max_participants = 1}) == 1);
}

Test(misuse, a_designated_initialiser_is_no_mistake)
{
    child_must_pass(pass_designated_options);
}
