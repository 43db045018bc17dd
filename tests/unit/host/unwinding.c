/* unwinding.c: exceptions, pthread_exit() and pthread_cancel() never leave a call halfway. */
#include "callbacks.h"
#include "hostile/child.h"
#include "unit/sched/rig.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static const struct callback_kind *kind;

static void expect_abort(void (*body)(void), const char *name, const char *words)
{
    struct ending ending = child_run(body);
    cr_expect(WIFSIGNALED(ending.status) && WTERMSIG(ending.status) == SIGABRT &&
                  strstr(ending.errors, words),
              "%s: the status was %#x: %s", name, (unsigned)ending.status, ending.errors);
}

static void reach_under_a_handler(void)
{
    call_and_catch(kind->reach);
}

Test(unwinding, an_exception_ends_the_process)
{
    callback_action = throw_exception;
    /* A worker has no handler, so there the C++ runtime speaks first. */
    for (kind = callback_kinds; kind->name; kind++)
        expect_abort(reach_under_a_handler, kind->name,
                     kind->is_on_a_worker ? "terminat" : "skua: a C++ exception");
}

static void exit_thread(void)
{
    pthread_exit(NULL);
}

static void *reach(void *unused)
{
    kind->reach();
    return unused;
}

static void reach_on_a_thread(void)
{
    await(launch(reach, NULL));
}

Test(unwinding, pthread_exit_ends_the_process)
{
    callback_action = exit_thread;
    for (kind = callback_kinds; kind->name; kind++)
        expect_abort(reach_on_a_thread, kind->name, "pthread_exit()");
}

static void *exit_before_a_sync(void *counter)
{
    skua_task task;
    skua_spawn(&task, count_task, counter);
    pthread_exit(NULL);
}

static void lose_a_spawner(void)
{
    await(launch(exit_before_a_sync, new_counters(1)));
}

Test(unwinding, pthread_exit_before_a_sync_ends_the_process)
{
    expect_abort(lose_a_spawner, "a spawn", "missing skua_sync");
}

/* --- Cancellation --- */

static atomic_bool has_finished;

static void cancel_self(void)
{
    CHECK(pthread_cancel(pthread_self()) == 0);
    pthread_testcancel();
}

static void must_be_cancelled_after_finishing(void *(*body)(void *))
{
    void *result;
    CHECK(pthread_join(launch(body, NULL), &result) == 0);
    CHECK(result == PTHREAD_CANCELED && has_finished);
}

static void *reach_and_be_cancelled(void *unused)
{
    kind->reach();
    has_finished = true;
    cancel_self(); /* again, as the first may have been a worker's */
    return unused;
}

static void cancel_inside_a_callback(void)
{
    must_be_cancelled_after_finishing(reach_and_be_cancelled);
}

Test(unwinding, a_cancel_waits_for_the_call_to_return)
{
    callback_action = cancel_self;
    for (kind = callback_kinds; kind->name; kind++) {
        struct ending ending = child_run(cancel_inside_a_callback);
        cr_expect(ending.status == 0, "%s: %s", kind->name, ending.errors);
    }
}

static void *cancel_between_spawns_and_syncs(void *unused)
{
    unsigned *counters = new_counters(2);
    skua_task tasks[2];
    for (size_t i = 0; i < 2; i++)
        skua_spawn(&tasks[i], count_task, &counters[i]);
    for (size_t i = 0; i < 2; i++) {
        cancel_self();
        skua_sync(&tasks[i]);
    }
    check_counters(counters, 2);
    has_finished = true;
    pthread_testcancel();
    return unused;
}

Test(unwinding, a_cancel_waits_for_the_last_sync)
{
    must_be_cancelled_after_finishing(cancel_between_spawns_and_syncs);
}

static skua_pool *pool;
static skua_group *group;
static skua_stream *stream;
static unsigned counts[2];

static int map(void *counter, void *scratch, void *unused)
{
    (void)scratch, (void)unused;
    return count_job(counter);
}

static int deliver(void *counter, void *unused)
{
    (void)unused;
    return count_job(counter);
}

static void destroy_both(void *unused)
{
    (void)unused;
    skua_group_destroy(group);
    skua_stream_destroy(stream);
    has_finished = true;
}

static void *cancel_with_both_open(void *unused)
{
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map;
    config.deliver = deliver;
    CHECK(skua_stream_create(&stream, pool, &config) == SKUA_OK);
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    skua_group_spawn(group, count_job, &counts[0], 0);
    CHECK(skua_stream_push(stream, &counts[1]) == SKUA_OK);
    pthread_cleanup_push(destroy_both, NULL);
    cancel_self();
    pthread_cleanup_pop(false);
    return unused;
}

Test(unwinding, an_open_group_or_stream_leaves_a_thread_cancellable)
{
    pool = open_pool(2);
    must_be_cancelled_after_finishing(cancel_with_both_open);
    CHECK(counts[0] == 1 && counts[1] == 2);
    close_pool(pool);
}
