/* recursions.c: fork/join and groups. The size is each core's share of a round, unless noted. */
#include "workload.h"

#include "contestants/skua_require.h"
#include "harness/timing.h"
#include "manycore/machine.h"

enum {
    LEAVES_PER_CORE = 256,
    WIDE_CHILDREN = 512,
    GROUP_TASKS_PER_CORE = 64,
    CORES_PER_VISIT = 8
};

/* One part in `parts` is spawned, and the rest is called. */
SKUA_VOID_TASK(divide, (unsigned, leaves)(unsigned, parts)(double, leaf_ns))
{
    if (leaves == 1) {
        machine_work(leaf_ns);
        return;
    }
    unsigned spawned = leaves < parts ? 1 : leaves / parts;
    divide_task task = divide_spawn(spawned, parts, leaf_ns);
    divide(leaves - spawned, parts, leaf_ns);
    divide_sync(task);
}

void recurse_evenly(unsigned leaves, double leaf_ns)
{
    divide(leaves, 2, leaf_ns);
}

static void balanced_root(void *cores)
{
    recurse_evenly((unsigned)(uintptr_t)cores * LEAVES_PER_CORE, setting.size_ns / LEAVES_PER_CORE);
}

static void balanced(void)
{
    skua_run(setting.pool, balanced_root, (void *)(uintptr_t)setting.cores);
}

static void *visit(void *unused)
{
    for (;;)
        skua_run(setting.pool, balanced_root, (void *)CORES_PER_VISIT);
    return unused;
}

/* The oldest task is an eighth of the work, where a thief hopes for half. */
static void uneven_root(void *unused)
{
    (void)unused;
    divide(setting.cores * LEAVES_PER_CORE, 8, setting.size_ns / LEAVES_PER_CORE);
}

static void uneven(void)
{
    skua_run(setting.pool, uneven_root, NULL);
}

static void wide_root(void *unused)
{
    (void)unused;
    divide_task children[WIDE_CHILDREN];
    for (size_t i = 0; i < WIDE_CHILDREN; i++)
        children[i] = divide_spawn(1, 1, setting.size_ns * setting.cores / WIDE_CHILDREN);
    for (size_t i = WIDE_CHILDREN; i-- > 0;)
        divide_sync(children[i]);
}

static void wide(void)
{
    skua_run(setting.pool, wide_root, NULL);
}

/* Here the size is that of a node. */
SKUA_VOID_TASK(search, (const struct uts_tree *, tree)(struct uts_node, node))
{
    machine_work(setting.size_ns);
    uint32_t count = uts_child_count(tree, &node);
    if (count == 0)
        return;
    search_task children[count];
    for (uint32_t i = 0; i < count; i++)
        children[i] = search_spawn(tree, uts_child(&node, i));
    for (uint32_t i = count; i-- > 0;)
        search_sync(children[i]);
}

static void search_root(void *tree)
{
    search(tree, uts_root(tree));
}

/* T1 and T3 have millions of nodes, so these are cut down to tens of thousands. */
static void uts_geometric(void)
{
    struct uts_tree tree = uts_t1;
    tree.depth_limit = 7;
    skua_run(setting.pool, search_root, &tree);
}

static void uts_binomial(void)
{
    struct uts_tree tree = uts_t3;
    tree.fertility = 0.12;
    skua_run(setting.pool, search_root, &tree);
}

/* Here the size is that of a task. */
static int group_task(void *unused)
{
    (void)unused;
    machine_work(setting.size_ns);
    return 0;
}

static void group(void)
{
    skua_group *tasks;
    require("skua_group_create", skua_group_create(&tasks, setting.pool, NULL));
    for (unsigned left = setting.cores * GROUP_TASKS_PER_CORE; left > 0; left--)
        skua_group_spawn(tasks, group_task, NULL, 0);
    skua_group_destroy(tasks);
}

const struct shape recursion_shapes[] = {
    {"tree", .round = balanced},
    {"uneven", .round = uneven},
    {"wide", .round = wide},
    {"uts-geometric", .round = uts_geometric},
    {"uts-binomial", .round = uts_binomial},
    {"from-sleep", .round = balanced, .rest_ns = 2 * MILLISECOND},
    {"visitors", .outsider = visit, .sizes_per_round = CORES_PER_VISIT},
    {"group", .round = group},
    {0},
};
