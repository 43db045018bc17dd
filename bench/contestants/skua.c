/* skua.c: Skua, with typed tasks for fork/join. C and C++. */
#include "contestants/skua_dags.h"
#include "contestants/skua_pool.h"
#include "contestants/skua_recursions.h"
#include "contestants/skua_selection.h"
#include "contestants/skua_sorts.h"
#include "workloads/kernels.h"

#include <string.h>

struct family {
    task_fn *child;
    unsigned count;
    task_fn *parent;
    void *arg;
};

static void run_family(void *arg)
{
    const struct family *family = (const struct family *)arg;
    skua_task tasks[family->count];
    unsigned spawned = 0;
    while (spawned < family->count)
        skua_spawn(&tasks[spawned++], family->child, family->arg);
    family->parent(family->arg);
    while (spawned > 0)
        skua_sync(&tasks[--spawned]);
}

static void fork_beside(task_fn *child, unsigned count, task_fn *parent, void *arg)
{
    struct family family = {child, count, parent, arg};
    enter(run_family, &family);
}

static void loop(size_t count, range_fn *body, void *arg)
{
    skua_for(pool, 0, count, body, arg);
}

struct summand {
    sum_fn *body;
    void *arg;
};

static void fold_summand(size_t begin, size_t end, void *sum, void *arg)
{
    const struct summand *summand = (const struct summand *)arg;
    *(double *)sum += summand->body(begin, end, summand->arg);
}

static void add_doubles(void *sum, const void *next, void *arg)
{
    (void)arg;
    *(double *)sum += *(const double *)next;
}

static double sum_loop(size_t count, sum_fn *body, void *arg)
{
    static const double nothing = 0;
    static const skua_reducer reducer = {sizeof nothing, &nothing, fold_summand, add_doubles};
    struct summand summand = {body, arg};
    double sum;
    require("skua_reduce", skua_reduce(pool, 0, count, &reducer, &summand, &sum, NULL));
    return sum;
}

struct arrays {
    const uint32_t *in;
    uint32_t *out;
};

static void fold_items(size_t begin, size_t end, void *sum, void *arg)
{
    const struct arrays *arrays = (const struct arrays *)arg;
    *(uint32_t *)sum = add_items(begin, end, arrays->in, *(uint32_t *)sum);
}

static void add_sums(void *sum, const void *next, void *arg)
{
    (void)arg;
    *(uint32_t *)sum += *(const uint32_t *)next;
}

static void write_sums(size_t begin, size_t end, void *prefix, void *arg)
{
    const struct arrays *arrays = (const struct arrays *)arg;
    scan_items(begin, end, arrays->in, arrays->out, *(uint32_t *)prefix);
}

static const uint32_t zero = 0;
static const skua_reducer adder = {sizeof zero, &zero, fold_items, add_sums};

static uint32_t reduce(const uint32_t *in, size_t count)
{
    struct arrays arrays = {in, NULL};
    uint32_t sum;
    require("skua_reduce", skua_reduce(pool, 0, count, &adder, &arrays, &sum, NULL));
    return sum;
}

static void scan(const uint32_t *in, uint32_t *out, size_t count)
{
    struct arrays arrays = {in, out};
    uint32_t sum;
    require("skua_scan", skua_scan(pool, 0, count, &adder, write_sums, &arrays, &sum, NULL));
}

static void sort(void *base, size_t count, size_t size, compare_fn *compare, void *arg)
{
    skua_sort(pool, base, count, size, compare, arg);
}

static void group(job_fn *task, uint32_t *items, size_t count)
{
    skua_group *tasks;
    require("skua_group_create", skua_group_create(&tasks, pool, NULL));
    for (size_t i = 0; i < count; i++)
        skua_group_spawn(tasks, task, &items[i], 0);
    require("skua_group_wait", skua_group_wait(tasks, NULL));
    skua_group_destroy(tasks);
}

static void *build_graph(const struct dag *dag)
{
    return graph_of_dag(dag);
}

static void run_graph(void *graph)
{
    require("skua_graph_run", skua_graph_run((skua_graph *)graph, pool, NULL));
}

static void destroy_graph(void *graph)
{
    skua_graph_destroy((skua_graph *)graph);
}

static void dataflow(const struct dag *dag)
{
    spawn_dag(pool, dag);
}

/* A key is never read, so any address will do. These are those of an array of doubles. */
static const void *key_at(size_t index)
{
    return (const void *)((index + 1) * sizeof(double));
}

