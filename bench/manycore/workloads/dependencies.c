/* dependencies.c: the shapes of dag.h, as graphs and as dataflow tasks. The size is that of a node.
 *
 * No schedule beats the larger of the critical path and each core's share of the work. The shapes
 * grow with the cores, so that the share is the larger, and so that a greedy scheduler that cost
 * nothing would come within about 4% of it. Efficiency is then measured against that bound.
 */
#include "workload.h"

#include "contestants/skua_dags.h"
#include "manycore/machine.h"

#include <math.h>

enum {
    WAVEFRONT_SIDE_PER_CORE = 5,
    FAN_WIDTH_PER_CORE = 64,
    FAN_STAGES = 4,
    RANDOM_NODES_PER_CORE = 256,
    RANDOM_REACH_PER_CORE = 32,
    CHOLESKY_TILES_PER_CORE = 144
};

/* On a line of their own, which nobody writes during a round. */
static struct {
    alignas(CACHE_LINE) struct dag *dag;
    skua_graph *graph;
} prepared;

static int work(void *node)
{
    (void)node;
    machine_work(setting.size_ns);
    return 0;
}

static void prepare(struct dag *dag)
{
    if (dag_critical_path(dag) * setting.cores > dag->count)
        fail("the critical path is longer than a core's share of the work");
    dag->visit = work;
    dag->item_size = sizeof(uint64_t);
    dag->items = allocate(dag->item_count, dag->item_size);
    prepared.dag = dag;
}

static void wavefront(void)
{
    prepare(dag_wavefront(WAVEFRONT_SIDE_PER_CORE * setting.cores));
}

static void fan(void)
{
    prepare(dag_fan(FAN_WIDTH_PER_CORE * setting.cores, FAN_STAGES));
}

static void random_graph(void)
{
    unsigned cores = setting.cores;
    prepare(dag_random(RANDOM_NODES_PER_CORE * cores, RANDOM_REACH_PER_CORE * cores));
}

static void cholesky(void)
{
    prepare(dag_cholesky((uint32_t)lround(sqrt(CHOLESKY_TILES_PER_CORE * setting.cores))));
}

/* The round that warms up builds it. */
static void run_graph(void)
{
    if (!prepared.graph)
        prepared.graph = graph_of_dag(prepared.dag);
    require("skua_graph_run", skua_graph_run(prepared.graph, setting.pool, NULL));
}

static void run_dataflow(void)
{
    spawn_dag(setting.pool, prepared.dag);
}

const struct shape dependency_shapes[] = {
    {"graph-wavefront", wavefront, .round = run_graph, .has_long_rounds = true},
    {"graph-fan", fan, .round = run_graph, .has_long_rounds = true},
    {"graph-random", random_graph, .round = run_graph, .has_long_rounds = true},
    {"graph-cholesky", cholesky, .round = run_graph, .has_long_rounds = true},
    {"dataflow-wavefront", wavefront, .round = run_dataflow, .has_long_rounds = true},
    {"dataflow-fan", fan, .round = run_dataflow, .has_long_rounds = true},
    {"dataflow-random", random_graph, .round = run_dataflow, .has_long_rounds = true},
    {"dataflow-cholesky", cholesky, .round = run_dataflow, .has_long_rounds = true},
    {0},
};
