#include "parallel/graph.h"

skua_status skua_graph_create(skua_graph **graph)
{
    if (!graph)
        return SKUA_INVALID;
    *graph = memory_lines(sizeof **graph);
    return *graph ? SKUA_OK : SKUA_NO_RESOURCES;
}

void graph_note_fault(skua_graph *graph, enum graph_fault fault)
{
    enum graph_fault none = GRAPH_IS_SOUND;
    CAS(graph->fault, none, fault, RELAXED);
}

static bool begin_change(skua_graph *graph)
{
    if (!graph)
        return false;
    if (LOAD(graph->running_in, RELAXED)) /* relaxed: it only catches a misuse */
        graph_note_fault(graph, GRAPH_CHANGED_IN_RUN);
    if (LOAD(graph->fault, RELAXED) != GRAPH_IS_SOUND)
        return false;
    graph->is_checked = false;
    return true;
}

/* False if memory has run out. */
static bool make_room(skua_graph *graph)
{
    size_t length = graph->count + FIRST_NODE_BLOCK;
    if (length & (length - 1))
        return true;
    struct graph_node **block = &graph->blocks[__builtin_ctzll(length / FIRST_NODE_BLOCK)];
    return (*block = malloc(length * sizeof **block)) != NULL;
}

/* NULL if memory has run out. */
static const char *copy_name(skua_graph *graph, const char *name)
{
    size_t size = strlen(name) + 1;
    char *copy = arena_take(&graph->names, size);
    return copy ? memcpy(copy, name, size) : NULL;
}

size_t skua_graph_add(skua_graph *graph, const char *name, int (*fn)(void *arg), void *arg)
{
    if (!begin_change(graph))
        return SIZE_MAX;
    if (!fn || graph->count == MOST_NODES) {
        graph_note_fault(graph, fn ? GRAPH_IS_TOO_LARGE : GRAPH_LACKS_FUNCTION);
        return SIZE_MAX;
    }
    if (!make_room(graph) || (name && !(name = copy_name(graph, name)))) {
        graph_note_fault(graph, GRAPH_LACKS_MEMORY);
        return SIZE_MAX;
    }
    *graph_node(graph, graph->count) = (struct graph_node){.fn = fn, .arg = arg, .name = name};
    return graph->count++;
}

void skua_graph_connect(skua_graph *graph, size_t before, size_t after)
{
    if (!begin_change(graph))
        return;
    if (before >= graph->count || after >= graph->count) {
        graph_note_fault(graph, GRAPH_LACKS_NODE);
        return;
    }
    struct node *from = &graph_node(graph, before)->node;
    struct node *to = &graph_node(graph, after)->node;
    uint32_t predecessors = join_counter_expected(&to->predecessors);
    struct edge *edge = arena_take(&graph->edges, sizeof *edge);
    if (!edge || predecessors == MOST_PREDECESSORS) {
        graph_note_fault(graph, edge ? GRAPH_IS_TOO_LARGE : GRAPH_LACKS_MEMORY);
        return;
    }
    *edge = (struct edge){graph_edges(from), to};
    STORE(from->successors, edge, RELAXED); /* relaxed: a run publishes it */
    join_counter_init(&to->predecessors, predecessors + 1);
    graph->has_backward_edge |= after <= before;
}

size_t graph_number_of(const skua_graph *graph, const struct node *node)
{
    for (size_t block = 0;; block++) {
        size_t length = (size_t)FIRST_NODE_BLOCK << block;
        size_t offset =
            ((uintptr_t)node - (uintptr_t)graph->blocks[block]) / sizeof(struct graph_node);
        if (offset < length)
            return length - FIRST_NODE_BLOCK + offset;
    }
}

void graph_free(skua_graph *graph)
{
    for (size_t block = 0; block < NODE_BLOCKS; block++)
        free(graph->blocks[block]);
    arena_free(&graph->edges);
    arena_free(&graph->names);
    free(graph->sources);
    free(graph->order);
    free(graph->cycle_text);
    free(graph);
}
