/** @file skua/graph.h
 * Graphs: nodes and edges that are built once, and run many times.
 *
 * The calls that build a graph return no status. It remembers their first fault, ignores later
 * changes, and refuses to run; skua_graph_error() then names the fault.
 */
#ifndef SKUA_GRAPH_H
#define SKUA_GRAPH_H

#include <skua/base.h>

#include <stdio.h>

SKUA_BEGIN_

/** Functions to call, and which of them must finish before which. It belongs to no pool. */
typedef struct skua_graph skua_graph;

/**
 * Create an empty graph, and store it in @p graph.
 *
 * Threads: any.
 *
 * @retval SKUA_OK           The graph is ready.
 * @retval SKUA_INVALID      @p graph is NULL.
 * @retval SKUA_NO_RESOURCES There is not enough memory. NULL is stored.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_graph_create(skua_graph **graph);

/**
 * Add a node that calls fn(arg) in each run. It returns 0, or a failure code.
 *
 * @p name is copied, and may be NULL. Errors, DOT and the timeline show it.
 *
 * Threads: one at a time, before or between runs.
 *
 * @return The node's number, which counts from 0; or SIZE_MAX if the graph has a fault.
 */
SKUA_API size_t skua_graph_add(skua_graph *graph, const char *name, int (*fn)(void *arg),
                               void *arg);

/**
 * Make the node numbered @p before finish before the one numbered @p after starts.
 *
 * Threads: as skua_graph_add().
 * Ordering: the first node's writes are visible to the second.
 */
SKUA_API void skua_graph_connect(skua_graph *graph, size_t before, size_t after);

/**
 * Run every node of @p graph once in @p pool, and help until all have finished.
 *
 * A node may spawn, loop, or run another graph. When one fails, those that have not started are
 * skipped, and those that are running see skua_stop_requested(). The graph can then run again.
 * Only the first run allocates memory for it, and the first after a change or in a wider pool.
 *
 * Threads: any, one at a time.
 * Ordering: the caller's earlier writes are visible to the nodes, and theirs afterwards.
 *
 * @param code If not NULL, receives the first failure code, or 0.
 *
 * @retval SKUA_OK           Every node ran and returned 0.
 * @retval SKUA_FAILED       A node returned a failure code.
 * @retval SKUA_INVALID      @p graph is NULL, is running already, or has a cycle or another fault.
 * @retval SKUA_NO_RESOURCES There is not enough memory, or was not to build it. No node has run.
 * @retval SKUA_SHUTDOWN     It was running in the parent of this forked process.
 */
SKUA_API SKUA_MUST_CHECK skua_status skua_graph_run(skua_graph *graph, skua_pool *pool, int *code);

/**
 * Say why skua_graph_run() would refuse @p graph. For a cycle, the text lists its nodes in order.
 *
 * Threads: as skua_graph_add().
 *
 * @return Text that lasts as long as the graph, or NULL if it can run.
 */
SKUA_API const char *skua_graph_error(skua_graph *graph);

/**
 * Write @p graph to @p out in Graphviz's DOT language, and flush it. It may have a cycle.
 *
 * Threads: any, while it is not being changed.
 *
 * @retval SKUA_OK      It has been written.
 * @retval SKUA_INVALID @p graph or @p out is NULL.
 * @retval SKUA_FAILED  The stream is in error. `errno` says why.
 */
SKUA_API skua_status skua_graph_write_dot(const skua_graph *graph, FILE *out);

/**
 * Free @p graph, which must not be running. Does nothing if it is NULL.
 *
 * Threads: any, once.
 */
SKUA_API void skua_graph_destroy(skua_graph *graph);

SKUA_END_

#endif
