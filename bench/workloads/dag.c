#include "workloads/dag.h"

#include "harness/support.h"
#include "workloads/recursive.h"

#include <stdbool.h>
#include <stdlib.h>

#define NONE UINT32_MAX

/* From accesses to edges */

/* A read is numbered DAG_MAX_READS * its node + its place in that node. */
struct history {
    uint32_t writer;
    uint32_t last_read; /* since that write */
};

static void find_edges(struct dag *dag)
{
    struct history *histories = allocate(dag->item_count, sizeof *histories);
    for (size_t i = 0; i < dag->item_count; i++)
        histories[i] = (struct history){NONE, NONE};
    uint32_t *read_before = allocate(dag->count * DAG_MAX_READS, sizeof *read_before);
    /* A read makes at most two edges, and a write one more. */
    size_t most_edges = dag->count;
    for (size_t i = 0; i < dag->count; i++)
        most_edges += 2 * dag->nodes[i].read_count;
    uint32_t *edge = dag->edges = allocate(most_edges, sizeof *edge);

    for (uint32_t i = 0; i < dag->count; i++) {
        struct dag_node *node = &dag->nodes[i];
        node->predecessors = edge;
        for (uint32_t place = 0; place < node->read_count; place++) {
            struct history *read = &histories[node->reads[place]];
            if (read->writer != NONE)
                *edge++ = read->writer;
            read_before[DAG_MAX_READS * i + place] = read->last_read;
            read->last_read = DAG_MAX_READS * i + place;
        }
        struct history *written = &histories[node->written];
        if (written->last_read == NONE && written->writer != NONE)
            *edge++ = written->writer;
        for (uint32_t read = written->last_read; read != NONE; read = read_before[read])
            *edge++ = read / DAG_MAX_READS;
        *written = (struct history){i, NONE};
        node->predecessor_count = (uint32_t)(edge - node->predecessors);
    }
    free(read_before);
    free(histories);
}

/* Writing a shape down */

static struct dag *begin(size_t nodes, size_t items)
{
    struct dag *dag = allocate(1, sizeof *dag);
    dag->nodes = allocate(nodes, sizeof *dag->nodes);
    dag->item_count = items;
    return dag;
}

static void add_writer(struct dag *dag, uint32_t item)
{
    dag->nodes[dag->count++] = (struct dag_node){.dag = dag, .written = item};
}

/* The newest node reads this too, unless it does already. */
static void add_read(struct dag *dag, uint32_t item)
{
    struct dag_node *node = &dag->nodes[dag->count - 1];
    for (uint32_t place = 0; place < node->read_count; place++)
        if (node->reads[place] == item)
            return;
    node->reads[node->read_count++] = item;
}

/* The shapes */

struct dag *dag_wavefront(uint32_t side)
{
    uint32_t cells = side * side;
    struct dag *dag = begin(cells, cells);
    for (uint32_t row = 0; row < side; row++) {
        for (uint32_t column = 0; column < side; column++) {
            uint32_t cell = row * side + column;
            add_writer(dag, cell);
            if (row > 0)
                add_read(dag, cell - side);
            if (column > 0)
                add_read(dag, cell - 1);
        }
    }
    find_edges(dag);
    return dag;
}

struct dag *dag_chains(uint32_t count, uint32_t chains)
{
    struct dag *dag = begin(count, chains);
    for (uint32_t i = 0; i < count; i++)
        add_writer(dag, i % chains);
    find_edges(dag);
    return dag;
}

struct dag *dag_chain(uint32_t length)
{
    return dag_chains(length, 1);
}

struct dag *dag_fan(uint32_t width, uint32_t stages)
{
    const uint32_t hub = 0;
    uint32_t count = (width + 1) * stages + 1;
    struct dag *dag = begin(count, count);
    for (uint32_t i = 0; i < count; i++) {
        bool is_hub = i % (width + 1) == 0;
        add_writer(dag, is_hub ? hub : i);
        if (!is_hub)
            add_read(dag, hub);
    }
    find_edges(dag);
    return dag;
}

static uint32_t draw(uint64_t *state, uint32_t bound)
{
    return (uint32_t)(grain_leaf(3, ++*state) >> 32) % bound;
}

struct dag *dag_random(uint32_t count, uint32_t reach)
{
    uint64_t seed = 1;
    struct dag *dag = begin(count, count);
    for (uint32_t i = 0; i < count; i++) {
        add_writer(dag, i);
        for (uint32_t reads = 1 + draw(&seed, DAG_MAX_READS); reads > 0; reads--) {
            uint32_t back = 1 + draw(&seed, reach);
            if (back <= i)
                add_read(dag, i - back);
        }
    }
    find_edges(dag);
    return dag;
}

struct dag *dag_cholesky(uint32_t side)
{
    struct dag *dag = begin((size_t)side * (side + 1) * (side + 2) / 6, (size_t)side * side);
    for (uint32_t k = 0; k < side; k++) {
        add_writer(dag, k * side + k);
        for (uint32_t i = k + 1; i < side; i++) {
            add_writer(dag, i * side + k);
            add_read(dag, k * side + k);
        }
        for (uint32_t i = k + 1; i < side; i++) {
            for (uint32_t j = k + 1; j <= i; j++) {
                add_writer(dag, i * side + j);
                add_read(dag, i * side + k);
                add_read(dag, j * side + k);
            }
        }
    }
    find_edges(dag);
    return dag;
}

/* Using one */

void dag_destroy(struct dag *dag)
{
    free(dag->edges);
    free(dag->nodes);
    free(dag);
}

void dag_visit_serially(const struct dag *dag)
{
    for (size_t i = 0; i < dag->count; i++)
        dag->visit(&dag->nodes[i]);
}

size_t dag_critical_path(const struct dag *dag)
{
    size_t *depths = allocate(dag->count, sizeof *depths);
    size_t deepest = 0;
    for (size_t i = 0; i < dag->count; i++) {
        const struct dag_node *node = &dag->nodes[i];
        for (uint32_t edge = 0; edge < node->predecessor_count; edge++)
            if (depths[node->predecessors[edge]] > depths[i])
                depths[i] = depths[node->predecessors[edge]];
        if (++depths[i] > deepest)
            deepest = depths[i];
    }
    free(depths);
    return deepest;
}
