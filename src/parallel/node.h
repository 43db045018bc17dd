/* node.h: releasing the successors of a task that has finished.
 *
 * A graph's nodes and a group's ordered tasks are both nodes. Each counts its predecessors, and has
 * a list of edges to its successors. Whoever finishes a node's last predecessor makes it ready.
 *
 * K1  A node is made ready once for each time that all its predecessors finish, and its runner sees
 *     their writes.
 * K2  Releasing never runs a node, and needs no memory. So a chain of any length takes no stack.
 */
#pragma once

#include "parallel/task_set.h"
#include "sched/span.h"

struct edge {
    struct edge *next; /* to an older edge from the same node */
    struct node *target;
};

/* What a thread has made ready. It pushes them together, as thieves would otherwise take them one
 * by one and get in its way. It keeps the last for itself, which saves a push and a pop, and leaves
 * a chain where its data is. */
struct ready_nodes {
    struct participant *participant;
    size_t count;
    unsigned kept_in_a_row;
    int64_t slice_began;
    struct node *nodes[2 * STEAL_BATCH];
};

static inline void ready_init(struct ready_nodes *ready, struct participant *participant)
{
    ready->participant = participant;
    ready->count = ready->kept_in_a_row = 0;
}

static inline void ready_share(struct ready_nodes *ready)
{
    if (ready->count > 0)
        participant_push_nodes(ready->participant, ready->nodes, ready->count);
    ready->count = 0;
}

static inline void ready_add(struct ready_nodes *ready, struct node *node)
{
    if (ready->count == 2 * STEAL_BATCH)
        ready_share(ready);
    ready->nodes[ready->count++] = node;
}

/* A long chain must not keep its thread for good. The chains that waited meanwhile would be left
 * for the end, when they are too few for the threads. */
static inline bool ready_has_had_its_slice(struct ready_nodes *ready)
{
    if (++ready->kept_in_a_row % NODES_PER_TIME_CHECK != 0)
        return false;
    int64_t now = rough_clock_now();
    bool is_first_check = ready->kept_in_a_row == NODES_PER_TIME_CHECK;
    if (!is_first_check && now - ready->slice_began < CHAIN_SLICE_NS)
        return false;
    ready->slice_began = now;
    return !is_first_check;
}

/* Take the next task to run: `*node`, or if that is NULL the plain task in `copy`. False if there
 * is none to be had; see participant_steal() for `rule`. */
static inline bool ready_take(struct ready_nodes *ready, struct node **node, slot *copy,
                              const struct steal_rule *rule)
{
    if (ready->count == 0) {
        if (!participant_pop(ready->participant, copy) &&
            !participant_steal(ready->participant, copy, rule))
            return false;
    } else if (ready_has_had_its_slice(ready) &&
               participant_steal_offered(ready->participant, copy)) {
        ready_share(ready);
    } else {
        *node = ready->nodes[--ready->count];
        if (!*node)
            __builtin_unreachable(); /* so nobody reads `copy` */
        ready_share(ready);
        return true;
    }
    ready->kept_in_a_row = 0;
    *node = slot_node(copy);
    return true;
}

/* A number for this run of a node, for the timeline. */
typedef uint64_t (*node_id_fn)(const struct node *node, const struct task_set *set);

/* Arrive at the target of the first edge, and step on to the next. Returns the target if it is now
 * ready, and otherwise NULL. `now` is from node_release_time(), and `id` matters unless it is 0. */
static inline __attribute__((always_inline)) struct node *node_arrive(const struct edge **edge,
                                                                      int64_t now, uint64_t id)
{
    /* Once we have arrived, the edge may go with its target. */
    struct node *target = (*edge)->target;
    *edge = (*edge)->next;
    struct arrival arrival = join_counter_arrive(&target->predecessors, 1);
    if (now != 0)
        span_arrow_from(id, arrival.index, now);
    return arrival.is_last ? target : NULL;
}

/* Before any arrival, after which another thread may begin the target. */
static inline __attribute__((always_inline)) int64_t node_release_time(void)
{
    return span_is_recording() ? clock_now() : 0;
}

/* Arrive at the target of each edge. The oldest edge comes last, so its target runs first. */
static inline __attribute__((always_inline)) void
node_release(struct ready_nodes *ready, const struct edge *edge, node_id_fn id_of)
{
    const struct task_set *set = task_set_of(ready->participant);
    int64_t now = node_release_time();
    while (edge) {
        struct node *target = node_arrive(&edge, now, now != 0 ? id_of(edge->target, set) : 0);
        if (target)
            ready_add(ready, target);
    }
}

/* Begin the span of a node that is ready, with the arrows from its predecessors. */
static inline __attribute__((always_inline)) struct span
node_begin_span(const struct node *node, const struct task_set *set, job_fn fn, node_id_fn id_of)
{
    struct span span = span_begin(task_set_sched(set), ACTIVITY_GROUP_TASK, (uintptr_t)fn);
    if (span.start != 0)
        span_arrows_to(id_of(node, set), join_counter_expected(&node->predecessors));
    return span;
}
