/* recursive.h: what the contestants' versions of three recursions share.
 *
 * skynet(first, count)    `first` if count is 1. Otherwise the sum, over SKYNET_CHILDREN tasks i,
 *                         of skynet(first + i * part, part), where part is count / SKYNET_CHILDREN.
 * tree_sum(node)          The sum of the values under `node`, which is not NULL. It forks at every
 *                         node that has two children.
 * grain_tree(d, n, seed)  grain_leaf(n, seed) if d is 0. Otherwise it forks into the wrapping sum
 *                         grain_tree(d - 1, n, 2 * seed) + grain_tree(d - 1, n, 2 * seed + 1).
 */
#ifndef BENCH_RECURSIVE_H
#define BENCH_RECURSIVE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    SKYNET_CHILDREN = 10
};

/* A node that has only one child has it on the left. */
struct tree_node {
    struct tree_node *left;
    struct tree_node *right;
    long value;
};

/* Compute for `steps` steps of about 1.5 ns. The result is never 0. Defined in kernels.c. */
uint64_t grain_leaf(uint32_t steps, uint64_t seed);

#ifdef __cplusplus
}
#endif

#endif
