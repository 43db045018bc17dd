/* trace.c: the timeline, read back with a strict JSON parser. */
#include "unit/observe/timeline.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(trace, .init = make_file, .fini = remove_file);

static size_t count_dropped(void)
{
    json_t *trace = load_timeline();
    int dropped;
    CHECK(json_unpack(trace, "{s:{s:i}}", "otherData", "dropped_events", &dropped) == 0);
    json_decref(trace);
    return (size_t)dropped;
}

static void run_jobs(skua_pool *pool, size_t jobs)
{
    for (size_t i = 0; i < jobs; i++)
        give_job(pool, do_nothing, NULL);
    idle_stats(pool);
}

static void run_pool(const char *name, size_t jobs)
{
    skua_config config = skua_config_fixed(2);
    config.name = name;
    skua_pool *pool = open_pool_with(config);
    run_jobs(pool, jobs);
    close_pool(pool);
}

static void fork_and_block(void *counter)
{
    struct theft theft = {0};
    have_stolen(&theft, count_task, counter);
    skua_sync(&theft.task);
    skua_blocking(do_nothing, NULL);
}

Test(trace, holds_each_kind_of_event_once_the_pool_is_destroyed)
{
    skua_pool *pool = open_pool(2);
    run_jobs(pool, 5); /* too early */
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    CHECK(count_kind("job", "skua") == 0);
    unsigned counter = 0;
    run_as_job(pool, fork_and_block, &counter);
    check_loop(pool, 1000);
    await_sleepers(2);
    close_pool(pool);

    CHECK(count_kind("job", "skua") == 1 && count_kind("blocking", "skua") == 1);
    CHECK(count_kind("steal", "skua") == 1 && count_kind("task", "skua") == 1);
    CHECK(count_named("loop", "skua") >= 1 && count_kind("park", "skua") >= 2);
    CHECK(count_named("thread_name", "") == 3 && count_dropped() == 0);
}

static int pass_item(void *item, void *scratch, void *arg)
{
    return item != arg || !scratch;
}

Test(trace, shows_each_batch_of_a_named_stage)
{
    skua_pool *pool = open_pool(2);
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    const skua_stage stages[] = {
        {.fn = pass_item, .name = "parse"},
        {.fn = pass_item, .name = "\"write\"", .mode = SKUA_SERIAL_IN_ORDER},
    };
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.stages = stages;
    config.stage_count = LENGTH(stages);
    config.window = 4; /* so that a batch is one item */
    skua_stream *stream;
    CHECK(skua_stream_create(&stream, pool, &config) == SKUA_OK);
    for (size_t i = 0; i < 20; i++)
        CHECK(skua_stream_push(stream, NULL) == SKUA_OK);
    skua_stream_destroy(stream);
    close_pool(pool);
    CHECK(count_named("parse", "skua") == 20 && count_named("\"write\"", "skua") == 20);
}

Test(trace, keeps_any_name_as_text)
{
    const char *names[][2] = {
        {"\"},{\\\n\xc3\xa9\xf0\x9f\x90\xa6", "\"},{\\\n\xc3\xa9\xf0\x9f\x90\xa6"},
        {"\x1b[0m\x7f\xc2\x9b", BAD "[0m" BAD BAD BAD},
        {"\xff\x80\xc0\xaf-\xe2\x82", BAD BAD BAD BAD "-" BAD BAD},
        {"\xed\xa0\x80\xf4\x90\x80\x80", BAD BAD BAD BAD BAD BAD BAD},
        {"twelve-bytes\xe2\x82\xac", "twelve-bytes\xe2\x82\xac"}, /* cut in a thread's name */
    };
    CHECK(skua_trace_start(trace_path, 100) == SKUA_OK);
    for (size_t i = 0; i < LENGTH(names); i++)
        run_pool(names[i][0], 3);
    for (size_t i = 0; i < LENGTH(names); i++)
        CHECK(count_kind("job", names[i][1]) == 3);
}

Test(trace, counts_what_it_drops_and_has_room_again_after_a_flush)
{
    CHECK(skua_trace_start(trace_path, 10) == SKUA_OK);
    skua_config config = skua_config_single();
    config.spin_ns = SKUA_FOREVER; /* so that jobs are the only events */
    skua_pool *pool = open_pool_with(config);
    for (size_t round = 1; round <= 3; round++) {
        run_jobs(pool, 25);
        CHECK(skua_trace_flush() == SKUA_OK);
        CHECK(count_kind("job", "skua") == 10 * round && count_dropped() == 15 * round);
    }
    CHECK(skua_trace_stop() == SKUA_OK);
    run_jobs(pool, 5);
    CHECK(skua_trace_start(trace_path, 20) == SKUA_OK);
    run_jobs(pool, 25);
    close_pool(pool);
    CHECK(count_kind("job", "skua") == 20 && count_dropped() == 5);
}

Test(trace, loses_nothing_to_flushes_while_threads_record)
{
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    skua_pool *pool = open_pool_with(skua_config_fixed(4));
    for (int i = 0; i < 2000; i++) {
        give_job(pool, do_nothing, NULL);
        CHECK(i % 50 != 0 || skua_trace_flush() == SKUA_OK);
    }
    close_pool(pool);
    CHECK(count_kind("job", "skua") == 2000);
}

