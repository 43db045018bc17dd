/* dot.c: a graph in Graphviz's language. Nodes go by their numbers, as names need not differ. */
#include "observe/text.h"
#include "os/guard.h"
#include "parallel/graph.h"

static skua_status write_dot(const skua_graph *graph, FILE *out)
{
    TEXT_PUT(out, "digraph {\n");
    for (size_t i = 0; i < graph->count; i++) {
        const struct graph_node *node = graph_node(graph, i);
        TEXT_PUT(out, "    %zu", i);
        if (node->name) {
            TEXT_PUT(out, " [label=");
            text_put_label(out, node->name);
            TEXT_PUT(out, "]");
        }
        TEXT_PUT(out, ";\n");
        for (const struct edge *edge = graph_edges(&node->node); edge; edge = edge->next)
            TEXT_PUT(out, "    %zu -> %zu;\n", i, graph_number_of(graph, edge->target));
    }
    TEXT_PUT(out, "}\n");
    return text_finish(out);
}

skua_status skua_graph_write_dot(const skua_graph *graph, FILE *out)
{
    skua_status status = SKUA_INVALID;
    if (graph && out)
        GUARDED(status = write_dot(graph, out));
    return status;
}
