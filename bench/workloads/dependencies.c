/* dependencies.c: the shapes of dag.h with small nodes, as graphs and as dataflow tasks. */
#include "harness/support.h"
#include "harness/workload.h"
#include "workloads/kernels.h"

#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUILDS = 5,
    CHAINS = 64,
    FAN_STAGES = 16,
    RANDOM_REACH = 4096,
    QUICK_SIDE = 24
};

/* Every shape has about side * side nodes. */
struct shape {
    struct dag *(*create)(uint32_t side);
    uint32_t side;
    uint32_t node_ns;
};

static struct dag *chain(uint32_t side)
{
    return dag_chain(side * side);
}

static struct dag *chains(uint32_t side)
{
    return dag_chains(side * side, CHAINS);
}

static struct dag *fan(uint32_t side)
{
    return dag_fan(side * side / FAN_STAGES, FAN_STAGES);
}

static struct dag *random_graph(uint32_t side)
{
    return dag_random(side * side, side * side < RANDOM_REACH ? side : RANDOM_REACH);
}

/* The nodes, and their check */

struct passes {
    const struct contestant *contestant;
    struct dag *dag;
    void *graph;
    uint64_t count;
};

/* Each node has a value, into which it mixes those of its predecessors. The values carry over from
 * pass to pass, so one node that is early, lost or repeated in any pass spoils the end result. */
static int mix(void *arg)
{
    const struct dag_node *node = arg;
    const struct dag *dag = node->dag;
    uint64_t *values = (void *)dag->items;
    uint64_t *own = &values[node - dag->nodes];
    uint64_t sum = *own + 1;
    for (uint32_t edge = 0; edge < node->predecessor_count; edge++)
        sum += values[node->predecessors[edge]];
    *own = grain_leaf(*(const uint32_t *)dag->context, sum);
    return 0;
}

static struct passes *begin_passes(const struct contestant *contestant, const struct trial *trial,
                                   const struct shape *shape)
{
    struct dag *dag =
        shape->create(trial->quick && shape->side > QUICK_SIDE ? QUICK_SIDE : shape->side);
    uint32_t *steps = allocate(1, sizeof *steps);
    *steps = 1 + GRAIN_STEPS(shape->node_ns);
    dag->visit = mix;
    dag->context = steps;
    dag->item_size = sizeof(uint64_t);
    dag->items = allocate(dag->count, dag->item_size);
    struct passes *passes = allocate(1, sizeof *passes);
    *passes = (struct passes){.contestant = contestant, .dag = dag};
    return passes;
}

static void check_and_free(struct passes *passes)
{
    struct dag *dag = passes->dag;
    char *results = dag->items;
    dag->items = allocate(dag->count, dag->item_size);
    for (uint64_t pass = 0; pass < passes->count; pass++)
        dag_visit_serially(dag);
    if (memcmp(results, dag->items, dag->count * dag->item_size) != 0)
        fail("the nodes' values are not those of serial code");
    free(results);
    free(dag->items);
    free(dag->context);
    dag_destroy(dag);
    free(passes);
}

/* Graphs */

static bool runs_graphs(const struct contestant *contestant)
{
    return contestant->run_graph != NULL;
}

static bool builds_graphs(const struct contestant *contestant)
{
    return contestant->build_graph != NULL;
}

static void run_graph(void *arg)
{
    struct passes *passes = arg;
    passes->contestant->run_graph(passes->graph);
    passes->count++;
}

static struct sample measure_runs(const struct contestant *contestant, const struct trial *trial,
                                  const void *shape)
{
    struct passes *passes = begin_passes(contestant, trial, shape);
    passes->graph = builds_graphs(contestant) ? contestant->build_graph(passes->dag) : passes->dag;
    run_graph(passes);
    struct sample sample = time_steps(trial, run_graph, passes, (int64_t)passes->dag->count);
    if (builds_graphs(contestant))
        contestant->destroy_graph(passes->graph);
    check_and_free(passes);
    return sample;
}

/* The time for each node since the last lap. */
static double lap(int64_t *since_ns, const struct dag *dag)
{
    int64_t start_ns = *since_ns;
    *since_ns = now_ns();
    return (double)(*since_ns - start_ns) / (double)dag->count;
}

