/* serial_start.h: a graph's run begins on its caller alone, in a fixed order and with no counting.
 *
 * That is the quickest way to run nodes that are brief, and any nodes while no thread is free. A
 * helper that comes watches the caller's pace. If sharing would pay, it takes over: it releases the
 * successors of the nodes that have run, and from there on the nodes are counted and stolen.
 *
 * V1  The caller claims each node with one addition to the cursor, and a helper takes over by
 *     setting a bit there. So both know which node the caller ran last. The caller releases that
 *     one's successors, and the helper those of the earlier ones.
 * V2  The nodes that have run are never arrived at, so their counts stay as they were.
 */
#pragma once

#include "parallel/graph.h"

struct serial_start {
    CACHE_ALIGNED ATOMIC(uint64_t) cursor; /* the nodes claimed, above a bit for the take-over */
    /* Hints, and relaxed. Watchers spin on them. */
    CACHE_ALIGNED ATOMIC(bool) is_over;
    ATOMIC(int64_t) began_at; /* or 0 */
    const skua_graph *graph;
};

/* Before the set is advertised. */
void serial_start_init(struct serial_start *start, const skua_graph *graph);

/* The caller's part. It makes ready what it is to release, and returns how many nodes it has run.
 */
size_t serial_start_run(struct serial_start *start, struct ready_nodes *ready);

/* A helper's part. False if it has been called away. */
bool serial_start_watch(struct serial_start *start, struct ready_nodes *ready);
