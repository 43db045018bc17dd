/* growth.c: a program that passes every struct that can grow, through every call that takes one.
 *
 * Built with NEWER, against headers in which each struct has gained a field `added`, it sets those.
 * Usage: growth [refused]. The argument says that the library does not have them.
 */
#include "support/check.h"

#include <skua.h>
#include <stdatomic.h>
#include <string.h>

#ifdef NEWER
#define SET_ADDED(object) ((object).added = 1)
#define ADDED(object) ((object).added)
#else
#define SET_ADDED(object) ((void)(object))
#define ADDED(object) ((object).reserved_[0])
#endif

/* Of a call that is given a struct with `added` set. */
static skua_status expected = SKUA_OK;

static atomic_size_t runs;
static atomic_size_t hook_calls;

static int count_run(void *arg)
{
    CHECK(arg == &runs);
    runs++;
    return 0;
}

static void check_job(const skua_job *job, void *arg)
{
    CHECK(job->fn == count_run && job->arg == &runs && !ADDED(*job) && arg == &hook_calls);
    hook_calls++;
}

static skua_config hooked_config(void)
{
    skua_config config = skua_config_fixed(3);
    config.hooks = (skua_hooks){.before_job = check_job, .arg = &hook_calls};
    config.timing = true;
    return config;
}

static void pass_configs(void)
{
    skua_config configs[] = {hooked_config(), hooked_config()};
    SET_ADDED(configs[0]);
    SET_ADDED(configs[1].hooks);
    for (size_t i = 0; i < 2; i++) {
        skua_pool *pool;
        CHECK(skua_pool_create(&pool, &configs[i]) == expected);
        const char *error = skua_config_error(&configs[i]);
        CHECK(pool ? !error : error && strstr(error, "newer"));
        skua_pool_destroy(pool);
    }
    CHECK(skua_default_pool_configure(&configs[0]) == expected);
}

static void pass_jobs(skua_pool *pool)
{
    const skua_job plain = {.fn = count_run, .arg = &runs, .priority = SKUA_HIGH};
    skua_job jobs[] = {plain, plain};
    skua_timer timer = {.delay_ns = 1};
    SET_ADDED(jobs[1]);
    skua_future *first;
    CHECK(skua_submit_with(pool, &plain, &first) == SKUA_OK);
    CHECK(skua_submit_with(pool, &jobs[1], NULL) == expected);
    CHECK(skua_submit_all(pool, &jobs[1], 1, NULL, NULL) == expected);
    CHECK(skua_try_submit(pool, &jobs[1], NULL) == expected);
    CHECK(skua_future_then(first, pool, &jobs[1], NULL) == expected);
    CHECK(skua_schedule(pool, &jobs[1], &timer, NULL) == expected);
    SET_ADDED(timer);
    CHECK(skua_schedule(pool, &plain, &timer, NULL) == expected);
    CHECK(skua_invoke_all(pool, jobs, 2, SKUA_FOREVER, NULL) == expected);
    CHECK(skua_invoke_any(pool, &jobs[1], 1, SKUA_FOREVER, NULL, NULL) == expected);
    skua_future_release(first);
}

static int count_items(size_t begin, size_t end, size_t participant, void *count)
{
    CHECK(participant == 0);
    *(size_t *)count += end - begin;
    return 0;
}

static int count_tile(skua_tile tile, size_t participant, void *count)
{
    return count_items(tile.row_begin, tile.row_end, participant, count);
}

/* A loop cannot refuse, so it heeds the fields that it knows. */
static void pass_loop_options(skua_pool *pool)
{
    skua_loop_options options = {.max_participants = 1};
    SET_ADDED(options);
    size_t count = 0;
    CHECK(skua_loop_participants(pool, &options) == 1);
    CHECK(skua_for_with(pool, 0, 100, count_items, &count, &options) == 0);
    CHECK(skua_for_tiles(pool, (skua_tile){0, 100, 0, 1}, 1, 1, count_tile, &count, &options) == 0);
    CHECK(count == 200);
}

