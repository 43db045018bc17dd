/* Calls that return a status answer NULL and absurd sizes with SKUA_INVALID, and start nothing. */
#include "support/check.h"
#include "support/threads.h"

#include <criterion/criterion.h>
#include <skua.h>

#define EXPECT_INVALID(call) expect_invalid(call, #call)

/* Sizes that no array can have, and that are neither SKUA_AUTO nor SKUA_UNBOUNDED. */
static const size_t absurd_sizes[] = {SIZE_MAX / 2, SIZE_MAX - 2, 0};

static void expect_invalid(skua_status status, const char *call)
{
    cr_expect_eq(status, SKUA_INVALID, "%s: %s", call, skua_strerror(status));
    cr_expect_eq(thread_count_named("skua-"), 0, "%s started a thread", call);
}

static int never_run(void *unused)
{
    (void)unused;
    FAIL("an invalid call ran its job");
}

static const skua_job job = {.fn = never_run};

Test(invalid, pools)
{
    skua_pool *pool;
    EXPECT_INVALID(skua_pool_create(NULL, NULL));
    EXPECT_INVALID(skua_pool_create(&pool, &(skua_config){.core_threads = 1, .max_threads = 1}));
    EXPECT_INVALID(skua_pool_create(&pool, &(skua_config){0}));
    EXPECT_INVALID(skua_default_pool_configure(&(skua_config){0}));
    EXPECT_INVALID(skua_pool_set_keep_alive(NULL, INT64_MIN, false));
    EXPECT_INVALID(skua_pool_set_policy(NULL, (skua_policy)-1));
    EXPECT_INVALID(skua_pool_set_policy(NULL, SKUA_CUSTOM));
    for (const size_t *size = absurd_sizes; *size; size++) {
        skua_config config = SKUA_CONFIG_INIT;
        unsigned cpu = 0;
        config.cpus = &cpu;
        config.cpu_count = *size;
        EXPECT_INVALID(skua_pool_create(&pool, &config));
        EXPECT_INVALID(skua_pool_resize(NULL, *size, *size));
    }
}

Test(invalid, jobs)
{
    skua_future *future;
    EXPECT_INVALID(skua_execute(NULL, NULL, NULL));
    EXPECT_INVALID(skua_submit(NULL, NULL, NULL, &future));
    EXPECT_INVALID(skua_submit_with(NULL, NULL, &future));
    EXPECT_INVALID(skua_submit_all(NULL, &(skua_job){0}, 1, &future, NULL));
    EXPECT_INVALID(skua_try_submit(NULL, &(skua_job){0}, &future));
    EXPECT_INVALID(skua_try_submit(NULL, &(skua_job){.fn = never_run, .priority = 99}, &future));
    EXPECT_INVALID(skua_schedule(NULL, NULL, &(skua_timer){0}, &future));
    EXPECT_INVALID(skua_schedule(NULL, &job, NULL, &future));
    EXPECT_INVALID(skua_schedule(NULL, &job, &(skua_timer){.period_ns = -1}, &future));
    EXPECT_INVALID(skua_schedule(NULL, &job, &(skua_timer){.spacing = 99}, &future));
    EXPECT_INVALID(skua_future_then(NULL, NULL, &job, &future));
    EXPECT_INVALID(skua_future_always(NULL, NULL, &job, &future));
    EXPECT_INVALID(skua_invoke_all(NULL, NULL, 1, SKUA_FOREVER, NULL));
    EXPECT_INVALID(skua_invoke_any(NULL, &job, 0, SKUA_FOREVER, NULL, NULL));
    for (const size_t *size = absurd_sizes; *size; size++) {
        EXPECT_INVALID(skua_invoke_all(NULL, &job, *size, SKUA_FOREVER, NULL));
        EXPECT_INVALID(skua_invoke_any(NULL, &job, *size, SKUA_FOREVER, NULL, NULL));
    }
}

Test(invalid, waits)
{
    skua_future *none = NULL;
    size_t index;
    EXPECT_INVALID(skua_future_get(NULL, SKUA_FOREVER, NULL));
    EXPECT_INVALID(skua_future_on_done(NULL, NULL, NULL));
    EXPECT_INVALID(skua_wait_all(NULL, 1, SKUA_FOREVER));
    EXPECT_INVALID(skua_wait_any(NULL, 1, SKUA_FOREVER, &index));
    EXPECT_INVALID(skua_wait_any(&none, 1, SKUA_FOREVER, &index));
    EXPECT_INVALID(skua_group_create(NULL, NULL, NULL));
    EXPECT_INVALID(skua_group_wait(NULL, NULL));
    EXPECT_INVALID(skua_graph_create(NULL));
    EXPECT_INVALID(skua_graph_run(NULL, NULL, NULL));
    EXPECT_INVALID(skua_graph_write_dot(NULL, stdout));
}

