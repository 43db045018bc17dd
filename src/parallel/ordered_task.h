/* ordered_task.h: the record of a task that waits for others.
 *
 * Its spawner adds edges to tasks that may be finishing at that moment.
 *
 * O1  A task that has run closes its list of successors, with one exchange. An edge is either
 *     on the list by then, or is refused, and its spawner sees the task's writes.
 * O2  An edge lies in its target's record, which cannot finish before the edge has been used.
 * O3  A task takes the locks of its keys in the order of their addresses, once its predecessors
 *     have finished, and passes them on before it releases its successors.
 */
#pragma once

#include "parallel/group_task.h"
#include "parallel/keys.h"
#include "parallel/node.h"

/* The node straddles two lines. Predecessors arrive at the second, where their edges lie, while the
 * spawner adds successors to the first. */
struct ordered_task {
    CACHE_ALIGNED struct argument argument;
    job_fn fn; /* NULL for a separator (Y2) */
    enum argument_place place;
    uint32_t number; /* of its spawn */
    struct node node;
    uint32_t edge_count;
    uint32_t access_count;
    uint32_t update_count; /* they are the first of its accesses (O3) */
    uint32_t locks_taken;
    struct edge edges[]; /* and then its accesses */
};

static inline struct ordered_task *ordered_task_of(const struct node *node)
{
    return CONTAINER_OF(node, struct ordered_task, node);
}

static inline struct access *ordered_task_accesses(struct ordered_task *task)
{
    return (struct access *)(void *)(task->edges + task->edge_count);
}

static inline struct update_lock *ordered_task_lock(struct ordered_task *task, uint32_t index)
{
    return &ordered_task_accesses(task)[index].key->lock;
}

/* O3. False if it has been put in line for one, whose holder will make it ready again. */
static inline bool ordered_task_take_locks(struct ordered_task *task)
{
    while (task->locks_taken < task->update_count)
        if (!update_lock_take(ordered_task_lock(task, task->locks_taken++), &task->node))
            return false;
    return true;
}

/* How many tasks it counts as. A window of those with many keys would take too much memory. */
static inline unsigned ordered_task_weight(const struct ordered_task *task)
{
    return (unsigned)least(1 + task->access_count / KEYS_PER_WEIGHT, MOST_TASK_WEIGHT);
}

static inline uint64_t ordered_task_id(const struct node *node, const struct task_set *set)
{
    return task_set_id(set, node) + ordered_task_of(node)->number;
}

/* The list of a closed node begins with the node's own address. */
static inline struct edge *closed_list(struct node *node)
{
    return (struct edge *)(void *)node;
}

/* Returns its edges. seq_cst: pairs with node_add_edge() and node_is_closed() (O1). */
static inline struct edge *node_close(struct node *node)
{
    return EXCHANGE(node->successors, closed_list(node), SEQ_CST);
}

static inline bool node_is_closed(struct node *node)
{
    return LOAD(node->successors, SEQ_CST) == closed_list(node);
}

/* False if `from` is closed. */
static inline bool node_add_edge(struct node *from, struct edge *edge)
{
    /* acquire and acq_rel: pair with node_close() (O1). Only that can make the exchange fail. */
    struct edge *newest = LOAD(from->successors, ACQUIRE);
    edge->next = newest;
    return newest != closed_list(from) && CAS(from->successors, newest, edge, ACQ_REL);
}