static void count_block(size_t begin, size_t end, void *count, void *arg)
{
    (void)arg;
    CHECK(end - begin == 7);
    ++*(size_t *)count;
}

static void add(void *count, const void *next, void *arg)
{
    (void)arg;
    *(size_t *)count += *(const size_t *)next;
}

static void pass_reduce_options(skua_pool *pool)
{
    const skua_reducer counter = {sizeof(size_t), &(const size_t){0}, count_block, add};
    skua_reduce_options options = {.block = 7};
    SET_ADDED(options);
    size_t blocks = 0;
    CHECK(skua_reduce(pool, 0, 700, &counter, NULL, &blocks, &options) == expected);
    CHECK(skua_scan(pool, 0, 350, &counter, count_block, NULL, &blocks, &options) == expected);
    CHECK(blocks == (expected == SKUA_OK ? 50 : 0));
}

static int map(void *item, void *scratch, void *arg)
{
    return item != arg || scratch == arg;
}

static int deliver(void *item, void *arg)
{
    return item != arg;
}

static void pass_stream_config(skua_pool *pool)
{
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map;
    config.deliver = deliver;
    config.arg = &config;
    SET_ADDED(config);
    skua_stream *stream;
    CHECK(skua_stream_create(&stream, pool, &config) == expected);
    CHECK(skua_stream_push(stream, &config) == expected);
    CHECK(skua_stream_flush(stream, NULL) == expected);
    skua_stream_destroy(stream);
}

static void pass_stages(skua_pool *pool)
{
    skua_stage stages[] = {{.fn = map}, {.fn = map, .mode = SKUA_SERIAL_IN_ORDER}};
    SET_ADDED(stages[1]);
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.stages = stages;
    config.stage_count = 2;
    config.arg = &config;
    skua_stream *stream;
    CHECK(skua_stream_create(&stream, pool, &config) == expected);
    CHECK(skua_stream_push(stream, &config) == expected);
    CHECK(skua_stream_flush(stream, NULL) == expected);
    skua_stream_destroy(stream);
}

/* What the library does not know of is zero. */
static void take_snapshots(skua_pool *pool)
{
    skua_worker_stats workers[3];
    memset(workers, 0xEE, sizeof workers);
    CHECK(skua_pool_workers(pool, workers, 3) == 3);
    CHECK(workers[0].number + workers[1].number + workers[2].number == 3 && !ADDED(workers[2]));

    skua_shutdown(pool);
    CHECK(skua_await_termination(pool, SKUA_FOREVER) == SKUA_OK);
    skua_stats stats = skua_pool_stats(pool);
    CHECK(runs == (expected == SKUA_OK ? 10 : 1) && hook_calls == runs);
    CHECK(stats.done == runs && stats.queue_time.count == runs && stats.run_time.count == runs);
    CHECK(!ADDED(stats) && !ADDED(stats.queue_time) && !ADDED(stats.sampled));

    skua_advice advice;
    memset(&advice, 0xEE, sizeof advice);
    stats.cpus = 2;
    stats.sampled = (skua_usage){.jobs = 1, .compute_ns = 100, .blocked_ns = 400};
    CHECK(skua_advise(&stats, NULL, 1, 0, &advice) == SKUA_OK);
    CHECK(advice.threads == 10 && advice.basis == SKUA_WAIT_BOUND && !ADDED(advice));
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "refused") == 0)
        expected = SKUA_INVALID;
    skua_config config = hooked_config();
    skua_pool *pool;
    CHECK(skua_pool_create(&pool, &config) == SKUA_OK && skua_pool_prestart(pool, 3) == 3);
    pass_configs();
    pass_jobs(pool);
    pass_loop_options(pool);
    pass_reduce_options(pool);
    pass_stream_config(pool);
    pass_stages(pool);
    take_snapshots(pool);
    CHECK(skua_pool_destroy(pool) == SKUA_OK);
    return 0;
}
