#include "parallel/graph_check.h"

#include <stdio.h>

static struct node *node_at(const skua_graph *graph, size_t number)
{
    return &graph_node(graph, number)->node;
}

/* False if memory has run out. */
static bool list_sources(skua_graph *graph)
{
    size_t count = 0;
    struct node *found = NULL;
    for (size_t i = 0; i < graph->count; i++) {
        struct node *node = node_at(graph, i);
        if (join_counter_expected(&node->predecessors) == 0) {
            node->next = found;
            found = node;
            count++;
        }
    }
    free(graph->sources);
    struct node **sources = graph->sources = malloc((count + 1) * sizeof(struct node *));
    if (!sources)
        return false;
    graph->source_count = count;
    for (; found; found = found->next)
        *sources++ = found;
    return true;
}

static bool make_room_for_order(skua_graph *graph)
{
    free(graph->order);
    return (graph->order = malloc(graph->count * sizeof(struct node *))) != NULL;
}

/* A run in which no node is called. It lists each node that it reaches in the graph's order, and
 * points it to `reached`. True if that was all of them. */
static bool rehearse(const skua_graph *graph, struct node *reached)
{
    for (size_t i = 0; i < graph->count; i++)
        node_at(graph, i)->next = NULL;
    size_t count = 0;
    for (size_t i = 0; i < graph->source_count; i++) {
        for (struct node *ready = graph->sources[i]; ready; count++) {
            struct node *node = ready;
            ready = node->next;
            node->next = reached;
            graph->order[count] = node;
            for (struct edge *edge = graph_edges(node); edge; edge = edge->next) {
                if (join_counter_arrive(&edge->target->predecessors, 1).is_last) {
                    edge->target->next = ready;
                    ready = edge->target;
                }
            }
        }
    }
    return count == graph->count;
}

/* Each node that was not reached has a predecessor that was not, so a walk back ends up in a cycle.
 * Returns its earliest node, with each `next` pointing along it. */
static struct node *find_cycle(const skua_graph *graph, const struct node *reached)
{
    struct node *node = NULL;
    for (size_t i = 0; i < graph->count; i++) {
        if (node_at(graph, i)->next == reached)
            continue;
        node = node_at(graph, i);
        for (struct edge *edge = graph_edges(node); edge; edge = edge->next)
            edge->target->next = node;
    }
    for (size_t i = 0; node && i < graph->count; i++)
        node = node->next;

    struct node *earliest = node;
    for (struct node *after = node, *each = node ? node->next : NULL; each;) {
        struct node *before = each == node ? NULL : each->next;
        each->next = after;
        if (graph_number_of(graph, each) < graph_number_of(graph, earliest))
            earliest = each;
        after = each;
        each = before;
    }
    return earliest;
}

static void put_node(FILE *out, const skua_graph *graph, const struct node *node)
{
    const char *name = graph_node_of(node)->name;
    (void)fprintf(out, "%zu", graph_number_of(graph, node));
    if (name)
        (void)fprintf(out, " \"%s\"", name);
}

/* It stays NULL if memory has run out. */
static void describe_cycle(skua_graph *graph, const struct node *first)
{
    size_t size;
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    (void)fputs("these nodes form a cycle: ", out);
    const struct node *node = first;
    do {
        put_node(out, graph, node);
        (void)fputs(" -> ", out);
    } while ((node = node->next) != first);
    put_node(out, graph, first);
    bool has_failed = ferror(out);
    if (fclose(out) == 0 && !has_failed)
        graph->cycle_text = text;
    else
        free(text);
}

skua_status graph_check(skua_graph *graph)
{
    enum graph_fault fault = LOAD(graph->fault, RELAXED);
    if (fault != GRAPH_IS_SOUND)
        return fault == GRAPH_LACKS_MEMORY ? SKUA_NO_RESOURCES : SKUA_INVALID;
    if (graph->is_checked)
        return SKUA_OK;
    if (!list_sources(graph) || (graph->has_backward_edge && !make_room_for_order(graph)))
        return SKUA_NO_RESOURCES;
    struct node reached;
    if (graph->has_backward_edge && !rehearse(graph, &reached)) {
        graph_note_fault(graph, GRAPH_HAS_CYCLE);
        describe_cycle(graph, find_cycle(graph, &reached));
        return SKUA_INVALID;
    }
    graph->is_checked = true;
    return SKUA_OK;
}

const char *skua_graph_error(skua_graph *graph)
{
    static const char *const texts[] = {
        [GRAPH_IS_SOUND] = "there is not enough memory to check the graph",
        [GRAPH_LACKS_MEMORY] = "there was not enough memory to build the graph",
        [GRAPH_IS_TOO_LARGE] = "the graph has too many nodes, or too many edges to one",
        [GRAPH_LACKS_FUNCTION] = "a node was added whose function is NULL",
        [GRAPH_LACKS_NODE] = "an edge was given a number that is no node's",
        [GRAPH_CHANGED_IN_RUN] = "a node or an edge was added while the graph was running",
        [GRAPH_HAS_CYCLE] = "some nodes form a cycle",
    };
    if (!graph)
        return "the graph is NULL";
    if (graph_check(graph) == SKUA_OK)
        return NULL;
    return graph->cycle_text ? graph->cycle_text : texts[LOAD(graph->fault, RELAXED)];
}