static void run_ahead(job_fn *task, size_t count, size_t distance)
{
    skua_group *tasks;
    require("skua_group_create", skua_group_create(&tasks, pool, NULL));
    for (size_t i = 0; i < count; i++) {
        skua_access accesses[] = {{key_at(i), SKUA_READS}, {key_at(i + distance), SKUA_WRITES}};
        skua_group_spawn_ordered(tasks, task, (void *)i, 0, accesses, 2);
    }
    require("skua_group_wait", skua_group_wait(tasks, NULL));
    skua_group_destroy(tasks);
}

static int map(void *item, void *scratch, void *checksum)
{
    (void)scratch, (void)checksum;
    visit_items(0, 1, item);
    return 0;
}

static int fold(void *item, void *checksum)
{
    *(uint64_t *)checksum = flow_fold(*(uint64_t *)checksum, (const struct costly_item *)item);
    return 0;
}

static uint64_t stream(const struct flow *flow)
{
    uint64_t checksum = 0;
    skua_stream_config stages = SKUA_STREAM_CONFIG_INIT;
    stages.map = map;
    stages.deliver = fold;
    stages.arg = &checksum;
    stages.item_size = sizeof(struct costly_item);
    stages.window = flow->window;
    skua_stream *items;
    require("skua_stream_create", skua_stream_create(&items, pool, &stages));
    for (size_t i = 0; i < flow->items; i++) {
        struct costly_item item = flow_item(flow, i);
        require("skua_stream_push", skua_stream_push(items, &item));
    }
    skua_stream_destroy(items);
    return checksum;
}

static int step(void *item, void *scratch, void *stage)
{
    (void)scratch;
    *(uint64_t *)item = pipeline_step((struct pipeline_stage *)stage, *(uint64_t *)item);
    return 0;
}

static void run_pipeline(struct pipeline *pipeline)
{
    const skua_stage_mode modes[] = {SKUA_PARALLEL, SKUA_SERIAL_IN_ORDER, SKUA_SERIAL_ANY_ORDER};
    skua_stage stages[MOST_PIPELINE_STAGES];
    memset(stages, 0, sizeof stages);
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        stages[i].fn = step;
        stages[i].arg = &pipeline->stages[i];
        stages[i].mode = modes[pipeline->stages[i].kind];
    }
    skua_stream_config whole = SKUA_STREAM_CONFIG_INIT;
    whole.stages = stages;
    whole.stage_count = pipeline->stage_count;
    whole.item_size = sizeof(uint64_t);
    whole.window = pipeline->window;
    skua_stream *items;
    require("skua_stream_create", skua_stream_create(&items, pool, &whole));
    for (size_t i = 0; i < pipeline->items; i++) {
        uint64_t item = pipeline_step(&pipeline->reader, i);
        require("skua_stream_push", skua_stream_push(items, &item));
    }
    skua_stream_destroy(items);
}

static void execute(job_fn *job, void *arg)
{
    require("skua_execute", skua_execute(pool, job, arg));
}

static void *submit(job_fn *job, void *arg)
{
    skua_future *future;
    require("skua_submit", skua_submit(pool, job, arg, &future));
    return future;
}

struct contestant this_contestant(void)
{
    struct contestant skua = with_pool();
    skua.fib = fib;
    skua.queens = queens;
    skua.uts = uts;
    skua.skynet = skynet;
    skua.tree_sum = tree_sum;
    skua.grain_tree = grain_tree;
    skua.join = skua_join;
    skua.fork_beside = fork_beside;
    skua.loop = loop;
    skua.sum = sum_loop;
    skua.reduce = reduce;
    skua.scan = scan;
    skua.filter = filter;
    skua.find = find;
    skua.histogram = histogram;
    skua.sort = sort;
    skua.sort_numbers = skua.sort_records = sort_by_key;
    skua.sort_inlined = sort_inlined;
    skua.group = group;
    skua.build_graph = build_graph;
    skua.run_graph = run_graph;
    skua.destroy_graph = destroy_graph;
    skua.dataflow = dataflow;
    skua.run_ahead = run_ahead;
    skua.stream = stream;
    skua.pipeline = run_pipeline;
    /* The rest measure callers from outside, beside whom the host would hold a worker idle. */
    if (WAY == FROM_A_WORKER)
        return skua;
    skua.callers_share_loops = true;
    skua.execute = execute;
    skua.submit = submit;
    skua.get = get_and_release;
    skua.jobs_can_fork = true;
    return skua;
}
