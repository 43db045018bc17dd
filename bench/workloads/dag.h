/* dag.h: work that depends on other work, as dataflow tasks and as a graph. C and C++.
 *
 * A shape is a serial program of nodes, each of which writes one item and reads a few others. Its
 * edges follow from those accesses, so both forms allow the same orders.
 */
#ifndef BENCH_DAG_H
#define BENCH_DAG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    DAG_MAX_READS = 4
};

struct dag_node {
    const struct dag *dag;
    const uint32_t *predecessors; /* their numbers, which are lower than its own */
    uint32_t predecessor_count;
    uint32_t written;
    uint32_t read_count;
    uint32_t reads[DAG_MAX_READS];
};

struct dag {
    size_t count;
    struct dag_node *nodes;
    uint32_t *edges; /* holds every node's predecessors */
    size_t item_count;

    /* The shape leaves these to the workload. */
    int (*visit)(void *node);
    char *items; /* an item's address is its key */
    size_t item_size;
    void *context;
};

/* A square grid, row by row, whose cells read the one above and the one to the left. */
struct dag *dag_wavefront(uint32_t side);
/* Every node writes the same item. */
struct dag *dag_chain(uint32_t length);
/* The nodes write `chains` items in turn. */
struct dag *dag_chains(uint32_t count, uint32_t chains);
/* A hub, then `width` nodes that read it, then a hub again, `stages` times over. */
struct dag *dag_fan(uint32_t width, uint32_t stages);
/* Each node reads one to four of the `reach` nodes before it, drawn with a fixed seed. */
struct dag *dag_random(uint32_t count, uint32_t reach);
/* The right-looking factorisation. The tile in row i and column j is item i * side + j. */
struct dag *dag_cholesky(uint32_t side);

void dag_destroy(struct dag *dag);

void dag_visit_serially(const struct dag *dag);

/* The number of nodes on the longest path. */
size_t dag_critical_path(const struct dag *dag);

static inline char *dag_item(const struct dag *dag, uint32_t item)
{
    return dag->items + item * dag->item_size;
}

#ifdef __cplusplus
}
#endif

#endif
