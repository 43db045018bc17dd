/* fork_join.c: recursions that spawn at every call. The value is the time of one whole search. */
#include "harness/support.h"
#include "harness/workload.h"

#include <inttypes.h>
#include <stdlib.h>

struct recursion {
    task_fn *solve; /* and check the result */
    struct assignment full;
    struct assignment quick;
};

struct search {
    const struct contestant *contestant;
    struct assignment problem;
    struct tree_node *root;
};

static void check(const char *function, const struct search *search, long answer)
{
    if (answer != search->problem.answer)
        fail("%s of size %ld gave %ld, not %ld", function, search->problem.size, answer,
             search->problem.answer);
}

static void solve_fib(void *arg)
{
    const struct search *search = arg;
    check_fib(search->contestant, (int)search->problem.size, search->problem.answer);
}

static void solve_queens(void *arg)
{
    const struct search *search = arg;
    struct board empty = {.free_columns = (1U << search->problem.size) - 1};
    check("queens", search, search->contestant->queens(empty));
}

static void solve_uts(void *arg)
{
    const struct search *search = arg;
    const struct uts_tree *tree = search->problem.tree;
    struct uts_node root = uts_root(tree);
    struct uts_count count = search->contestant->uts(tree, &root);
    if (!uts_is_expected(tree, count))
        fail("wrong tree: %" PRIu64 " nodes, %" PRIu64 " leaves, depth %" PRIu32, count.nodes,
             count.leaves, count.depth);
}

static void solve_skynet(void *arg)
{
    const struct search *search = arg;
    check("skynet", search, search->contestant->skynet(0, search->problem.size));
}

static void solve_tree(void *arg)
{
    const struct search *search = arg;
    check("tree_sum", search, search->contestant->tree_sum(search->root));
}

/* A balanced tree of the values first, first + 1 and so on, each in an allocation of its own. */
static struct tree_node *build_tree(long first, long count)
{
    if (count == 0)
        return NULL;
    struct tree_node *node = malloc(sizeof *node);
    if (!node)
        fail("no memory for the tree");
    node->value = first;
    node->left = build_tree(first + 1, count / 2);
    node->right = build_tree(first + 1 + count / 2, (count - 1) / 2);
    return node;
}

static void free_tree(struct tree_node *node)
{
    if (!node)
        return;
    free_tree(node->left);
    free_tree(node->right);
    free(node);
}

static struct assignment assign(const struct trial *trial, const void *params)
{
    const struct recursion *recursion = params;
    return trial->quick ? recursion->quick : recursion->full;
}

static struct sample measure(const struct contestant *contestant, const struct trial *trial,
                             const void *params)
{
    const struct recursion *recursion = params;
    struct search search = {contestant, assign(trial, params), NULL};
    if (recursion->solve == solve_tree)
        search.root = build_tree(1, search.problem.size);
    struct sample sample = time_forks(contestant, trial, recursion->solve, &search, MILLISECOND);
    free_tree(search.root);
    return sample;
}

static struct sample measure_in_us(const struct contestant *contestant, const struct trial *trial,
                                   const void *params)
{
    struct sample sample = measure(contestant, trial, params);
    sample.value *= (double)MILLISECOND / MICROSECOND;
    return sample;
}

static bool searches(const struct contestant *contestant)
{
    return contestant->queens && contestant->uts;
}

static bool has_fib(const struct contestant *contestant)
{
    return contestant->fib != NULL;
}

static bool has_skynet(const struct contestant *contestant)
{
    return contestant->skynet != NULL;
}

static bool sums_trees(const struct contestant *contestant)
{
    return contestant->tree_sum != NULL;
}

static const struct method fib_time = {
    .unit = "ms", .suits = has_fib, .measure = measure, .assign = assign};
static const struct method search_time = {
    .unit = "ms", .suits = searches, .measure = measure, .assign = assign};
static const struct method skynet_time = {
    .unit = "ms", .suits = has_skynet, .measure = measure, .assign = assign};
static const struct method small_tree_time = {
    .unit = "us", .suits = sums_trees, .measure = measure_in_us, .assign = assign};
static const struct method large_tree_time = {
    .unit = "ms", .suits = sums_trees, .measure = measure, .assign = assign};

/* clang-format off */
#define SUM_FROM(first, count) {.size = (count), .answer = (count) * (2L * (first) + (count) - 1) / 2}
/* clang-format on */

const struct workload fork_join_workloads[] = {
    {"fib", FAMILY_FINE_FORK, "fib(35), a spawn at every call", &fib_time,
     &(const struct recursion){
         solve_fib, {.size = 35, .answer = 9227465}, {.size = 18, .answer = 2584}}},
    {"queens", FAMILY_FINE_FORK, "12 queens, no cut-off", &search_time,
     &(const struct recursion){
         solve_queens, {.size = 12, .answer = 14200}, {.size = 8, .answer = 92}}},
    {"uts-t1", FAMILY_FINE_FORK, "Unbalanced Tree Search, the bushy tree T1", &search_time,
     &(const struct recursion){solve_uts, {.tree = &uts_t1}, {.tree = &uts_small_geometric}}},
    {"uts-t3", FAMILY_FINE_FORK, "Unbalanced Tree Search, the deep tree T3", &search_time,
     &(const struct recursion){solve_uts, {.tree = &uts_t3}, {.tree = &uts_small_binomial}}},
    {"skynet", FAMILY_FINE_FORK, "a sum over 10^7 leaves, ten children a node", &skynet_time,
     &(const struct recursion){solve_skynet, SUM_FROM(0, 10000000), SUM_FROM(0, 1000)}},
    {"tree-1e3", FAMILY_FINE_FORK, "a sum over a pointer tree of 10^3 nodes", &small_tree_time,
     &(const struct recursion){solve_tree, SUM_FROM(1, 1000), SUM_FROM(1, 1000)}},
    {"tree-1e7", FAMILY_COARSE_FORK, "a sum over a pointer tree of 10^7 nodes", &large_tree_time,
     &(const struct recursion){solve_tree, SUM_FROM(1, 10000000), SUM_FROM(1, 10000)}},
    {0},
};
