#include "parallel/serial_start.h"

#include "sync/spin.h"

#define TAKEN_OVER UINT64_C(1)
#define CLAIM UINT64_C(2)

void serial_start_init(struct serial_start *start, const skua_graph *graph)
{
    start->graph = graph;
    STORE(start->cursor, 0, RELAXED); /* relaxed: the team publishes it */
    STORE(start->is_over, false, RELAXED);
    STORE(start->began_at, 0, RELAXED);
}

/* V2. A node that has run is told by its `next`, which no list needs in this run. */
static void release_those_before(const skua_graph *graph, size_t claimed, struct ready_nodes *ready)
{
    static struct node has_run;
    for (size_t i = 0; i < claimed; i++)
        graph_node_in_order(graph, i)->next = &has_run;
    for (size_t i = 0; i < graph->source_count; i++)
        if (graph->sources[i]->next != &has_run)
            ready_add(ready, graph->sources[i]);
    for (size_t i = 0; i + 1 < claimed; i++)
        for (struct edge *edge = graph_edges(graph_node_in_order(graph, i)); edge;
             edge = edge->next)
            if (edge->target->next != &has_run &&
                join_counter_arrive(&edge->target->predecessors, 1).is_last)
                ready_add(ready, edge->target);
    for (size_t i = 0; i < claimed; i++)
        graph_node_in_order(graph, i)->next = NULL;
}

static void take_over(struct serial_start *start, struct ready_nodes *ready)
{
    /* acquire: pairs with serial_start_run(), for the writes of the nodes that have finished. */
    uint64_t cursor = FETCH_OR(start->cursor, TAKEN_OVER, ACQUIRE);
    STORE(start->is_over, true, RELAXED);
    if (!(cursor & TAKEN_OVER) && cursor / CLAIM <= start->graph->count)
        release_those_before(start->graph, cursor / CLAIM, ready);
}

size_t serial_start_run(struct serial_start *start, struct ready_nodes *ready)
{
    const skua_graph *graph = start->graph;
    struct task_set *set = task_set_of(ready->participant);
    if (span_is_recording()) /* only a release draws arrows */
        take_over(start, ready);
    else
        task_set_advertise(set);
    STORE(start->began_at, clock_now(), RELAXED);

    struct node *last = NULL;
    size_t count = 0;
    /* release: pairs with take_over() (V1). */
    for (; !(FETCH_ADD(start->cursor, CLAIM, RELEASE) & TAKEN_OVER); count++) {
        if (count == graph->count) {
            STORE(start->is_over, true, RELAXED);
            return count;
        }
        last = graph_node_in_order(graph, count);
        struct span span = span_begin(task_set_sched(set), ACTIVITY_GROUP_TASK,
                                      (uintptr_t)graph_node_of(last)->fn);
        graph_call_node(set, last);
        span_end_named(span, graph_node_of(last)->name);
    }
    if (last)
        node_release(ready, graph_edges(last), graph_node_id);
    return count;
}

bool serial_start_watch(struct serial_start *start, struct ready_nodes *ready)
{
    if (LOAD(start->is_over, RELAXED))
        return true;
    struct team *team = task_set_of(ready->participant)->owned.team;
    /* What each node would cost if all the threads shared the counting. */
    int64_t node_ns = DEFERRING_NS / (int64_t)sched_width(team_sched(team));
    int64_t most_saving = node_ns * (int64_t)start->graph->count / SERIAL_PATIENCE;
    int64_t saving = 0;
    uint64_t claimed = 0;
    struct spin spin = spin_begin();
    int64_t began_at = LOAD(start->began_at, RELAXED);
    for (int64_t looked_at = began_at ? began_at : spin.now; !LOAD(start->is_over, RELAXED);) {
        if (spin.now - looked_at <= saving + SHORTEST_GAP) {
            if (team_is_called_away(team))
                return false;
            spin_turn(&spin);
            continue;
        }
        uint64_t more = LOAD(start->cursor, RELAXED) / CLAIM - claimed; /* relaxed: a hint */
        claimed += more;
        saving += (int64_t)more * node_ns - (spin.now - looked_at);
        saving = saving < most_saving ? saving : most_saving;
        looked_at = spin.now;
        if (saving < 0)
            take_over(start, ready);
    }
    return true;
}
