/* serial.c: ordinary functions and loops, the baseline of every ratio. */
#include "harness/contestant.h"
#include "workloads/kernels.h"
#include "workloads/selection_kernels.h"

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

static long skynet(long first, long count)
{
    if (count == 1)
        return first;
    long part = count / SKYNET_CHILDREN;
    long sum = 0;
    for (long i = 0; i < SKYNET_CHILDREN; i++)
        sum += skynet(first + i * part, part);
    return sum;
}

static long tree_sum(const struct tree_node *node)
{
    long sum = node->value;
    if (node->left)
        sum += tree_sum(node->left);
    if (node->right)
        sum += tree_sum(node->right);
    return sum;
}

static uint64_t grain_tree(unsigned depth, uint32_t leaf_steps, uint64_t seed)
{
    if (depth == 0)
        return grain_leaf(leaf_steps, seed);
    return grain_tree(depth - 1, leaf_steps, 2 * seed) +
           grain_tree(depth - 1, leaf_steps, 2 * seed + 1);
}

static void join(task_fn *a, void *a_arg, task_fn *b, void *b_arg)
{
    a(a_arg);
    b(b_arg);
}

/* There is no pool to change, but the workloads with two still need their baseline. */
static void next_pool(void)
{
}

static void loop(size_t count, range_fn *body, void *arg)
{
    body(0, count, arg);
}

static double sum_loop(size_t count, sum_fn *body, void *arg)
{
    return body(0, count, arg);
}

static uint32_t reduce(const uint32_t *in, size_t count)
{
    return add_items(0, count, in, 0);
}

static void scan(const uint32_t *in, uint32_t *out, size_t count)
{
    scan_items(0, count, in, out, 0);
}

static size_t filter(const uint32_t *in, size_t count, uint32_t *out)
{
    return copy_kept(0, count, in, out);
}

static size_t find(const uint32_t *in, size_t count, uint32_t wanted)
{
    return find_item(0, count, in, wanted);
}

static void histogram(const uint32_t *in, size_t count, uint32_t *counts)
{
    count_bins(0, count, in, counts);
}

static void group(job_fn *task, uint32_t *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        task(&items[i]);
}

static void run_graph(void *dag)
{
    dag_visit_serially(dag);
}

struct contestant this_contestant(void)
{
    return (struct contestant){
        .next_pool = next_pool,
        .fib = fib,
        .queens = queens,
        .uts = uts,
        .skynet = skynet,
        .tree_sum = tree_sum,
        .grain_tree = grain_tree,
        .join = join,
        .loop = loop,
        .sum = sum_loop,
        .reduce = reduce,
        .scan = scan,
        .filter = filter,
        .find = find,
        .histogram = histogram,
        .sort = qsort_r,
        .group = group,
        .run_graph = run_graph,
        .dataflow = dag_visit_serially,
        .stream = flow_serially,
        .pipeline = pipeline_serially,
    };
}
