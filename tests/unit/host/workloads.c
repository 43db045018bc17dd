#include "workloads.h"

#include "support/check.h"
#include "support/gate.h"

#include <stdlib.h>

struct level {
    skua_pool *pool;
    size_t size;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    CHECK(memory);
    return memory;
}

/* --- Fork/join --- */

static void nothing(void *unused)
{
    (void)unused;
}

static void spawn_and_sync(size_t count, size_t first, size_t stride)
{
    skua_task *tasks = allocate(count, sizeof *tasks);
    for (size_t i = 0; i < count; i++)
        skua_spawn(&tasks[i], nothing, NULL);
    for (size_t i = 0; i < count; i++)
        skua_sync(&tasks[(first + i * stride) % count]);
    free(tasks);
}

static void sync_newest_first(skua_pool *pool, size_t count)
{
    (void)pool;
    spawn_and_sync(count, count - 1, count - 1);
}

static void sync_oldest_first(skua_pool *pool, size_t count)
{
    (void)pool;
    spawn_and_sync(count, 0, 1);
}

static void sync_scattered(skua_pool *pool, size_t count)
{
    (void)pool;
    spawn_and_sync(count, 0, 7919);
}

static void join_deeper(void *depth)
{
    size_t rest = *(size_t *)depth - 1;
    if (rest > 0)
        skua_join(nothing, NULL, join_deeper, &rest);
}

static void nest_joins(skua_pool *pool, size_t depth)
{
    (void)pool;
    join_deeper(&depth);
}

static void run_deeper(void *arg)
{
    struct level next = *(struct level *)arg;
    skua_join(nothing, NULL, nothing, NULL);
    if (--next.size > 0)
        skua_run(next.pool, run_deeper, &next);
}

static void nest_runs(skua_pool *pool, size_t depth)
{
    run_deeper(&(struct level){pool, depth});
}

static int block_deeper(void *depth)
{
    size_t rest = *(size_t *)depth - 1;
    return rest > 0 ? skua_blocking(block_deeper, &rest) : 0;
}

static void nest_blocking_regions(skua_pool *pool, size_t depth)
{
    (void)pool;
    block_deeper(&depth);
}

/* --- Loops and algorithms --- */

static void touch(size_t begin, size_t end, void *unused)
{
    (void)unused;
    for (volatile size_t i = begin; i < end; i++)
        continue;
}

static void loop(skua_pool *pool, size_t items)
{
    skua_for(pool, 0, items, touch, NULL);
}

static void repeat_loops(skua_pool *pool, size_t count)
{
    for (size_t i = 0; i < count; i++)
        loop(pool, 16);
}

static void loop_deeper(size_t begin, size_t end, void *arg)
{
    (void)end;
    struct level next = *(struct level *)arg;
    if (begin == 0 && --next.size > 0)
        skua_for(next.pool, 0, 2, loop_deeper, &next);
}

static void nest_loops(skua_pool *pool, size_t depth)
{
    loop_deeper(0, 1, &(struct level){pool, depth});
}

static int touch_tile(skua_tile tile, size_t participant, void *unused)
{
    (void)participant;
    touch(tile.column_begin, tile.column_end, unused);
    return 0;
}

static void tiles(skua_pool *pool, size_t rows)
{
    CHECK(skua_for_tiles(pool, (skua_tile){0, rows, 0, 64}, 1, 8, touch_tile, NULL, NULL) == 0);
}

static void fold(size_t begin, size_t end, void *value, void *unused)
{
    (void)value;
    touch(begin, end, unused);
}

static void combine(void *value, const void *next, void *unused)
{
    (void)value, (void)next, (void)unused;
}

static const skua_reducer reducer = {1, "", fold, combine};

static void reduce(skua_pool *pool, size_t items)
{
    CHECK(skua_reduce(pool, 0, items, &reducer, NULL, &(char){0}, NULL) == SKUA_OK);
}

