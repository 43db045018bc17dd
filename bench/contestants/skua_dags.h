/* skua_dags.h: the shapes of dag.h, as Skua's graphs and dataflow tasks. C and C++. */
#ifndef BENCH_SKUA_DAGS_H
#define BENCH_SKUA_DAGS_H

#include "contestants/skua_require.h"
#include "workloads/dag.h"

static inline skua_graph *graph_of_dag(const struct dag *dag)
{
    skua_graph *graph;
    require("skua_graph_create", skua_graph_create(&graph));
    for (size_t i = 0; i < dag->count; i++) {
        struct dag_node *node = &dag->nodes[i];
        size_t added = skua_graph_add(graph, NULL, dag->visit, node);
        for (uint32_t edge = 0; edge < node->predecessor_count; edge++)
            skua_graph_connect(graph, node->predecessors[edge], added);
    }
    return graph;
}

static inline skua_access access_to(const void *key, skua_access_mode mode)
{
    skua_access access = {key, mode};
    return access;
}

static inline void spawn_dag(skua_pool *on, const struct dag *dag)
{
    skua_group *tasks;
    require("skua_group_create", skua_group_create(&tasks, on, NULL));
    for (size_t i = 0; i < dag->count; i++) {
        struct dag_node *node = &dag->nodes[i];
        skua_access accesses[DAG_MAX_READS + 1];
        size_t count = 0;
        for (; count < node->read_count; count++)
            accesses[count] = access_to(dag_item(dag, node->reads[count]), SKUA_READS);
        accesses[count++] = access_to(dag_item(dag, node->written), SKUA_WRITES);
        skua_group_spawn_ordered(tasks, dag->visit, node, 0, accesses, count);
    }
    require("skua_group_wait", skua_group_wait(tasks, NULL));
    skua_group_destroy(tasks);
}

#endif