Test(invalid, composed_futures)
{
    skua_future *future = NULL;
    skua_promise *promise;
    EXPECT_INVALID(skua_when_all(NULL, 1, &future));
    EXPECT_INVALID(skua_when_all(&future, 1, NULL));
    EXPECT_INVALID(skua_when_any(&future, 1, &future));
    EXPECT_INVALID(skua_promise_create(NULL, NULL, &future));
    EXPECT_INVALID(skua_promise_create(NULL, &promise, NULL));
    cr_expect(!promise && !future);
    for (const size_t *size = absurd_sizes; *size; size++) {
        EXPECT_INVALID(skua_when_all(&future, *size, &future));
        EXPECT_INVALID(skua_when_any(&future, *size, &future));
    }
}

Test(invalid, waits_for_more_futures_than_memory_holds)
{
    skua_future *none = NULL;
    size_t index;
    for (const size_t *size = absurd_sizes; *size; size++) {
        EXPECT_INVALID(skua_wait_all(&none, *size, SKUA_FOREVER));
        EXPECT_INVALID(skua_wait_any(&none, *size, SKUA_FOREVER, &index));
    }
}

static void fold(size_t begin, size_t end, void *value, void *unused)
{
    (void)value, (void)unused;
    FAIL("an invalid call folded [%zu, %zu)", begin, end);
}

static void combine(void *value, const void *next, void *unused)
{
    (void)value, (void)next;
    never_run(unused);
}

Test(invalid, reductions)
{
    static const int zero = 0;
    int result;
    skua_reducer reducer = {sizeof zero, &zero, fold, combine};
    EXPECT_INVALID(skua_reduce(NULL, 0, 9, NULL, NULL, &result, NULL));
    EXPECT_INVALID(skua_reduce(NULL, 0, 9, &reducer, NULL, NULL, NULL));
    EXPECT_INVALID(skua_scan(NULL, 0, 9, &reducer, NULL, NULL, &result, NULL));
    EXPECT_INVALID(skua_accumulate(NULL, 0, 9, NULL, NULL, &result, NULL));
    EXPECT_INVALID(skua_accumulate(NULL, 0, 9, &reducer, NULL, NULL, NULL));
    for (const size_t *size = absurd_sizes; *size; size++) {
        reducer.value_size = *size;
        EXPECT_INVALID(skua_accumulate(NULL, 0, 9, &reducer, NULL, &result, NULL));
        EXPECT_INVALID(skua_reduce(NULL, 0, 9, &reducer, NULL, &result, NULL));
        EXPECT_INVALID(skua_scan(NULL, 0, 9, &reducer, fold, NULL, &result, NULL));
    }
}

Test(invalid, options_from_newer_headers)
{
    static const int zero = 0;
    int result;
    skua_reducer reducer = {sizeof zero, &zero, fold, combine};
    skua_reduce_options newer = SKUA_REDUCE_OPTIONS_INIT;
    newer.reserved_[sizeof newer.reserved_ / sizeof *newer.reserved_ - 1] = 1;
    EXPECT_INVALID(skua_reduce(NULL, 0, 9, &reducer, NULL, &result, &newer));
    EXPECT_INVALID(skua_scan(NULL, 0, 9, &reducer, fold, NULL, &result, &newer));
    EXPECT_INVALID(skua_accumulate(NULL, 0, 9, &reducer, NULL, &result, &newer));
}

static int map(void *item, void *scratch, void *unused)
{
    (void)item, (void)scratch;
    return never_run(unused);
}

static int deliver(void *item, void *unused)
{
    return map(item, NULL, unused);
}

