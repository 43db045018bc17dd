/* recursions.h: the fork/join workloads, for every runtime whose tasks take a pointer. C and C++.
 *
 * The file that includes this defines fork_two() and fork_all(). They are inlined, so each runtime
 * gets the code that one would have written for it by hand.
 */
#ifndef BENCH_RECURSIONS_H
#define BENCH_RECURSIONS_H

#include "harness/contestant.h"

#include <alloca.h>

#define FORK_INLINE static inline __attribute__((always_inline))

/* Spawn fn(spawned), call fn(called), and wait. */
FORK_INLINE void fork_two(task_fn *fn, void *spawned, void *called);

/* The same over `count` arguments of `size` bytes: spawn all but the last. `count` is not 0. */
FORK_INLINE void fork_all(task_fn *fn, char *args, size_t size, size_t count);

struct fib_call {
    int n;
    long result;
};

struct queens_call {
    struct board board;
    long solutions;
};

struct uts_call {
    const struct uts_tree *tree;
    const struct uts_node *parent;
    uint32_t index;
    struct uts_count count;
};

struct skynet_call {
    long first;
    long count;
    long sum;
};

struct tree_call {
    const struct tree_node *node;
    long sum;
};

struct grain_call {
    unsigned depth;
    uint32_t leaf_steps;
    uint64_t seed;
    uint64_t sum;
};

struct any_call {
    task_fn *fn;
    void *arg;
};

static inline void fib_task(void *arg)
{
    struct fib_call *call = (struct fib_call *)arg;
    if (call->n < 2) {
        call->result = call->n;
        return;
    }
    struct fib_call a;
    struct fib_call b;
    a.n = call->n - 1;
    b.n = call->n - 2;
    fork_two(fib_task, &a, &b);
    call->result = a.result + b.result;
}

static inline void queens_task(void *arg)
{
    struct queens_call *call = (struct queens_call *)arg;
    struct queens_call children[QUEENS_MAX];
    size_t count = 0;
    for (uint32_t squares = safe_squares(call->board); squares != 0;
         squares = without_first(squares))
        children[count++].board = place_first(call->board, squares);
    call->solutions = call->board.free_columns == 0 ? 1 : 0;
    if (count == 0)
        return;
    fork_all(queens_task, (char *)children, sizeof *children, count);
    for (size_t i = 0; i < count; i++)
        call->solutions += children[i].solutions;
}

static inline void uts_task(void *arg);

FORK_INLINE struct uts_count uts_below(const struct uts_tree *tree, const struct uts_node *node)
{
    uint32_t count = uts_child_count(tree, node);
    struct uts_count total = uts_count_one(node, count);
    if (count == 0)
        return total;
    struct uts_call *children = (struct uts_call *)alloca(count * sizeof *children);
    for (uint32_t i = 0; i < count; i++) {
        children[i].tree = tree;
        children[i].parent = node;
        children[i].index = i;
    }
    fork_all(uts_task, (char *)children, sizeof *children, count);
    for (uint32_t i = 0; i < count; i++)
        uts_add(&total, children[i].count);
    return total;
}

static inline void uts_task(void *arg)
{
    struct uts_call *call = (struct uts_call *)arg;
    struct uts_node node = uts_child(call->parent, call->index);
    call->count = uts_below(call->tree, &node);
}

static inline void skynet_task(void *arg)
{
    struct skynet_call *call = (struct skynet_call *)arg;
    if (call->count == 1) {
        call->sum = call->first;
        return;
    }
    struct skynet_call children[SKYNET_CHILDREN];
    long part = call->count / SKYNET_CHILDREN;
    for (long i = 0; i < SKYNET_CHILDREN; i++) {
        children[i].first = call->first + i * part;
        children[i].count = part;
    }
    fork_all(skynet_task, (char *)children, sizeof *children, SKYNET_CHILDREN);
    long sum = 0;
    for (long i = 0; i < SKYNET_CHILDREN; i++)
        sum += children[i].sum;
    call->sum = sum;
}

static inline void tree_task(void *arg)
{
    struct tree_call *call = (struct tree_call *)arg;
    const struct tree_node *node = call->node;
    struct tree_call left = {node->left, 0};
    struct tree_call right = {node->right, 0};
    if (node->right)
        fork_two(tree_task, &right, &left);
    else if (node->left)
        tree_task(&left);
    call->sum = node->value + left.sum + right.sum;
}

static inline void grain_task(void *arg)
{
    struct grain_call *call = (struct grain_call *)arg;
    if (call->depth == 0) {
        call->sum = grain_leaf(call->leaf_steps, call->seed);
        return;
    }
    struct grain_call even = {call->depth - 1, call->leaf_steps, 2 * call->seed, 0};
    struct grain_call odd = {call->depth - 1, call->leaf_steps, 2 * call->seed + 1, 0};
    fork_two(grain_task, &odd, &even);
    call->sum = even.sum + odd.sum;
}

static inline void any_task(void *arg)
{
    const struct any_call *call = (const struct any_call *)arg;
    call->fn(call->arg);
}

static long fib(int n)
{
    struct fib_call call = {n, 0};
    fib_task(&call);
    return call.result;
}

static long queens(struct board board)
{
    struct queens_call call = {board, 0};
    queens_task(&call);
    return call.solutions;
}

static struct uts_count uts(const struct uts_tree *tree, const struct uts_node *node)
{
    return uts_below(tree, node);
}

static long skynet(long first, long count)
{
    struct skynet_call call = {first, count, 0};
    skynet_task(&call);
    return call.sum;
}

static long tree_sum(const struct tree_node *node)
{
    struct tree_call call = {node, 0};
    tree_task(&call);
    return call.sum;
}

static uint64_t grain_tree(unsigned depth, uint32_t leaf_steps, uint64_t seed)
{
    struct grain_call call = {depth, leaf_steps, seed, 0};
    grain_task(&call);
    return call.sum;
}

static void join(task_fn *a, void *a_arg, task_fn *b, void *b_arg)
{
    struct any_call called = {a, a_arg};
    struct any_call spawned = {b, b_arg};
    fork_two(any_task, &spawned, &called);
}

static struct contestant with_recursions(struct contestant contestant)
{
    contestant.fib = fib;
    contestant.queens = queens;
    contestant.uts = uts;
    contestant.skynet = skynet;
    contestant.tree_sum = tree_sum;
    contestant.grain_tree = grain_tree;
    contestant.join = join;
    return contestant;
}

#endif
