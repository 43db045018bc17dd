/* skua_recursions.h: the fork/join workloads as typed tasks. C and C++. */
#ifndef BENCH_SKUA_RECURSIONS_H
#define BENCH_SKUA_RECURSIONS_H

#include "harness/contestant.h"

#include <skua.h>

SKUA_TASK(long, fib, (int, n))
{
    if (n < 2)
        return n;
    fib_task a = fib_spawn(n - 1);
    long b = fib(n - 2);
    return fib_sync(a) + b;
}

SKUA_TASK(long, queens, (struct board, board))
{
    uint32_t squares = safe_squares(board);
    if (!squares)
        return board.free_columns == 0;
    queens_task tasks[QUEENS_MAX];
    size_t spawned = 0;
    for (; without_first(squares); squares = without_first(squares))
        tasks[spawned++] = queens_spawn(place_first(board, squares));
    long solutions = queens(place_first(board, squares));
    while (spawned > 0)
        solutions += queens_sync(tasks[--spawned]);
    return solutions;
}

SKUA_TASK(struct uts_count, uts, (const struct uts_tree *, tree)(const struct uts_node *, node))
{
    uint32_t children = uts_child_count(tree, node);
    struct uts_count count = uts_count_one(node, children);
    if (children == 0)
        return count;
    struct uts_node nodes[children];
    for (uint32_t i = 0; i < children; i++)
        nodes[i] = uts_child(node, i);
    uts_task tasks[children];
    uint32_t spawned = 0;
    for (; spawned < children - 1; spawned++)
        tasks[spawned] = uts_spawn(tree, &nodes[spawned]);
    uts_add(&count, uts(tree, &nodes[spawned]));
    while (spawned > 0)
        uts_add(&count, uts_sync(tasks[--spawned]));
    return count;
}

SKUA_TASK(long, skynet, (long, first)(long, count))
{
    if (count == 1)
        return first;
    long part = count / SKYNET_CHILDREN;
    skynet_task tasks[SKYNET_CHILDREN - 1];
    long spawned = 0;
    for (; spawned < SKYNET_CHILDREN - 1; spawned++)
        tasks[spawned] = skynet_spawn(first + spawned * part, part);
    long sum = skynet(first + spawned * part, part);
    while (spawned > 0)
        sum += skynet_sync(tasks[--spawned]);
    return sum;
}

SKUA_TASK(long, tree_sum, (const struct tree_node *, node))
{
    if (!node->right)
        return node->value + (node->left ? tree_sum(node->left) : 0);
    tree_sum_task right = tree_sum_spawn(node->right);
    long left = tree_sum(node->left);
    return node->value + left + tree_sum_sync(right);
}

SKUA_TASK(uint64_t, grain_tree, (unsigned, depth)(uint32_t, leaf_steps)(uint64_t, seed))
{
    if (depth == 0)
        return grain_leaf(leaf_steps, seed);
    grain_tree_task odd = grain_tree_spawn(depth - 1, leaf_steps, 2 * seed + 1);
    uint64_t even = grain_tree(depth - 1, leaf_steps, 2 * seed);
    return even + grain_tree_sync(odd);
}

#endif
