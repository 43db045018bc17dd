#include "callbacks.h"

#include "unit/sched/rig.h"
#include "unit/sched/shims.h"

void (*callback_action)(void);

/* The calls below have several callbacks each. Only the chosen one acts. */
static enum role {
    MAIN,
    RELEASE,
    HANDLER,
    PROGRESS,
    COMBINE,
    WRITE,
    DELIVER,
    SCRATCH
} chosen;

static skua_pool *pool;
static pthread_t caller;
static bool needs_worker;
static atomic_bool has_acted;

static void act_as(enum role role)
{
    if (role != chosen)
        return;
    if (needs_worker && pthread_equal(caller, pthread_self())) {
        POLL_UNTIL(has_acted);
        return;
    }
    callback_action();
    has_acted = true;
}

static void on_failure(const skua_job *job, int code, void *arg)
{
    (void)job, (void)code, (void)arg;
    act_as(HANDLER);
}

static void with_pool(void (*call)(void), enum role role, bool on_a_worker)
{
    skua_config config = fixed_size(on_a_worker ? 2 : 1);
    config.hooks.on_failure = on_failure;
    pool = open_pool_with(config);
    caller = pthread_self();
    chosen = role;
    needs_worker = on_a_worker;
    has_acted = false;
    call();
    CHECK(has_acted);
    close_pool(pool);
}

/* --- Fork/join --- */

static void task(void *unused)
{
    (void)unused;
    act_as(MAIN);
}

static int task_with_code(void *unused)
{
    task(unused);
    return 1;
}

static void run(void)
{
    skua_run(pool, task, NULL);
}

static void lose_a_task(void *unused)
{
    struct theft theft;
    have_stolen(&theft, task, unused);
    skua_sync(&theft.task);
}

static void steal(void)
{
    skua_run(pool, lose_a_task, NULL);
}

static void outermost_spawn(void)
{
    set_skua_threads("1");
    skua_task only;
    skua_spawn(&only, task, NULL);
    skua_sync(&only);
}

/* The symbols that bindings call in place of the inline functions. The link names them. */
void exported_sync(skua_task *task);
void exported_join(void (*a)(void *), void *a_arg, void (*b)(void *), void *b_arg);

static void nothing(void *unused)
{
    (void)unused;
}

static void sync_by_symbol(void)
{
    set_skua_threads("1");
    skua_task outermost;
    skua_task inner;
    skua_spawn(&outermost, nothing, NULL);
    skua_spawn(&inner, task, NULL);
    exported_sync(&inner);
    skua_sync(&outermost);
}

static void join_by_symbol(void)
{
    exported_join(task, NULL, nothing, NULL);
}

static void block(void)
{
    CHECK(skua_blocking(task_with_code, NULL) == 1);
}

/* --- Loops and algorithms --- */

static void body(size_t begin, size_t end, void *unused)
{
    (void)begin, (void)end;
    task(unused);
}

static void loop(void)
{
    skua_for(pool, 0, 100, body, NULL);
}

/* It dawdles until a report of progress has been made. */
static int body_with(size_t begin, size_t end, size_t participant, void *unused)
{
    (void)participant;
    body(begin, end, unused);
    for (size_t i = begin; i < end && !has_acted; i++)
        compute_for(MS);
    return has_acted;
}

static int progress(size_t done, size_t total, void *unused)
{
    (void)done, (void)total, (void)unused;
    act_as(PROGRESS);
    return 0;
}

static void loop_with(void)
{
    skua_loop_options options = SKUA_LOOP_OPTIONS_INIT;
    options.progress = progress;
    CHECK(skua_for_with(pool, 0, 1000000, body_with, NULL, &options) == 1);
}

static int tile_body(skua_tile tile, size_t participant, void *unused)
{
    (void)tile, (void)participant;
    return task_with_code(unused);
}

static void tiles(void)
{
    CHECK(skua_for_tiles(pool, (skua_tile){0, 8, 0, 8}, 1, 1, tile_body, NULL, NULL) == 1);
}

static void fold(size_t begin, size_t end, void *value, void *unused)
{
    (void)value;
    body(begin, end, unused);
}

static void combine(void *value, const void *next, void *unused)
{
    (void)value, (void)next, (void)unused;
    act_as(COMBINE);
}

static void write_out(size_t begin, size_t end, void *prefix, void *unused)
{
    (void)begin, (void)end, (void)prefix, (void)unused;
    act_as(WRITE);
}

static const skua_reducer reducer = {1, "", fold, combine};

static void reduce(void)
{
    CHECK(skua_reduce(pool, 0, 1000, &reducer, NULL, &(char){0}, NULL) == SKUA_OK);
}

static void scan(void)
{
    CHECK(skua_scan(pool, 0, 1000, &reducer, write_out, NULL, &(char){0}, NULL) == SKUA_OK);
}

static void accumulate(void)
{
    CHECK(skua_accumulate(pool, 0, 1000, &reducer, NULL, &(char){0}, NULL) == SKUA_OK);
}

static size_t search(size_t begin, size_t end, void *unused)
{
    body(begin, end, unused);
    return end;
}

static void find(void)
{
    CHECK(skua_find(pool, 0, 1000, search, NULL) == 1000);
}

static void reject(size_t begin, size_t end, bool *keep, void *unused)
{
    body(begin, end, unused);
    for (size_t i = begin; i < end; i++)
        keep[i - begin] = false;
}

static void filter(void)
{
    static char values[1000];
    CHECK(skua_filter(pool, values, sizeof values, 1, values, reject, NULL) == 0);
}

static void partition(void)
{
    static char values[1000];
    CHECK(skua_partition(pool, values, sizeof values, 1, reject, NULL) == 0);
}

