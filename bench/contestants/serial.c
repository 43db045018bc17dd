/* serial.c: ordinary functions and loops, the baseline of every ratio. */
#include "harness/contestant.h"
#include "workloads/kernels.h"

#include <stdlib.h>

static long fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static long queens(struct board board)
{
    long solutions = board.free_columns == 0;
    for (uint32_t squares = safe_squares(board); squares; squares = without_first(squares))
        solutions += queens(place_first(board, squares));
    return solutions;
}

static struct uts_count uts(const struct uts_tree *tree, const struct uts_node *node)
{
    uint32_t children = uts_child_count(tree, node);
    struct uts_count count = uts_count_one(node, children);
    for (uint32_t i = 0; i < children; i++) {
        struct uts_node child = uts_child(node, i);
        uts_add(&count, uts(tree, &child));
    }
    return count;
}

static void loop(size_t count, range_fn *body, void *arg)
{
    body(0, count, arg);
}

static uint32_t reduce(const uint32_t *in, size_t count)
{
    return add_items(0, count, in, 0);
}

static void scan(const uint32_t *in, uint32_t *out, size_t count)
{
    scan_items(0, count, in, out, 0);
}

static void group(job_fn *task, uint32_t *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        task(&items[i]);
}

struct contestant this_contestant(void)
{
    return (struct contestant){
        .fib = fib,
        .queens = queens,
        .uts = uts,
        .loop = loop,
        .reduce = reduce,
        .scan = scan,
        .sort = qsort_r,
        .group = group,
    };
}