Test(invalid, streams_and_completion_queues)
{
    skua_stream *stream;
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    int descriptor;
    EXPECT_INVALID(skua_stream_create(&stream, NULL, NULL));
    EXPECT_INVALID(skua_stream_create(&stream, NULL, &config));
    EXPECT_INVALID(skua_stream_push(NULL, NULL));
    EXPECT_INVALID(skua_stream_flush(NULL, NULL));
    EXPECT_INVALID(skua_completions_create(NULL));
    EXPECT_INVALID(skua_completions_add(NULL, NULL, NULL));
    EXPECT_INVALID(skua_completions_take(NULL, SKUA_FOREVER, NULL, NULL));
    EXPECT_INVALID(skua_completions_fd(NULL, &descriptor));

    config.map = map;
    config.deliver = deliver;
    EXPECT_INVALID(skua_stream_create(NULL, NULL, &config));
    const skua_stream_config designated = {.map = map, .deliver = deliver, .window = 1};
    EXPECT_INVALID(skua_stream_create(&stream, NULL, &designated));
    for (const size_t *size = absurd_sizes; *size; size++) {
        skua_stream_config huge[] = {config, config, config};
        huge[0].window = huge[1].item_size = huge[2].scratch_size = *size;
        EXPECT_INVALID(skua_stream_create(&stream, NULL, &huge[0]));
        EXPECT_INVALID(skua_stream_create(&stream, NULL, &huge[1]));
        EXPECT_INVALID(skua_stream_create(&stream, NULL, &huge[2]));
    }
}

Test(invalid, stages)
{
    skua_stage many[257];
    for (size_t i = 0; i < 257; i++)
        many[i] = (skua_stage){.fn = map};
    const skua_stage wrong[] = {{.fn = map},
                                {.fn = NULL},
                                {.fn = map, .mode = (skua_stage_mode)3},
                                {.fn = map, .mode = (skua_stage_mode)-1}};
    const struct {
        const skua_stage *stages;
        size_t count;
    } lists[] = {{NULL, 1},  {many, 0},      {many, 257},   {many, SIZE_MAX},
                 {wrong, 2}, {&wrong[2], 1}, {&wrong[3], 1}};
    skua_stream *stream;
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.deliver = deliver;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        config.stages = lists[i].stages;
        config.stage_count = lists[i].count;
        EXPECT_INVALID(skua_stream_create(&stream, NULL, &config));
    }
    config.map = map;
    config.stages = many;
    EXPECT_INVALID(skua_stream_create(&stream, NULL, &config));
}

Test(invalid, reports)
{
    skua_pool *pool = NULL;
    size_t threads;
    EXPECT_INVALID(skua_write_table(NULL, NULL));
    EXPECT_INVALID(skua_write_prometheus(NULL, 1, stderr));
    EXPECT_INVALID(skua_write_prometheus(&pool, 1, NULL));
    EXPECT_INVALID(skua_trace_start(NULL, SKUA_AUTO));
    EXPECT_INVALID(skua_workload_threads(NULL, &threads));
    EXPECT_INVALID(skua_little_solve(NULL));
    EXPECT_INVALID(skua_advise(NULL, NULL, 1, 0, NULL));
    for (const size_t *size = absurd_sizes; *size; size++) {
        EXPECT_INVALID(skua_write_prometheus(&pool, *size, stderr));
        EXPECT_INVALID(skua_trace_start("/dev/null", *size));
    }
}

Test(invalid, calls_without_a_status_take_a_null_handle_for_nothing)
{
    cr_expect_eq(skua_future_state(NULL), SKUA_JOB_DROPPED);
    cr_expect(!skua_future_cancel(NULL) && !skua_future_remove(NULL));
    cr_expect_eq(skua_completions_count(NULL), 0);
    cr_expect_eq(skua_shutdown_now(NULL) + skua_shutdown_drain(NULL, NULL, NULL), 0);
    cr_expect(!skua_future_result(NULL) && !skua_future_take_result(NULL));
    cr_expect_eq(skua_future_which(NULL), SIZE_MAX);
    cr_expect(!skua_promise_settle(NULL, 0, NULL, NULL));
    skua_promise_release(NULL);
    skua_future_release(NULL);
    skua_completions_destroy(NULL);
    skua_group_cancel(NULL);
    skua_group_destroy(NULL);
    CHECK(skua_graph_add(NULL, NULL, NULL, NULL) == SIZE_MAX && skua_graph_error(NULL) != NULL);
    skua_graph_connect(NULL, 0, 0);
    skua_graph_destroy(NULL);
    skua_stream_cancel(NULL);
    skua_stream_destroy(NULL);
    skua_shutdown(NULL);
    cr_expect_eq(skua_pool_destroy(NULL), SKUA_OK);
    cr_expect_eq(skua_pool_get_state(NULL), SKUA_POOL_RUNNING);
}