/* The caller looks at the first elements alone, before it asks for help. */
static int compare(const void *a, const void *b, void *unused)
{
    if (*(const int *)a >= 3000)
        task(unused);
    return *(const int *)a - *(const int *)b;
}

static void sort(void)
{
    static int values[100000];
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = (int)i;
    skua_sort(pool, values, LENGTH(values), sizeof *values, compare, NULL);
}

/* --- Groups and streams --- */

static void release_task(void *unused)
{
    (void)unused;
    act_as(RELEASE);
}

static skua_group *open_group(void)
{
    skua_group *group;
    CHECK(skua_group_create(&group, pool, release_task) == SKUA_OK);
    return group;
}

static void group_wait(void)
{
    skua_group *group = open_group();
    skua_group_spawn(group, task_with_code, NULL, 0);
    POLL_UNTIL(has_acted || !needs_worker);
    CHECK(skua_group_wait(group, NULL) == SKUA_FAILED);
    skua_group_destroy(group);
}

static void group_destroy(void)
{
    skua_group *group = open_group();
    skua_group_spawn(group, task_with_code, NULL, 0);
    skua_group_destroy(group);
}

static void group_without_memory(void)
{
    skua_group *group = open_group();
    supply_limit(&memory_supply, 0);
    skua_group_spawn(group, task_with_code, NULL, 0);
    supply_restore(&memory_supply);
    CHECK(has_acted);
    skua_group_destroy(group);
}

static void graph_run(void)
{
    skua_graph *graph;
    CHECK(skua_graph_create(&graph) == SKUA_OK);
    skua_graph_add(graph, NULL, task_with_code, NULL);
    CHECK(skua_graph_run(graph, pool, NULL) == SKUA_FAILED);
    skua_graph_destroy(graph);
}

static int map(void *item, void *scratch, void *unused)
{
    (void)item, (void)scratch;
    task(unused);
    return 0;
}

static int deliver(void *item, void *unused)
{
    (void)item, (void)unused;
    act_as(DELIVER);
    return chosen == HANDLER;
}

static void release_item(void *item, void *unused)
{
    (void)item;
    release_task(unused);
}

static void release_scratch(void *scratch, void *unused)
{
    (void)scratch, (void)unused;
    act_as(SCRATCH);
}

/* A stream whose window is full. */
static skua_stream *open_stream(void)
{
    skua_stream_config config = SKUA_STREAM_CONFIG_INIT;
    config.map = map;
    config.deliver = deliver;
    config.release = release_item;
    config.release_scratch = release_scratch;
    config.window = 1;
    skua_stream *stream;
    CHECK(skua_stream_create(&stream, pool, &config) == SKUA_OK);
    CHECK(skua_stream_push(stream, NULL) == SKUA_OK);
    POLL_UNTIL(has_acted || !needs_worker);
    return stream;
}

static void stream_push(void)
{
    skua_stream *stream = open_stream();
    CHECK(skua_stream_push(stream, NULL) == SKUA_OK && has_acted);
    skua_stream_destroy(stream);
}

static void stream_flush(void)
{
    skua_stream *stream = open_stream();
    CHECK(skua_stream_flush(stream, NULL) == SKUA_OK && has_acted);
    skua_stream_destroy(stream);
}

static void stream_destroy(void)
{
    skua_stream_destroy(open_stream());
}

/* The call, the callback, and whether a worker runs it. */
#define KINDS(X)                         \
    X(run, MAIN, false)                  \
    X(steal, MAIN, true)                 \
    X(outermost_spawn, MAIN, false)      \
    X(sync_by_symbol, MAIN, false)       \
    X(join_by_symbol, MAIN, false)       \
    X(block, MAIN, false)                \
    X(loop, MAIN, false)                 \
    X(loop, MAIN, true)                  \
    X(loop_with, MAIN, false)            \
    X(loop_with, PROGRESS, false)        \
    X(tiles, MAIN, false)                \
    X(reduce, MAIN, false)               \
    X(reduce, COMBINE, false)            \
    X(scan, MAIN, false)                 \
    X(scan, COMBINE, false)              \
    X(scan, WRITE, false)                \
    X(accumulate, MAIN, false)           \
    X(accumulate, COMBINE, false)        \
    X(find, MAIN, false)                 \
    X(filter, MAIN, false)               \
    X(partition, MAIN, false)            \
    X(sort, MAIN, false)                 \
    X(sort, MAIN, true)                  \
    X(group_wait, MAIN, false)           \
    X(group_wait, MAIN, true)            \
    X(group_wait, RELEASE, false)        \
    X(group_wait, RELEASE, true)         \
    X(group_destroy, MAIN, false)        \
    X(group_destroy, HANDLER, false)     \
    X(group_without_memory, MAIN, false) \
    X(graph_run, MAIN, false)            \
    X(stream_push, MAIN, false)          \
    X(stream_push, MAIN, true)           \
    X(stream_push, DELIVER, false)       \
    X(stream_push, RELEASE, false)       \
    X(stream_flush, MAIN, false)         \
    X(stream_flush, DELIVER, false)      \
    X(stream_destroy, DELIVER, false)    \
    X(stream_destroy, SCRATCH, false)    \
    X(stream_destroy, HANDLER, false)

#define DEFINE(call, role, on_a_worker)             \
    static void call##_##role##_##on_a_worker(void) \
    {                                               \
        with_pool(call, role, on_a_worker);         \
    }
KINDS(DEFINE)

#define LIST(call, role, on_a_worker) {#call " " #role, call##_##role##_##on_a_worker, on_a_worker},
const struct callback_kind callback_kinds[] = {KINDS(LIST){0}};
