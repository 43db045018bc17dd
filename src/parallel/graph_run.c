#include "parallel/graph_run.h"

#include "parallel/graph_check.h"

#include <assert.h>

struct graph_run {
    struct task_set set;
    const skua_graph *unstarted; /* the owner's, until it has made the sources ready */
    size_t nodes;                /* that its deques were made for, as is the next */
    size_t threads;
};

static uint64_t id_of(const struct node *node, const struct task_set *set)
{
    return task_set_id(set, node);
}

static void run_node(struct ready_nodes *ready, struct task_set *set, struct node *node)
{
    const struct graph_node *own = graph_node_of(node);
    struct span span = node_begin_span(node, set, own->fn, id_of);
    int code = stop_is_own_raised(&set->owned.stop_scope.stop) ? 0 : own->fn(own->arg);
    if (code != 0)
        owned_team_end(&set->owned, SKUA_FAILED, code);
    node_release(ready, graph_edges(node), id_of);
    span_end_named(span, own->name);
}

static void work(struct participant *participant)
{
    struct task_set *set = participant->set;
    struct graph_run *run = CONTAINER_OF(set, struct graph_run, set);
    struct ready_nodes ready = {participant, NULL};
    if (participant == &set->owners_participant && run->unstarted) {
        for (size_t i = 0; i < run->unstarted->source_count; i++)
            ready_add(&ready, run->unstarted->sources[i]);
        run->unstarted = NULL;
    }

    uint64_t count = 0;
    for (slot copy; ready.kept || participant_pop(participant, &copy) ||
                    participant_steal(participant, &copy, true);) {
        struct node *node = ready.kept ? ready.kept : slot_node(&copy);
        ready.kept = NULL;
        run_node(&ready, set, node);
        count++;
        if (team_is_called_away(set->owned.team))
            break; /* TEAM_WANTED is set, or whoever cleared it sees what we leave (T1) */
    }
    ready_share_kept(&ready);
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
    graph->run->unstarted = graph;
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
