/* uts.h: the trees of the Unbalanced Tree Search benchmark.
 *
 * A node's children follow from its SHA-1 state alone, so a tree takes no memory and any thread
 * can expand any node. Link uts.c with libcrypto and libm; it needs nothing else in bench/.
 */
#ifndef BENCH_UTS_H
#define BENCH_UTS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct uts_node {
    unsigned char state[20];
    uint32_t depth;
};

struct uts_count {
    uint64_t nodes;
    uint64_t leaves;
    uint32_t depth; /* of the deepest node; the root's is 0 */
};

struct uts_tree {
    enum {
        UTS_GEOMETRIC,
        UTS_BINOMIAL
    } shape;
    uint32_t seed;
    uint32_t branching;   /* geometric: the mean number of children; binomial: the root's */
    uint32_t depth_limit; /* geometric: nodes at this depth are leaves */
    double fertility;     /* binomial: the chance that a node has children */
    uint32_t litter;      /* binomial: how many it then has */
    struct uts_count expected;
};

/* T1, T3 and T3L are the sample trees of UTS 2.1, with their published counts. */
extern const struct uts_tree uts_small_geometric, uts_small_binomial, uts_t1, uts_t3, uts_t3l;

struct uts_node uts_root(const struct uts_tree *tree);
struct uts_node uts_child(const struct uts_node *parent, uint32_t index);
uint32_t uts_child_count(const struct uts_tree *tree, const struct uts_node *node);
bool uts_is_expected(const struct uts_tree *tree, struct uts_count count);

/* The count of one node without its descendants. */
static inline struct uts_count uts_count_one(const struct uts_node *node, uint32_t children)
{
    struct uts_count count = {1, children == 0 ? 1U : 0U, node->depth};
    return count;
}

static inline void uts_add(struct uts_count *total, struct uts_count part)
{
    total->nodes += part.nodes;
    total->leaves += part.leaves;
    if (part.depth > total->depth)
        total->depth = part.depth;
}

#ifdef __cplusplus
}
#endif

#endif
