/* graph.h: nodes and edges that are built once, and run many times. */
#pragma once

#include "parallel/arena.h"
#include "parallel/node.h"

#include <skua/graph.h>

#define MOST_NODES (UINT32_MAX - FIRST_NODE_BLOCK)

/* Each block of nodes is twice as long as the last, so that none ever moves. */
#define FIRST_NODE_BLOCK 16U
#define NODE_BLOCKS 28

enum graph_fault {
    GRAPH_IS_SOUND,
    GRAPH_LACKS_MEMORY,
    GRAPH_IS_TOO_LARGE,
    GRAPH_LACKS_FUNCTION,
    GRAPH_LACKS_NODE,
    GRAPH_CHANGED_IN_RUN,
    GRAPH_HAS_CYCLE
};

struct graph_node {
    struct node node;
    job_fn fn;
    void *arg;
    const char *name; /* or NULL */
};

struct skua_graph {
    struct graph_node *blocks[NODE_BLOCKS];
    size_t count;
    struct arena edges;
    struct arena names;
    bool has_backward_edge; /* without one it can have no cycle */

    bool is_checked;       /* since it last changed */
    struct node **sources; /* the nodes that have no predecessor, once it is checked */
    size_t source_count;
    struct node **order; /* one in which they can run; NULL if that of their numbers will do */

    ATOMIC(enum graph_fault) fault; /* the first, which lasts. relaxed: it orders nothing */
    char *cycle_text;

    ATOMIC(unsigned) running_in; /* 0, or one more than the generation of the process */
    struct graph_run *run;       /* from the first on */
};

static inline struct graph_node *graph_node(const skua_graph *graph, size_t number)
{
    size_t shifted = number + FIRST_NODE_BLOCK;
    int bit = 63 - __builtin_clzll(shifted);
    return &graph->blocks[bit - __builtin_ctz(FIRST_NODE_BLOCK)][shifted - ((size_t)1 << bit)];
}

static inline struct graph_node *graph_node_of(const struct node *node)
{
    return CONTAINER_OF(node, struct graph_node, node);
}

/* relaxed: it changes only while the graph is built. */
static inline struct edge *graph_edges(const struct node *node)
{
    return LOAD(node->successors, RELAXED);
}

static inline struct node *graph_node_in_order(const skua_graph *graph, size_t place)
{
    return graph->order ? graph->order[place] : &graph_node(graph, place)->node;
}

static inline uint64_t graph_node_id(const struct node *node, const struct task_set *set)
{
    return task_set_id(set, node);
}

/* Call a node's function, unless the run has failed. */
static inline void graph_call_node(struct task_set *set, const struct node *node)
{
    const struct graph_node *own = graph_node_of(node);
    owned_team_try(&set->owned, own->fn, own->arg);
}

size_t graph_number_of(const skua_graph *graph, const struct node *node);

void graph_note_fault(skua_graph *graph, enum graph_fault fault);

/* Free all but its `run`. */
void graph_free(skua_graph *graph);