/* Whether freed memory goes back to the kernel depends on the sizes of the blocks, and to get it
 * again can cost more than the building. So everyone keeps it, and pays only in the first build. */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
    /* NOLINTBEGIN(concurrency-mt-unsafe): no work has been started */
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_MAX, 0);
    /* NOLINTEND(concurrency-mt-unsafe) */
#endif
}

/* A runtime may put off part of the building until the first run, so what that run takes beyond the
 * second is counted too. */
static struct sample measure_builds(const struct contestant *contestant, const struct trial *trial,
                                    const void *shape)
{
    struct passes *passes = begin_passes(contestant, trial, shape);
    const struct dag *dag = passes->dag;
    keep_freed_memory();
    size_t builds = trial->quick ? 1 : BUILDS;
    double adding[BUILDS];
    double put_off[BUILDS];
    double destroying[BUILDS];
    for (size_t i = 0; i < builds; i++) {
        int64_t since_ns = now_ns();
        passes->graph = contestant->build_graph(dag);
        adding[i] = lap(&since_ns, dag);
        run_graph(passes);
        put_off[i] = lap(&since_ns, dag);
        run_graph(passes);
        put_off[i] -= lap(&since_ns, dag);
        contestant->destroy_graph(passes->graph);
        destroying[i] = lap(&since_ns, dag);
    }
    check_and_free(passes);

    note_figure("ns in fresh memory", adding[0] + fmax(0, put_off[0]));
    double to_add = sort_for_median(adding, builds);
    double in_first_run = fmax(0, sort_for_median(put_off, builds));
    note_figure("ns to add and connect", to_add);
    note_figure("ns more in the first run", in_first_run);
    note_figure("ns to destroy", sort_for_median(destroying, builds));
    return (struct sample){.value = to_add + in_first_run};
}

/* Dataflow tasks */

static void run_dataflow(void *arg)
{
    struct passes *passes = arg;
    passes->contestant->dataflow(passes->dag);
    passes->count++;
}

static struct sample measure_dataflow(const struct contestant *contestant,
                                      const struct trial *trial, const void *shape)
{
    struct passes *passes = begin_passes(contestant, trial, shape);
    /* LLVM's runtime gets hundreds of megabytes from the kernel in its first pass. */
    run_dataflow(passes);
    struct sample sample = time_steps(trial, run_dataflow, passes, (int64_t)passes->dag->count);
    check_and_free(passes);
    return sample;
}

static const struct method build_time = {
    .unit = "ns a node", .suits = builds_graphs, .measure = measure_builds};
static const struct method run_time = {
    .unit = "ns a node", .suits = runs_graphs, .measure = measure_runs};
static const struct method task_time = {
    .unit = "ns a task", .suits = has_dataflow, .measure = measure_dataflow};

/* clang-format off */
#define ROW(name, family, summary, method, ...) \
    {name, family, summary, &(method), &(const struct shape){__VA_ARGS__}}
#define LARGE_SHAPES(prefix, family, form, method) \
    ROW(prefix "wavefront", family, form "a 512 by 512 wavefront", method, dag_wavefront, 512, 0), \
    ROW(prefix "chain", family, form "a chain of 262,144", method, chain, 512, 0), \
    ROW(prefix "fan", family, form "16 fans, out to 16,384 and in again", method, fan, 512, 0), \
    ROW(prefix "random", family, form "a random graph of 262,144", method, random_graph, 512, 0)
#define ALL_SHAPES(prefix, family, form, method) \
    LARGE_SHAPES(prefix, family, form, method), \
    ROW(prefix "small", family, form "an 8 by 8 wavefront", method, dag_wavefront, 8, 0), \
    ROW(prefix "1us", family, form "a 128 by 128 wavefront of 1 us nodes", method, dag_wavefront, \
        128, 1000)
/* clang-format on */

const struct workload dependency_workloads[] = {
    LARGE_SHAPES("graph-build-", FAMILY_GRAPH, "building ", build_time),
    ALL_SHAPES("graph-run-", FAMILY_GRAPH, "running ", run_time),
    ALL_SHAPES("dataflow-", FAMILY_DATAFLOW, "dataflow tasks in ", task_time),
    ROW("dataflow-chains", FAMILY_DATAFLOW, "dataflow tasks in 64 chains of 4,096", task_time,
        chains, 512, 0),
    {0},
};