Test(trace, frees_the_buffers_of_live_threads_when_it_stops)
{
    const size_t events = 100000;
    const size_t event_bytes = 48;
    skua_pool *pool = open_pool(1);
    run_jobs(pool, 1);
    size_t before = live_bytes();
    CHECK(skua_trace_start(trace_path, events) == SKUA_OK);
    run_jobs(pool, 3);
    CHECK(live_bytes() > before + events * event_bytes / 2);
    CHECK(skua_trace_stop() == SKUA_OK);
    CHECK(live_bytes() < before + events * event_bytes / 2);
    CHECK(count_kind("job", "skua") == 3);
    close_pool(pool);
}

static int block_until_stopped(void *arg)
{
    while (!skua_stop_requested())
        skua_blocking(do_nothing, arg);
    return 0;
}

Test(trace, stops_and_starts_while_threads_record)
{
    skua_pool *pool = open_pool_with(skua_config_fixed(3));
    for (int i = 0; i < 3; i++)
        give_job(pool, block_until_stopped, NULL);
    for (size_t round = 0; round < test_size(40, 4000); round++) {
        CHECK(skua_trace_start(trace_path, 1 + round % 5) == SKUA_OK);
        POLL_UNTIL(skua_trace_flush() == SKUA_OK && count_kind("blocking", "skua") > 0);
        CHECK(skua_trace_stop() == SKUA_OK && count_named("thread_name", "") <= 3);
    }
    skua_shutdown_now(pool);
    close_pool(pool);
}

Test(trace, counts_the_events_that_it_has_no_memory_for)
{
    skua_config config = skua_config_single();
    config.spin_ns = SKUA_FOREVER; /* so that jobs are the only events */
    skua_pool *pool = open_pool_with(config);
    run_jobs(pool, 1);
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    heap_is_exhausted = true;
    run_jobs(pool, 1);
    heap_is_exhausted = false;
    run_jobs(pool, 2);
    close_pool(pool);
    CHECK(count_kind("job", "skua") == 2 && count_dropped() == 1);
}

Test(trace, says_why_it_cannot_start)
{
    CHECK(skua_trace_start("/dev/null/trace", SKUA_AUTO) == SKUA_FAILED && errno == ENOTDIR);
    CHECK(skua_trace_start("/dev/full", SKUA_AUTO) == SKUA_FAILED && errno == ENOSPC);
    CHECK(skua_trace_start(NULL, 1) == SKUA_INVALID &&
          skua_trace_start(trace_path, 0) == SKUA_INVALID);
    CHECK(skua_trace_start(trace_path, SIZE_MAX) == SKUA_INVALID);
    CHECK(skua_trace_flush() == SKUA_INVALID && skua_trace_stop() == SKUA_INVALID);
    CHECK(skua_trace_start(trace_path, 1) == SKUA_OK);
    CHECK(skua_trace_start(trace_path, 1) == SKUA_INVALID);
}

Test(trace, reports_a_write_that_fails_later)
{
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    skua_pool *pool = open_pool(1);
    run_jobs(pool, 100);
    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max}) == 0);
    skua_status flushed = skua_trace_flush();
    CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0 && flushed == SKUA_FAILED);
    CHECK(skua_trace_stop() == SKUA_FAILED && errno == EFBIG);
    close_pool(pool);
}

static char own_path[sizeof trace_path + sizeof ".child"];

static void record_in_a_child(void)
{
    run_pool("unrecorded", 2);
    CHECK(skua_trace_flush() == SKUA_INVALID);
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_FAILED && errno == EBUSY);
    CHECK(skua_trace_start(own_path, SKUA_AUTO) == SKUA_OK);
    run_pool("child", 3);
    (void)fflush(NULL); /* as exit() would, without the leak check of a sanitizer */
    _exit(EXIT_SUCCESS);
}

static atomic_bool is_over;

static int record_and_flush(void *pool)
{
    while (!is_over) {
        run_jobs(pool, 20);
        CHECK(skua_trace_flush() == SKUA_OK);
    }
    return 0;
}

Test(trace, is_left_alone_by_a_forked_child_which_records_its_own)
{
    CHECK(snprintf(own_path, sizeof own_path, "%s.child", trace_path) > 0);
    CHECK(skua_trace_start(trace_path, SKUA_AUTO) == SKUA_OK);
    run_pool("parent", 2);
    skua_pool *recorded = open_pool(1);
    skua_pool *flusher = open_pool(1);
    give_job(flusher, record_and_flush, recorded);
    for (size_t round = test_size(20, 200); round > 0; round--) {
        pid_t child = fork();
        if (child == 0)
            record_in_a_child();
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    is_over = true;
    close_pool(flusher);
    close_pool(recorded);
    CHECK(count_kind("job", "parent") == 2 && count_kind("job", "child") == 0);
    CHECK(rename(own_path, trace_path) == 0);
    CHECK(count_kind("job", "child") == 3 && count_kind("job", "skua") == 0);
}