static void scan(skua_pool *pool, size_t items)
{
    CHECK(skua_scan(pool, 0, items, &reducer, fold, NULL, &(char){0}, NULL) == SKUA_OK);
}

static int compare(const void *a, const void *b, void *unused)
{
    (void)unused;
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort(skua_pool *pool, size_t count)
{
    uint32_t *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (uint32_t)(i * i) * 2654435761U;
    skua_sort(pool, values, count, sizeof *values, compare, NULL);
    free(values);
}

/* --- Groups --- */

static int ask_about_stop(void *unused)
{
    (void)unused;
    return skua_stop_requested();
}

static skua_group *open_group(skua_pool *pool)
{
    skua_group *group;
    CHECK(skua_group_create(&group, pool, NULL) == SKUA_OK);
    return group;
}

static void group_tasks(skua_pool *pool, size_t count)
{
    skua_group *group = open_group(pool);
    for (size_t i = 0; i < count; i++)
        skua_group_spawn(group, ask_about_stop, NULL, 0);
    skua_group_destroy(group);
}

static int group_deeper(void *arg)
{
    const struct level *level = arg;
    nest_groups(level->pool, level->size - 1);
    return ask_about_stop(NULL);
}

void nest_groups(skua_pool *pool, size_t depth)
{
    if (depth == 0)
        return;
    skua_group *group = open_group(pool);
    skua_group_spawn(group, group_deeper, &(struct level){pool, depth}, 0);
    CHECK(skua_group_wait(group, NULL) == SKUA_OK);
    skua_group_destroy(group);
}

void with_open_groups(skua_pool *pool, size_t count, void (*fn)(skua_pool *pool, size_t count))
{
    skua_group **groups = allocate(count, sizeof(skua_group *));
    for (size_t i = 0; i < count; i++) {
        groups[i] = open_group(pool);
        skua_group_spawn(groups[i], ask_about_stop, NULL, 0);
        CHECK(skua_group_wait(groups[i], NULL) == SKUA_OK);
    }
    fn(pool, count);
    for (size_t i = 0; i < count; i++)
        skua_group_destroy(groups[i]);
    free((void *)groups);
}

static void loops_beside_groups(skua_pool *pool, size_t count)
{
    with_open_groups(pool, count, repeat_loops);
}

/* --- Streams --- */

static int map(void *level, void *scratch, void *unused);

static int deliver(void *item, void *unused)
{
    (void)item;
    return ask_about_stop(unused);
}

static skua_stream *open_stream(skua_pool *pool, size_t window)
{
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map;
    config.deliver = deliver;
    config.window = window;
    skua_stream *stream;
    CHECK(skua_stream_create(&stream, pool, &config) == SKUA_OK);
    return stream;
}

static void push_items(skua_stream *stream, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK(skua_stream_push(stream, NULL) == SKUA_OK);
}

static void stream_items(skua_pool *pool, size_t count)
{
    skua_stream *stream = open_stream(pool, SKUA_AUTO);
    push_items(stream, count);
    skua_stream_destroy(stream);
}

static void stream_window(skua_pool *pool, size_t window)
{
    skua_stream *stream = open_stream(pool, window);
    push_items(stream, window);
    skua_stream_destroy(stream);
}

static void nest_streams(skua_pool *pool, size_t depth)
{
    if (depth == 0)
        return;
    skua_stream *stream = open_stream(pool, 1);
    CHECK(skua_stream_push(stream, &(struct level){pool, depth}) == SKUA_OK);
    CHECK(skua_stream_flush(stream, NULL) == SKUA_OK);
    skua_stream_destroy(stream);
}

static int map(void *level, void *scratch, void *unused)
{
    (void)scratch;
    const struct level *here = level;
    if (here)
        nest_streams(here->pool, here->size - 1);
    return ask_about_stop(unused);
}

static void open_streams(skua_pool *pool, size_t count)
{
    skua_stream **streams = allocate(count, sizeof(skua_stream *));
    for (size_t i = 0; i < count; i++) {
        streams[i] = open_stream(pool, 4);
        push_items(streams[i], 8);
    }
    for (size_t i = 0; i < count; i++)
        skua_stream_destroy(streams[i]);
    free((void *)streams);
}

/* --- Threads and pools --- */

struct crowd {
    skua_pool *pool;
    skua_group *group;
    size_t size;
    struct gate gate;
};

/* A crowd meets, and then goes on one by one. What a thread finds, and so what it costs, would
 * otherwise depend on where the others happened to be preempted. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void meet_and_take_turn(struct crowd *crowd)
{
    gate_meet(&crowd->gate, crowd->size);
    CHECK(pthread_mutex_lock(&turn) == 0);
}

static void gather(struct crowd *crowd, void *(*member)(void *))
{
    pthread_t *threads = allocate(crowd->size, sizeof *threads);
    for (size_t i = 0; i < crowd->size; i++)
        CHECK(pthread_create(&threads[i], NULL, member, crowd) == 0);
    for (size_t i = 0; i < crowd->size; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    free(threads);
}

static void meet_and_loop(void *arg)
{
    struct crowd *crowd = arg;
    meet_and_take_turn(crowd);
    repeat_loops(crowd->pool, 10);
}

static void *visit(void *crowd)
{
    skua_run(((struct crowd *)crowd)->pool, meet_and_loop, crowd);
    CHECK(pthread_mutex_unlock(&turn) == 0);
    return NULL;
}

static void visitors(skua_pool *pool, size_t count)
{
    gather(&(struct crowd){pool, NULL, count, GATE_INIT}, visit);
}

static void *meet_and_spawn(void *arg)
{
    struct crowd *crowd = arg;
    meet_and_take_turn(crowd);
    for (size_t i = 0; i < 10; i++)
        skua_group_spawn(crowd->group, ask_about_stop, NULL, 0);
    CHECK(pthread_mutex_unlock(&turn) == 0);
    return NULL;
}

static void spawning_threads(skua_pool *pool, size_t count)
{
    struct crowd crowd = {pool, open_group(pool), count, GATE_INIT};
    gather(&crowd, meet_and_spawn);
    skua_group_destroy(crowd.group);
}

static void groups_in_many_pools(skua_pool *unused, size_t count)
{
    (void)unused;
    struct {
        skua_pool *pool;
        skua_group *group;
    } *each = allocate(count, sizeof *each);
    skua_config config = skua_config_single();
    for (size_t i = 0; i < count; i++) {
        CHECK(skua_pool_create(&each[i].pool, &config) == SKUA_OK);
        each[i].group = open_group(each[i].pool);
    }
    for (size_t i = 0; i < count; i++)
        repeat_loops(each[i].pool, 10);
    for (size_t i = 0; i < count; i++) {
        skua_group_destroy(each[i].group);
        CHECK(skua_pool_destroy(each[i].pool) == SKUA_OK);
    }
    free(each);
}

const struct workload workloads[] = {
    {"children, newest first", sync_newest_first, 10000},
    {"children, oldest first", sync_oldest_first, 10000},
    {"children, scattered", sync_scattered, 10000},
    {"nested joins", nest_joins, 800},
    {"nested runs", nest_runs, 800},
    {"nested blocking regions", nest_blocking_regions, 800},
    {"items of a loop", loop, 100000},
    {"nested loops", nest_loops, 800},
    {"tiles", tiles, 1000},
    {"items of a reduction", reduce, 100000},
    {"items of a scan", scan, 100000},
    {"items of a sort", sort, 5000},
    {"tasks of a group", group_tasks, 10000},
    {"nested groups", nest_groups, 800},
    {"loops beside open groups", loops_beside_groups, 400},
    {"items of a stream", stream_items, 10000},
    {"window of a stream", stream_window, 1000},
    {"nested streams", nest_streams, 800},
    {"open streams", open_streams, 400},
    {"visitors", visitors, 80},
    {"threads that spawn to a group", spawning_threads, 30},
    {"pools with a group open", groups_in_many_pools, 40},
    {0},
};
