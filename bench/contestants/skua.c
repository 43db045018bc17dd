/* skua.c: Skua, with typed tasks for fork/join. */
#include "contestants/skua_pool.h"
#include "workloads/kernels.h"

SKUA_TASK(long, fib, (int, n))
{
    if (n < 2)
        return n;
    fib_task a = fib_spawn(n - 1);
    long b = fib(n - 2);
    return fib_sync(a) + b;
}

SKUA_TASK(long, queens, (struct board, board))
{
    uint32_t squares = safe_squares(board);
    if (!squares)
        return board.free_columns == 0;
    queens_task tasks[QUEENS_MAX];
    size_t spawned = 0;
    for (; without_first(squares); squares = without_first(squares))
        tasks[spawned++] = queens_spawn(place_first(board, squares));
    long solutions = queens(place_first(board, squares));
    while (spawned > 0)
        solutions += queens_sync(tasks[--spawned]);
    return solutions;
}

SKUA_TASK(struct uts_count, uts, (const struct uts_tree *, tree)(const struct uts_node *, node))
{
    uint32_t children = uts_child_count(tree, node);
    struct uts_count count = uts_count_one(node, children);
    if (children == 0)
        return count;
    struct uts_node nodes[children];
    for (uint32_t i = 0; i < children; i++)
        nodes[i] = uts_child(node, i);
    uts_task tasks[children];
    uint32_t spawned = 0;
    for (; spawned < children - 1; spawned++)
        tasks[spawned] = uts_spawn(tree, &nodes[spawned]);
    uts_add(&count, uts(tree, &nodes[spawned]));
    while (spawned > 0)
        uts_add(&count, uts_sync(tasks[--spawned]));
    return count;
}

struct family {
    task_fn *child;
    unsigned count;
    task_fn *parent;
    void *arg;
};

static void run_family(void *arg)
{
    const struct family *family = arg;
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
    enter(run_family, &(struct family){child, count, parent, arg});
}

static void loop(size_t count, range_fn *body, void *arg)
{
    skua_for(pool, 0, count, body, arg);
}

struct arrays {
    const uint32_t *in;
    uint32_t *out;
};

static void fold_items(size_t begin, size_t end, void *sum, void *arg)
{
    const struct arrays *arrays = arg;
    *(uint32_t *)sum = add_items(begin, end, arrays->in, *(uint32_t *)sum);
}

static void add_sums(void *sum, const void *next, void *arg)
{
    (void)arg;
    *(uint32_t *)sum += *(const uint32_t *)next;
}

static void write_sums(size_t begin, size_t end, void *prefix, void *arg)
{
    const struct arrays *arrays = arg;
    scan_items(begin, end, arrays->in, arrays->out, *(uint32_t *)prefix);
}

static const skua_reducer adder = {sizeof(uint32_t), &(const uint32_t){0}, fold_items, add_sums};

static uint32_t reduce(const uint32_t *in, size_t count)
{
    uint32_t sum;
    require("skua_reduce",
            skua_reduce(pool, 0, count, &adder, &(struct arrays){in, NULL}, &sum, NULL));
    return sum;
}

static void scan(const uint32_t *in, uint32_t *out, size_t count)
{
    uint32_t sum;
    require("skua_scan",
            skua_scan(pool, 0, count, &adder, write_sums, &(struct arrays){in, out}, &sum, NULL));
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

static int get(void *future)
{
    int code;
    require("skua_future_get", skua_future_get(future, SKUA_FOREVER, &code));
    skua_future_release(future);
    return code;
}

struct contestant this_contestant(void)
{
    return (struct contestant){
        .start = start,
        .enter = enter,
        .fib = fib,
        .queens = queens,
        .uts = uts,
        .fork_beside = fork_beside,
        .loop = loop,
        .reduce = reduce,
        .scan = scan,
        .sort = sort,
        .group = group,
        .execute = execute,
        .submit = submit,
        .get = get,
    };
}
