#include "parallel/graph_run.h"

#include "parallel/graph_check.h"
#include "parallel/serial_start.h"

#include <assert.h>

struct graph_run {
    struct task_set set;
    struct serial_start start;
    CACHE_ALIGNED bool has_begun; /* the owner's, as are the rest */
    size_t nodes;                 /* that its deques were made for, as is the next */
    size_t threads;
};

static void run_node(struct ready_nodes *ready, struct task_set *set, struct node *node)
{
    struct span span = node_begin_span(node, set, graph_node_of(node)->fn, graph_node_id);
    graph_call_node(set, node);
    node_release(ready, graph_edges(node), graph_node_id);
    span_end_named(span, graph_node_of(node)->name);
}

static void work(struct participant *participant)
{
    struct task_set *set = task_set_of(participant);
    struct graph_run *run = CONTAINER_OF(set, struct graph_run, set);
    struct ready_nodes ready;
    ready_init(&ready, participant);
    uint64_t count = 0;
    if (participant != &set->circle.first) {
        if (!serial_start_watch(&run->start, &ready))
            return;
    } else if (!run->has_begun) {
        run->has_begun = true;
        count = serial_start_run(&run->start, &ready);
    }

    struct node *node;
    for (slot copy; ready_take(&ready, &node, &copy, &until_called_away);) {
        run_node(&ready, set, node);
        count++;
        if (team_is_called_away(set->owned.team))
            break; /* TEAM_WANTED is set, or whoever cleared it sees what we leave (T1) */
    }
    ready_share(&ready);
    team_count_tasks(set->owned.team, count);
}

static void discard_run(skua_graph *graph)
{
    if (graph->run)
        task_set_destroy(&graph->run->set);
    free(graph->run);
    graph->run = NULL;
}

static skua_status run_checked(skua_graph *graph, struct sched *sched, int *code)
{
    size_t threads = least(sched_width(sched), graph->count);
    if (!graph->run || graph->run->nodes < graph->count || graph->run->threads < threads) {
        discard_run(graph);
        graph->run = memory_lines(sizeof *graph->run);
        if (!graph->run)
            return SKUA_NO_RESOURCES;
        graph->run->nodes = graph->count;
        graph->run->threads = threads;
    }
    struct task_set *set = &graph->run->set;
    if (!task_set_open(set, sched, "graph", work, (struct failure_sink){0}))
        return SKUA_NO_RESOURCES;
    graph->run->has_begun = false;
    serial_start_init(&graph->run->start, graph);
    task_set_finish(set);
    skua_status status = owned_team_read_outcome(&set->owned, code);
    owned_team_close(&set->owned, NULL);
    task_set_fix(set, threads);
    return status == SKUA_OK ? graph_check(graph) : status; /* a node may have tried to change it */
}

skua_status graph_run(skua_graph *graph, struct sched *sched, int *code)
{
    /* acquire and release: pair with each other, so that threads may take turns. */
    unsigned running_in = 0;
    if (!CAS(graph->running_in, running_in, process_generation + 1, ACQUIRE))
        return running_in == process_generation + 1 ? SKUA_INVALID : SKUA_SHUTDOWN;
    skua_status status = graph_check(graph);
    if (status == SKUA_OK)
        status = run_checked(graph, sched, code);
    STORE(graph->running_in, 0, RELEASE);
    return status;
}

void skua_graph_destroy(skua_graph *graph)
{
    if (!graph)
        return;
    unsigned running_in = LOAD(graph->running_in, ACQUIRE); /* acquire: pairs with graph_run() */
    assert(running_in != process_generation + 1 && "skua_graph_destroy: the graph is running");
    if (running_in != 0)
        return; /* the parent of this forked process was in the middle of any operation */
    discard_run(graph);
    graph_free(graph);
}
